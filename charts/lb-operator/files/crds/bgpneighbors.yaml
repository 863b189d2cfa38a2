apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bgpneighbors.loadbalance.caicloud.io
spec:
  group: loadbalance.caicloud.io
  scope: Cluster
  names:
    kind: BGPNeighbor
    listKind: BGPNeighborList
    plural: bgpneighbors
    singular: bgpneighbor
    categories: [lb-operator]
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Address, type: string, jsonPath: .spec.address}
        - {name: Nodes, type: integer, jsonPath: .status.nodes}
        - {name: Established, type: integer, jsonPath: .status.established}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          description: >-
            A BGPNeighbor is a router to which the members of load balancers with `announce: BGP` announce
            their addresses. A node has one session with it, for all its load balancers.
          type: object
          required: [spec]
          properties:
            apiVersion:
              description: The version of this schema.
              type: string
            kind:
              description: Always BGPNeighbor.
              type: string
            metadata:
              type: object
            spec:
              description: The router, and the nodes that peer with it.
              type: object
              required: [address, localASN]
              x-kubernetes-validations:
                - fieldPath: .sourceAddress
                  message: must be of the same family as address
                  rule: >-
                    !has(self.sourceAddress) || self.address == 'gateway'
                    || self.address.contains(':') == self.sourceAddress.contains(':')
              properties:
                address:
                  description: >-
                    The router's IP address, or `gateway` for each node's default gateway: that of IPv4, or
                    else that of IPv6.
                  type: string
                  maxLength: 45
                  x-kubernetes-validations:
                    - message: must be an IP address, such as 192.0.2.1, or the word gateway
                      rule: self == 'gateway' || isIP(self)
                port:
                  description: The router's TCP port. Default 179.
                  type: integer
                  minimum: 1
                  maximum: 65535
                asn:
                  description: >-
                    The router's AS number. Without it, any other than localASN is accepted. The same as
                    localASN means iBGP.
                  type: integer
                  format: int64
                  minimum: 1
                  maximum: 4294967294
                localASN:
                  description: The nodes' AS number.
                  type: integer
                  format: int64
                  minimum: 1
                  maximum: 4294967294
                sourceAddress:
                  description: >-
                    The node's own end of the session, so select one node with it. By default the kernel's
                    choice.
                  type: string
                  maxLength: 45
                  x-kubernetes-validations:
                    - message: must be an IP address, such as 192.0.2.11
                      rule: isIP(self)
                holdTime:
                  description: How long a silent session lasts, from 3s to 1h. Default 9s.
                  type: string
                  maxLength: 32
                  pattern: '^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$'
                  x-kubernetes-validations:
                    - message: must be from 3s to 1h
                      rule: duration(self) >= duration('3s') && duration(self) <= duration('1h')
                multihop:
                  description: The router is on none of the nodes' subnets. iBGP does not need it.
                  type: boolean
                passwordSecretRef:
                  description: >-
                    The TCP-MD5 password: at most 80 bytes, with no double quote or control character.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: A Secret in the operator's namespace.
                      type: string
                      maxLength: 253
                      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                    key:
                      description: The key in that Secret. Default `password`.
                      type: string
                      maxLength: 253
                      pattern: '^[-._a-zA-Z0-9]+$'
                bfd:
                  description: Turns BFD on, by which the router notices a dead node in under a second.
                  type: object
                  properties:
                    interval:
                      description: The time between two packets, from 10ms to 1m. Default 100ms.
                      type: string
                      maxLength: 32
                      pattern: '^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$'
                      x-kubernetes-validations:
                        - message: must be from 10ms to 1m
                          rule: duration(self) >= duration('10ms') && duration(self) <= duration('1m')
                    multiplier:
                      description: How many lost packets end the session. Default 3.
                      type: integer
                      minimum: 2
                      maximum: 255
                nodeSelector:
                  description: >-
                    Which members of load balancers with `announce: BGP` peer with it. By default all do.
                  type: object
                  properties:
                    matchLabels:
                      description: Labels that a node must have, all of them.
                      type: object
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'
                    matchExpressions:
                      description: Requirements that a node must meet, all of them.
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key:
                            description: The label key to test.
                            type: string
                            maxLength: 317
                            pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'
                          operator:
                            description: How the label is tested.
                            type: string
                            enum: [In, NotIn, Exists, DoesNotExist]
                          values:
                            description: The values for In and NotIn. Exists and DoesNotExist take none.
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'
            status:
              description: What the operator last observed. Only the operator writes it.
              type: object
              properties:
                observedGeneration:
                  description: The metadata.generation that this status describes.
                  type: integer
                  format: int64
                conditions:
                  description: Ready is true while every session is established.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                      status:
                        description: Whether it holds.
                        type: string
                        enum: ["True", "False", Unknown]
                      reason:
                        description: The cause in one word, for programs.
                        type: string
                      message:
                        description: The cause and its remedy, for people.
                        type: string
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                        format: date-time
                      observedGeneration:
                        description: The metadata.generation that the condition describes.
                        type: integer
                        format: int64
                nodes:
                  description: How many nodes are to peer with it.
                  type: integer
                established:
                  description: How many of them have a session.
                  type: integer
                sessions:
                  description: One for each of those nodes.
                  type: array
                  items:
                    type: object
                    properties:
                      node:
                        description: The node's name.
                        type: string
                      state:
                        description: BGP's state, such as Established, or Unknown if the agent reports none.
                        type: string
                      bfd:
                        description: BFD's state, or Unavailable if another program has its ports.
                        type: string
                      prefixes:
                        description: How many routes the node announces on it.
                        type: integer
                      lastError:
                        description: Why it is down, or what it lacks.
                        type: string
