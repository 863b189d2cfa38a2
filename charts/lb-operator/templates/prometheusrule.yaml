{{- if .Values.metrics.prometheusRule.enabled }}
{{- $alerts := .Files.Get "files/alerts.yaml" | replace "docs/operations.md" .Values.metrics.prometheusRule.runbookUrl }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "lb-operator.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.metrics.prometheusRule.labels (include "lb-operator.labels" . | fromYaml) | toYaml | nindent 4 }}
spec: {{- $alerts | fromYaml | toYaml | nindent 2 }}
{{- end }}
