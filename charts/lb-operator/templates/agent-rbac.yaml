{{- define "lb-operator.agentClusterRules" }}
# These and its DaemonSet tell an agent that is stopped whether another will follow.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [{{ .Release.Namespace | quote }}]
  verbs: [get]
{{- end }}

{{- define "lb-operator.agentRules" }}
- apiGroups: [apps]
  resources: [daemonsets]
  resourceNames: [{{ include "lb-operator.agentName" . }}]
  verbs: [get, list, watch]
# Its orders.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [lb-operator-bgp-passwords]
  verbs: [list, watch]
# RBAC cannot tell one node's agent from another's. The admission policy does.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, watch, create, patch, delete]
{{- end }}

{{- define "lb-operator.reportReaderRules" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, watch]
{{- end }}

{{- $name := include "lb-operator.agentName" . }}
{{- if and (.Values.agent).enabled .Values.rbac.create }}
{{- include "lb-operator.grant" (dict
  "root" . "name" (printf "%s-reports" (include "lb-operator.fullname" .)) "namespace" .Release.Namespace
  "account" (include "lb-operator.serviceAccountName" .) "rules" (include "lb-operator.reportReaderRules" .)) }}
{{- end }}

{{- if include "lb-operator.agentEnabled" . }}
{{- if .Values.rbac.create }}
{{- $grant := dict "root" . "name" $name "account" $name }}
{{- include "lb-operator.grant" (merge (dict "rules" (include "lb-operator.agentClusterRules" .)) $grant) }}
{{- include "lb-operator.grant" (merge
  (dict "rules" (include "lb-operator.agentRules" .) "namespace" .Release.Namespace) $grant) }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [leases]
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
  matchConditions:
    - name: sent-by-an-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}'
  variables:
    - name: lease
      expression: "(request.operation == 'DELETE' ? oldObject : object).metadata.name"
    # A pod's token always names its node. Only someone who may create tokens can get one that does not.
    - name: nodes
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
  validations:
    - expression: >-
        variables.lease.startsWith('lb-operator-agent.')
        && variables.nodes.all(node, variables.lease == 'lb-operator-agent.' + node)
      reason: Forbidden
      message: an agent may write only its own node's report, the Lease lb-operator-agent.NODE
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
