# Written from the fields in MetalLB's API reference.
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: office, namespace: metallb-system}
spec:
  addresses: [198.51.100.32/28, 198.51.100.100 - 198.51.100.102, "2001:db8::100/120"]
  avoidBuggyIPs: true
---
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: expensive, namespace: metallb-system, labels: {zone: public}}
spec:
  addresses: [198.51.100.64/30]
  autoAssign: false
---
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: tenants, namespace: metallb-system}
spec:
  addresses: [198.51.100.128/30]
  serviceAllocation:
    priority: 50
    namespaces: [shop, "no"]
    serviceSelectors:
      - matchLabels: {app: a}
      - matchExpressions: [{key: team, operator: Exists}]
---
apiVersion: metallb.io/v1beta1
kind: L2Advertisement
metadata: {name: office, namespace: metallb-system}
spec:
  ipAddressPools: [office]
  interfaces: [eth1]
  nodeSelectors:
    - matchLabels: {kubernetes.io/hostname: a}
    - matchLabels: {kubernetes.io/hostname: b}
---
apiVersion: metallb.io/v1beta1
kind: BGPAdvertisement
metadata: {name: public, namespace: metallb-system}
spec:
  ipAddressPoolSelectors: [{matchLabels: {zone: public}}]
  aggregationLength: 30
  aggregationLengthV6: 128
  localPref: 100
  communities: [vpn-only, "large:64512:1:2"]
---
apiVersion: metallb.io/v1beta1
kind: Community
metadata: {name: names, namespace: metallb-system}
spec:
  communities: [{name: vpn-only, value: "1234:1"}]
---
apiVersion: metallb.io/v1beta1
kind: BFDProfile
metadata: {name: fast, namespace: metallb-system}
spec: {receiveInterval: 380, transmitInterval: 270}
---
apiVersion: metallb.io/v1beta2
kind: BGPPeer
metadata: {name: router, namespace: metallb-system}
spec:
  myASN: 4200000000
  peerASN: 64501
  peerAddress: 198.51.100.1
  peerPort: 179
  holdTime: 1m30s
  password: not-for-the-output
  bfdProfile: fast
  ebgpMultiHop: true
  nodeSelectors:
    - matchLabels: {rack: "1"}
    - matchLabels: {row: "on"}
---
apiVersion: metallb.io/v1beta2
kind: BGPPeer
metadata: {name: unnumbered, namespace: metallb-system}
spec: {myASN: 64500, dynamicASN: external, interface: eth0}
