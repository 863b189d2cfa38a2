# Traefik on two nodes of one subnet, at an address that moves between them.
# The chart needs agent.enabled=true, the address in agent.allowedRanges, and the account traefik in this namespace.
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: LoadBalancer
metadata:
  name: web
  namespace: default
spec:
  nodes:
    selector:
      matchLabels: {example.com/tier: edge}
    replicas: 2
  proxy: {type: traefik, serviceAccountName: traefik}
  providers:
    floating:
      vips: [192.0.2.10]
