apiVersion: v2
name: lb-operator
description: Dedicates Kubernetes nodes to load balancers, runs their proxies, and keeps node labels and taints in place
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [operator, load-balancer, ingress, node-labels, taints]
annotations:
  licenses: Apache-2.0
