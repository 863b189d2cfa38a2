{{- define "lb-operator.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough for the longest suffix, "-dashboard", to fit into a label value. */}}
{{- define "lb-operator.fullname" -}}
{{- $name := include "lb-operator.name" . }}
{{- $full := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- default $full .Values.fullnameOverride | trunc 53 | trimSuffix "-" }}
{{- end }}

{{- define "lb-operator.serviceAccountName" -}}
{{- default (include "lb-operator.fullname" .) .Values.serviceAccount.name }}
{{- end }}

{{- define "lb-operator.instanceLabels" -}}
app.kubernetes.io/name: {{ include "lb-operator.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "lb-operator.labels" -}}
{{ include "lb-operator.instanceLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "lb-operator.selectorLabels" -}}
{{ include "lb-operator.instanceLabels" . }}
app.kubernetes.io/component: operator
{{- end }}

{{/* What the operator's pod and the cleanup hook's pod have in common. */}}
{{- define "lb-operator.podSettings" -}}
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
tolerations:
  # Else a LoadBalancer with NoExecute could evict the operator that has to undo it.
  - key: loadbalance.caicloud.io/dedicated
    operator: Exists
  {{- with .Values.tolerations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "affinity" "priorityClassName" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/*
Zones are an anti-affinity, not a spread constraint: the scheduler applies no constraint at all to a node
that lacks the label of one, so nodes with no zone would lose the spread over nodes too.
*/}}
{{- define "lb-operator.keepApart" -}}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: topology.kubernetes.io/zone
          labelSelector:
            matchLabels: {{- include "lb-operator.selectorLabels" . | nindent 14 }}
{{- end }}

{{- define "lb-operator.containerSettings" -}}
{{- with .Values.image -}}
{{- $version := ternary (printf "@%s" .digest) (printf ":%s" (default $.Chart.AppVersion .tag | toString)) (not (empty .digest)) -}}
image: {{ print .repository $version | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- with .Values.extraEnv }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/*
A role and its binding, from a dict of: root, name, rules (YAML text), account, and optionally
namespace (else cluster-wide), accountNamespaces (else the release's) and annotations.
*/}}
{{- define "lb-operator.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" .name "labels" (include "lb-operator.labels" .root | fromYaml) }}
{{- $metadata = merge $metadata (pick . "namespace" "annotations") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name | quote }}
subjects:
  {{- range default (list .root.Release.Namespace) .accountNamespaces }}
  - kind: ServiceAccount
    name: {{ $.account | quote }}
    namespace: {{ . | quote }}
  {{- end }}
{{- end }}
