{{- if .Values.admissionPolicy.enabled }}
{{- $name := include "lb-operator.fullname" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        # A status write can change labels and annotations too.
        resources: [nodes, nodes/status]
  matchConditions:
    - name: sent-by-a-node
      expression: has(request.userInfo.groups) && 'system:nodes' in request.userInfo.groups
  variables:
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: oldLabels
      expression: "oldObject == null ? {} : oldObject.metadata.?labels.orValue({})"
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
  validations:
    - expression: >-
        variables.annotations[?'loadbalance.caicloud.io/claims']
        == variables.oldAnnotations[?'loadbalance.caicloud.io/claims']
      reason: Forbidden
      message: >-
        a node may not set, change or remove the annotation loadbalance.caicloud.io/claims;
        only lb-operator writes it
    - expression: >-
        [variables.labels, variables.oldLabels].all(labels, labels.all(key,
        !key.startsWith('loadbalance.caicloud.io/') || variables.labels[?key] == variables.oldLabels[?key]))
      reason: Forbidden
      message: >-
        a node may not set, change or remove labels under loadbalance.caicloud.io/;
        take them out of the kubelet's --node-labels, and name the node in a LoadBalancer
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "lb-operator.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
