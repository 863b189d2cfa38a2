apiVersion: v2
name: lb-operator
description: Dedicates Kubernetes nodes to load balancers, runs their proxies, and keeps node labels and taints in place
type: application
# The one place that has the version. CMakeLists.txt reads it for the program.
version: &version 0.2.0
appVersion: *version
kubeVersion: ">=1.30.0-0"
keywords: [operator, load-balancer, ingress, node-labels, taints]
annotations:
  licenses: Apache-2.0
