{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "lb-operator.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  # An operator that is not ready must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "lb-operator.selectorLabels" . | nindent 6 }}
{{- end }}
