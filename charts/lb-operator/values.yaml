image:
  # No image is published: build the Dockerfile, push it, and name it here.
  repository: lb-operator
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:...; takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
# Such as [{name: registry-login}].
imagePullSecrets: []

# Replace the chart's name, or the whole prefix of the objects' names.
nameOverride: ""
fullnameOverride: ""

crds:
  # Install and upgrade the CRDs with the release. Uninstalling keeps them, and so your objects.
  install: true

# Run `lb-operator cleanup` after `helm uninstall`, which takes the operator's labels, taints and
# ledger off every node. By default nodes stay as they are, and proxies keep serving.
cleanupOnUninstall: false

# One replica leads; the others keep their caches warm.
replicaCount: 2
leaderElection:
  # May be turned off with one replica only.
  enabled: true

# Namespaces whose LoadBalancers are served; empty means all. Whoever creates a LoadBalancer can
# taint nodes. With a list, the operator may write workloads in these namespaces only, and they
# must exist before the release is installed.
allowedNamespaces: []
# Taints that every proxy tolerates beside its own, each KEY[=VALUE][:EFFECT].
additionalTolerations: []
# Log every write and send none. The operator's roles are then read-only.
dryRun: false
# Concurrent reconciles of each controller.
workers: 8

podCleanup:
  # "off", own (dangling pods of the operator's proxies) or cluster (those of any DaemonSet).
  mode: own
  interval: 60s
  # How long a pod must be seen dangling before it is deleted.
  grace: 60s
  # In cluster mode, a label selector for ownerless DaemonSet pods that may be deleted too.
  orphans: ""

log:
  # debug, info, warn or error.
  level: info
  # text or json.
  format: text

# Further flags, such as [--kube-api-qps=50], and environment, such as HTTPS_PROXY.
extraArgs: []
extraEnv: []

serviceAccount:
  create: true
  # Empty means the release's full name.
  name: ""
  annotations: {}
rbac:
  # Create the operator's roles and bindings.
  create: true

admissionPolicy:
  # Stop kubelets from changing the ledger and the reserved labels of their own nodes.
  enabled: true

traefik:
  serviceAccount:
    # Create an account for `spec.proxy.serviceAccountName`. Like any ingress controller's, it
    # can read the Secrets of all namespaces.
    create: false
    name: traefik
    # The namespaces of the LoadBalancers that use it, which must exist. Empty means the release's.
    namespaces: []

agent:
  # Hold floating addresses (spec.providers.floating and ipvsdr). The agent runs as root on the host
  # network of their members, so the release's namespace must allow the `privileged` Pod Security level.
  enabled: false
  # The CIDRs that floating addresses may come from, such as [192.0.2.0/28]. Required when enabled,
  # and for `announce: None`, which needs no agent.
  allowedRanges: []
  # TCP for probes and metrics, and UDP for the tunnel of BGP and ActiveActive. Both must be free on every member.
  port: 9476
  # For nodes whose SELinux policy keeps a container from changing nftables, such as {type: spc_t}.
  seLinuxOptions: {}
  priorityClassName: system-node-critical
  # With a CPU limit, a throttled holder would lose its addresses.
  resources:
    requests:
      cpu: 50m
      memory: 24Mi
    limits:
      memory: 64Mi

health:
  port: 8081

metrics:
  port: 8080
  service:
    enabled: true
    annotations: {}
  # The next three need the Prometheus Operator's CRDs. Set the labels that your Prometheus selects.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # Scrapes every proxy that has `spec.proxy.metricsPort`.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    # Where you publish docs/operations.md; each alert links to its section there.
    runbookUrl: docs/operations.md
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

networkPolicy:
  # Admit traffic to the metrics and health ports only.
  enabled: false
  # NetworkPolicy peers that may scrape; empty means anyone.
  metricsFrom: []
  # NetworkPolicy egress rules; empty leaves egress open. Allow the API server, DNS and inventories.
  egress: []

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Enough for 5,000 nodes (see docs/performance.md). The limit leaves room to parse a large inventory.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 128Mi

# These two meet the `restricted` Pod Security level.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podLabels: {}
podAnnotations: {}
priorityClassName: ""
# The image is for amd64 only.
nodeSelector:
  kubernetes.io/os: linux
  kubernetes.io/arch: amd64
affinity: {}
# Beside the toleration of loadbalance.caicloud.io/dedicated, which is always there.
tolerations: []
# Empty spreads the replicas over nodes and zones where that is possible.
topologySpreadConstraints: []
