{{- define "lb-operator.cleanupRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list{{ if not .Values.dryRun }}, patch{{ end }}]
{{- end }}

{{- /* After the delete, the operator has lost its roles and cannot mark the nodes again. */}}
{{- if .Values.cleanupOnUninstall }}
{{- $name := printf "%s-cleanup" (include "lb-operator.fullname" .) }}
{{- $beforeTheJob := dict
  "helm.sh/hook" "post-delete"
  "helm.sh/hook-weight" "-1"
  "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
  annotations: {{- toYaml $beforeTheJob | nindent 4 }}
{{- include "lb-operator.grant" (dict
  "root" . "name" $name "account" $name "annotations" $beforeTheJob
  "rules" (include "lb-operator.cleanupRules" .)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  # Within Helm's default timeout, also when the pod never starts.
  activeDeadlineSeconds: 240
  backoffLimit: 2
  # A failed Job stays this long, for its log.
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels:
        {{- include "lb-operator.instanceLabels" . | nindent 8 }}
        app.kubernetes.io/component: cleanup
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      {{- include "lb-operator.podSettings" . | nindent 6 }}
      containers:
        - name: cleanup
          {{- include "lb-operator.containerSettings" . | nindent 10 }}
          args:
            - cleanup
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
{{- end }}
