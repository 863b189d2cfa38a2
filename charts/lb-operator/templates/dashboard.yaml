{{- if .Values.metrics.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "lb-operator.fullname" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.metrics.dashboard.labels (include "lb-operator.labels" . | fromYaml) | toYaml | nindent 4 }}
data:
  lb-operator.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
