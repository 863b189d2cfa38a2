{{- if and (gt (int .Values.replicaCount) 1) (not .Values.leaderElection.enabled) }}
{{- fail "several replicas need an election: set leaderElection.enabled=true or replicaCount=1" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "lb-operator.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "lb-operator.labels" . | nindent 4 }}
    # `lb-operator plan` finds the operator's settings by this label.
    app.kubernetes.io/component: operator
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: RollingUpdate
    {{- /* Without an election, the old pod is told to stop before the new one starts. */}}
    rollingUpdate:
      maxSurge: {{ ternary 1 0 .Values.leaderElection.enabled }}
      maxUnavailable: {{ ternary 0 1 .Values.leaderElection.enabled }}
  selector:
    matchLabels: {{- include "lb-operator.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "lb-operator.selectorLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "lb-operator.serviceAccountName" . | quote }}
      {{- $values := deepCopy .Values }}
      {{- if not .Values.topologySpreadConstraints }}
      {{- $values = merge $values (include "lb-operator.keepApart" . | fromYaml) }}
      {{- end }}
      {{- include "lb-operator.podSettings" (dict "Values" $values) | nindent 6 }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "lb-operator.selectorLabels" . | nindent 14 }}
          # The pods that a rollout replaces do not count.
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      containers:
        - name: operator
          {{- include "lb-operator.containerSettings" . | nindent 10 }}
          args:
            - run
            - --namespace={{ .Release.Namespace }}
            - --metrics-bind-address=:{{ .Values.metrics.port }}
            - --health-probe-bind-address=:{{ .Values.health.port }}
            - --workers={{ .Values.workers }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            - --pod-cleanup={{ .Values.podCleanup.mode }}
            - --pod-cleanup-interval={{ .Values.podCleanup.interval }}
            - --pod-cleanup-grace={{ .Values.podCleanup.grace }}
            {{- with .Values.podCleanup.orphans }}
            - {{ printf "--pod-cleanup-orphans=%s" . | quote }}
            {{- end }}
            {{- with .Values.allowedNamespaces }}
            - --allowed-namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.additionalTolerations }}
            - {{ printf "--additional-tolerations=%s" (join "," .) | quote }}
            {{- end }}
            {{- if (.Values.agent).enabled }}
            - --agent-enabled
            {{- end }}
            {{- if or (.Values.agent).enabled (.Values.agent).allowedRanges }}
            - {{ include "lb-operator.agentRangesFlag" . }}
            {{- end }}
            {{- if .Values.leaderElection.enabled }}
            - --leader-elect
            {{- end }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.metrics.port }}
            - name: health
              containerPort: {{ .Values.health.port }}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
