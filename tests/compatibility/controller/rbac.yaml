# What the example operator needs: its ConfigMaps, Events about them, and its Lease.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: expiry-operator
  namespace: default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: expiry-operator
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch, delete]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [expiry-operator], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: expiry-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: expiry-operator}
subjects:
  - {kind: ServiceAccount, name: expiry-operator, namespace: default}
