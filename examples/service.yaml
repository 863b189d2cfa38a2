# Addresses for Services of type LoadBalancer, and a Service that gets one. No proxy is needed.
# The chart needs agent.enabled=true, and the range in agent.allowedRanges.
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: LoadBalancer
metadata:
  name: services
  namespace: default
spec:
  nodes:
    selector:
      matchLabels: {example.com/tier: edge}
    replicas: 2
  providers:
    floating:
      services:
        addresses: [192.0.2.1-192.0.2.8]
        # It serves Services that have no loadBalancerClass too.
        default: true
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
  namespace: default
spec:
  type: LoadBalancer
  selector: {app: postgres}
  ports:
    - port: 5432
