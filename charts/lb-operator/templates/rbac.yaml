{{- define "lb-operator.clusterRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
- apiGroups: [loadbalance.caicloud.io]
  resources: [loadbalancers, nodeprofiles, hostinventories, bgpneighbors]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [daemonsets, deployments]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps, services, pods]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get]
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses, ingresses]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: [get, list, watch]
{{- /* With no ranges, no Service can get an address. */}}
{{- if (.Values.agent).allowedRanges }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch]
{{- if not .Values.dryRun }}
- apiGroups: [""]
  resources: [services/status]
  verbs: [patch]
{{- end }}
{{- end }}
{{- if not .Values.dryRun }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [patch]
- apiGroups: [loadbalance.caicloud.io]
  resources: [loadbalancers/status, nodeprofiles/status, hostinventories/status, bgpneighbors/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
# A review stores nothing. It tells why a proxy cannot load its routes.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [create, patch, delete]
- apiGroups: [networking.k8s.io]
  resources: [ingresses/status]
  verbs: [patch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: [create, patch, delete]
{{- if eq .Values.podCleanup.mode "cluster" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [delete]
{{- end }}
{{- end }}
{{- end }}

{{- /* The writes in a LoadBalancer's namespace. */}}
{{- define "lb-operator.proxyRules" }}
- apiGroups: [apps]
  resources: [daemonsets, deployments]
  verbs: [create, patch, delete]
- apiGroups: [""]
  resources: [configmaps, services]
  verbs: [create, patch, delete]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [create, patch, delete]
{{- if eq .Values.podCleanup.mode "own" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [delete]
{{- end }}
{{- end }}

{{- define "lb-operator.ownNamespaceRules" }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
{{- if include "lb-operator.agentEnabled" . }}
# The agents' orders.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, patch, delete]
# The agents' copy of the BGP passwords.
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [lb-operator-bgp-passwords]
  verbs: [create, patch, delete]
{{- end }}
{{- if and .Values.leaderElection.enabled (not .Values.dryRun) }}
# RBAC cannot restrict create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [lb-operator]
  verbs: [get, update]
{{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $name := include "lb-operator.fullname" . }}
{{- $account := include "lb-operator.serviceAccountName" . }}
{{- $grants := list
  (dict "name" $name "rules" (include "lb-operator.clusterRules" .))
  (dict "name" $name "rules" (include "lb-operator.ownNamespaceRules" .) "namespace" .Release.Namespace) }}
{{- if not .Values.dryRun }}
{{- $proxies := dict "name" (printf "%s-proxies" $name) "rules" (include "lb-operator.proxyRules" .) }}
{{- range .Values.allowedNamespaces }}
{{- $grants = append $grants (merge (dict "namespace" .) $proxies) }}
{{- else }}
{{- $grants = append $grants $proxies }}
{{- end }}
{{- end }}
{{- range $grants }}
{{- include "lb-operator.grant" (merge (dict "root" $ "account" $account) .) }}
{{- end }}
{{- end }}
