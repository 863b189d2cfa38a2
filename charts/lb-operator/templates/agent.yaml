{{- if include "lb-operator.agentEnabled" . }}
{{- $agent := .Values.agent }}
{{- $name := include "lb-operator.agentName" . }}
{{- $port := default 9476 $agent.port }}
{{- $selector := merge (dict "app.kubernetes.io/component" "agent") (include "lb-operator.instanceLabels" . | fromYaml) }}
{{- $resources := dict "requests" (dict "cpu" "50m" "memory" "24Mi") "limits" (dict "memory" "64Mi") }}
{{- $settings := include "lb-operator.containerSettings" . | fromYaml }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  # A new agent has heard the holder, and can take over, before the next one is stopped.
  minReadySeconds: 3
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  template:
    metadata:
      labels: {{- merge (dict) $selector .Values.podLabels | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      hostNetwork: true
      {{- with ternary $agent.priorityClassName "system-node-critical" (hasKey $agent "priorityClassName") }}
      priorityClassName: {{ quote . }}
      {{- end }}
      # An agent whose node has left its pool stays until the last connection has ended, for an hour at most.
      terminationGracePeriodSeconds: 3630
      nodeSelector:
        loadbalance.caicloud.io/agent: "true"
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      tolerations:
        - operator: Exists
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        # Runtimes give capabilities to root alone.
        runAsUser: 0
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        {{- with $agent.seLinuxOptions }}
        seLinuxOptions: {{- toYaml . | nindent 10 }}
        {{- end }}
      volumes:
        # BIRD's configuration, which may hold passwords, and its control socket.
        - name: run
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
      containers:
        - name: agent
          {{- pick $settings "image" "imagePullPolicy" "terminationMessagePolicy" | toYaml | nindent 10 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [NET_ADMIN, NET_RAW]
          resources: {{- default $resources $agent.resources | toYaml | nindent 12 }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          args:
            - agent
            - --namespace={{ .Release.Namespace }}
            - --daemon-set={{ $name }}
            - {{ include "lb-operator.agentRangesFlag" . }}
            - --bind-address=:{{ $port }}
            - --tunnel-port={{ $port }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
          volumeMounts:
            - {name: run, mountPath: /run/lb-operator}
          ports:
            - name: agent-metrics
              containerPort: {{ $port }}
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $port }}}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $port }}}
            periodSeconds: 2
            timeoutSeconds: 5
{{- end }}
