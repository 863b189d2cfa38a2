{{- if .Values.metrics.service.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "lb-operator.fullname" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
  {{- with .Values.metrics.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector: {{- include "lb-operator.selectorLabels" . | nindent 4 }}
  # Metrics matter most while a replica is not ready.
  publishNotReadyAddresses: true
  ports:
    - name: metrics
      port: {{ .Values.metrics.port }}
      targetPort: metrics
{{- end }}
