# One address on four nodes at once, in any racks. Each announces it to its default gateway by BGP.
# The chart needs agent.enabled=true, and the address in agent.allowedRanges. docs/bgp.md has the router's side.
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: BGPNeighbor
metadata:
  name: top-of-rack
spec:
  address: gateway
  asn: 64500
  localASN: 64512
  # The router drops a dead node after 300 ms, and not after the hold time of 9 s.
  bfd: {}
---
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: LoadBalancer
metadata:
  name: routed
  namespace: default
spec:
  nodes:
    selector:
      matchLabels: {example.com/tier: edge}
    replicas: 4
  proxy: {type: traefik, serviceAccountName: traefik}
  providers:
    floating:
      vips: [192.0.2.12]
      announce: BGP
