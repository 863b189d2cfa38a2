apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: loadbalancers.loadbalance.caicloud.io
spec:
  group: loadbalance.caicloud.io
  scope: Namespaced
  names:
    kind: LoadBalancer
    listKind: LoadBalancerList
    plural: loadbalancers
    singular: loadbalancer
    shortNames: [lb]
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
        - {name: Proxy, type: string, jsonPath: .spec.proxy.type}
        - {name: Class, type: string, jsonPath: .status.proxyStatus.ingressClass}
        - {name: Pods, type: integer, jsonPath: .status.proxyStatus.readyReplicas}
        - {name: Access-IPs, type: string, jsonPath: .status.accessIPsText}
        - {name: Taint, type: string, priority: 1, jsonPath: .spec.nodes.taintEffect}
        - {name: Holder, type: string, priority: 1, jsonPath: .status.providersStatuses.floating.heldBy}
        - {name: Node-Label, type: string, priority: 1, jsonPath: .status.nodeLabel}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          description: >-
            A LoadBalancer dedicates nodes to incoming traffic, with a label and optionally a taint,
            and can run a proxy on them.
          type: object
          # The server runs these rules on status writes too. Each ends in the same line, which lets a
          # stored object that breaks the rule keep its spec and receive the status that says so.
          # (Its lists give the comparisons a size; the cost estimator knows none for an optional.)
          x-kubernetes-validations:
            - fieldPath: .spec.nodes
              message: >-
                names and selector cannot be used together; remove one of them
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?selector.hasValue() || size(self.spec.nodes.?names.orValue([])) == 0
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.selector
              message: >-
                an empty selector is refused; add matchLabels or matchExpressions, or for all nodes the expression
                {key: kubernetes.io/hostname, operator: Exists}
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?selector.hasValue()
                || size(self.spec.nodes.selector.?matchLabels.orValue({})) > 0
                || size(self.spec.nodes.selector.?matchExpressions.orValue([])) > 0
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.selector.matchExpressions
              message: >-
                give values with In and NotIn, and none with Exists and DoesNotExist
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?selector.?matchExpressions.hasValue()
                || self.spec.nodes.selector.matchExpressions.all(e,
                (e.operator == 'In' || e.operator == 'NotIn') == (has(e.values) && size(e.values) > 0))
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.selector.matchLabels
              message: >-
                each key must be a label key: an optional DNS prefix and a slash, then up to 63 letters, digits,
                '-', '_' or '.'
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?selector.?matchLabels.hasValue() || self.spec.nodes.selector.matchLabels.all(k,
                k.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.limit
              message: >-
                must be a count, such as 10, or a share from 0% to 100%, such as 50%
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?limit.hasValue()
                || (type(self.spec.nodes.limit) == int ? self.spec.nodes.limit >= 0
                : self.spec.nodes.limit.matches('^(100|[0-9]?[0-9])%$'))
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.failoverAfter
              message: >-
                must be a duration with a unit (ms, s, m or h), such as 30s or 1m30s
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?failoverAfter.hasValue()
                || self.spec.nodes.failoverAfter.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.rebalanceAfter
              message: >-
                must be a duration with a unit (ms, s, m or h), such as 10m
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?rebalanceAfter.hasValue()
                || self.spec.nodes.rebalanceAfter.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.annotations
              message: >-
                each key must be an optional DNS prefix and a slash, then up to 63 letters, digits, '-', '_' or '.'
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?annotations.hasValue() || self.spec.nodes.annotations.all(k,
                k.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.nodes.annotations
              message: >-
                the prefix loadbalance.caicloud.io/ is reserved for the operator; use another prefix
              optionalOldSelf: true
              rule: >-
                !self.?spec.?nodes.?annotations.hasValue()
                || self.spec.nodes.annotations.all(k, !k.startsWith('loadbalance.caicloud.io/'))
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.proxy.template
              message: >-
                type custom runs the template; add one with at least spec.containers, or use type traefik
              optionalOldSelf: true
              rule: >-
                self.?spec.?proxy.?type.orValue('') != 'custom' || self.spec.proxy.?template.?spec.hasValue()
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
            - fieldPath: .spec.proxy.httpsPort
              message: >-
                httpPort (default 80) and httpsPort (default 443) must differ; change one of them
              optionalOldSelf: true
              rule: >-
                self.?spec.?proxy.?httpPort.orValue(80) - self.?spec.?proxy.?httpsPort.orValue(443) != 0
                || [oldSelf.?spec] == [self.?spec] || [oldSelf.?status] != [self.?status]
          properties:
            apiVersion:
              description: The API group and version of this object.
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata: {type: object}
            spec:
              description: The nodes, the proxy and the providers that are wanted.
              type: object
              properties:
                nodes:
                  description: Which nodes are dedicated. They get the label in status.nodeLabel.
                  type: object
                  properties:
                    names:
                      description: >-
                        Exactly these nodes; replicas is then ignored. A node that has not registered is marked
                        when it does. Not together with selector.
                      type: array
                      items:
                        type: string
                        maxLength: 253
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                    selector:
                      description: >-
                        Claims every matching node or, with replicas, that many healthy matches. It may not be
                        empty; for all nodes, use the expression {key: kubernetes.io/hostname, operator:
                        Exists}.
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
                    replicas:
                      description: >-
                        With selector, how many healthy matches to keep. With neither names nor selector, no
                        node is claimed and this is the size of the proxy's Deployment.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 2147483647
                    spreadBy:
                      description: >-
                        The node label over whose values the replicas are spread. Default
                        topology.kubernetes.io/zone.
                      type: string
                      maxLength: 317
                      pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'
                    failoverAfter:
                      description: >-
                        How long a chosen node may stay not Ready, or its proxy may not serve, before it is
                        replaced. Default 30s.
                      type: string
                      maxLength: 32
                    rebalanceAfter:
                      description: >-
                        Restores the spread, one move at a time, once a node in an emptier zone has been fit for
                        this long. Absent means never.
                      type: string
                      maxLength: 32
                    annotations:
                      description: >-
                        Put on the nodes, and removed with the label. The prefix loadbalance.caicloud.io/ is
                        reserved.
                      type: object
                      maxProperties: 64
                      additionalProperties: {type: string}
                    taintEffect:
                      description: >-
                        The effect of the taint loadbalance.caicloud.io/dedicated on the nodes. Absent means no
                        taint. NoExecute evicts the pods that do not tolerate it.
                      type: string
                      enum: [NoSchedule, PreferNoSchedule, NoExecute]
                    limit:
                      description: >-
                        The most nodes that a selector may give a NoSchedule or NoExecute taint, as a count or
                        as a share of all nodes, rounded up. Past it the object is frozen with the reason
                        LimitExceeded. Default 50%.
                      x-kubernetes-int-or-string: true
                      maxLength: 16
                proxy:
                  description: The proxy to run. Without it, bring your own DaemonSet and select status.nodeLabel.
                  type: object
                  required: [type]
                  properties:
                    type:
                      description: >-
                        traefik is complete with no further field, and custom runs template. nginx, haproxy and
                        kong are run only with a template.
                      type: string
                      enum: [traefik, custom, nginx, haproxy, kong]
                    image:
                      description: The proxy's container image, in place of the preset's or the template's.
                      type: string
                    config:
                      description: >-
                        The content of the proxy's ConfigMap; for traefik, its static options. A change rolls
                        the pods.
                      type: object
                      additionalProperties: {type: string}
                    resources:
                      description: The compute resources of the proxy's container.
                      type: object
                      properties:
                        limits:
                          description: The most that the container may use, by resource name.
                          type: object
                          additionalProperties:
                            # No type, since a quantity may be written 1, 0.5 or 500m.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: '^[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                        requests:
                          description: What is reserved for the container, by resource name.
                          type: object
                          additionalProperties:
                            # No type, since a quantity may be written 1, 0.5 or 500m.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: '^[+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                    httpPort:
                      description: The port for HTTP. Default 80.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    httpsPort:
                      description: The port for HTTPS. Default 443.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    serviceAccountName:
                      description: >-
                        The ServiceAccount that the proxy runs as, in the LoadBalancer's namespace. The operator
                        does not create it.
                      type: string
                      maxLength: 253
                      pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$'
                    template:
                      description: A pod template. With type traefik it overlays the preset.
                      type: object
                      properties:
                        metadata:
                          description: The labels and annotations of the pods.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        spec:
                          description: A pod spec; see kubectl explain pod.spec.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    drainFor:
                      description: >-
                        How long a proxy that is told to stop goes on accepting connections, before it finishes
                        its open requests. Default 30s.
                      type: string
                      maxLength: 32
                      pattern: '^([0-9]+([.][0-9]+)?(ms|s|m|h))+$'
                    ports:
                      description: TCP and UDP ports that are forwarded to Services. Only for type traefik.
                      type: array
                      maxItems: 256
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [name]
                      items:
                        type: object
                        required: [name, port, service]
                        properties:
                          name:
                            description: The name of the port and of its entry point.
                            type: string
                            maxLength: 63
                            pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                          port:
                            description: The port that the proxy listens on.
                            type: integer
                            minimum: 1
                            maximum: 65535
                          protocol:
                            description: TCP or UDP. Default TCP.
                            type: string
                            enum: [TCP, UDP]
                          service:
                            description: The Service that gets the traffic, in the LoadBalancer's namespace.
                            type: object
                            required: [name, port]
                            properties:
                              name:
                                description: The Service's name.
                                type: string
                                maxLength: 63
                                pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                              port:
                                description: The number of the Service's port.
                                type: integer
                                minimum: 1
                                maximum: 65535
                    gatewayAPI:
                      description: >-
                        Makes the GatewayClass <namespace>.<name> and serves the Gateways of that class. Only for
                        type traefik.
                      type: boolean
                    metricsPort:
                      description: >-
                        Opens Traefik's Prometheus metrics on this port, as the container port metrics. Absent
                        means none.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    defaultClass:
                      description: Makes its IngressClass the cluster's default, for Ingresses that name none.
                      type: boolean
                    defaultCertificate:
                      description: >-
                        Traefik only: the certificate for a host that has no other. It is renewed with no restart.
                      type: object
                      required: [secretName]
                      properties:
                        secretName:
                          description: A Secret of type kubernetes.io/tls in this namespace.
                          type: string
                          minLength: 1
                          maxLength: 253
                    portRanges:
                      description: Ranges of ports for TCP and UDP services. Stored whole, but not acted on.
                      type: array
                      items:
                        type: object
                        properties:
                          start:
                            description: The first port of the range.
                            type: integer
                            minimum: 1
                            maximum: 65535
                          end:
                            description: The last port of the range.
                            type: integer
                            minimum: 1
                            maximum: 65535
                providers:
                  description: What brings traffic to the nodes.
                  type: object
                  properties:
                    external:
                      description: A load balancer outside the cluster. Its addresses are published in the status.
                      type: object
                      properties:
                        vip:
                          description: The virtual IP address.
                          type: string
                        vips:
                          description: Further virtual IP addresses.
                          type: array
                          items: {type: string}
                    floating:
                      description: Addresses that the members answer for. Needs the chart's agent.enabled.
                      type: object
                      x-kubernetes-validations:
                        - rule: has(self.vips) || has(self.services)
                          message: needs vips, services or both
                      properties:
                        vips:
                          description: Free IPv4 or IPv6 addresses of the members' subnet, within agent.allowedRanges.
                          type: array
                          minItems: 1
                          maxItems: 256
                          items:
                            type: string
                            anyOf: [{format: ipv4}, {format: ipv6}]
                        interface:
                          description: >-
                            The members' network interface, or "default" for the one with the default route. If absent,
                            the one whose subnet holds the address.
                          type: string
                          maxLength: 15
                          pattern: '^[^/:\s]*$'
                        heartbeat:
                          description: The time between the holder's adverts, from 20ms to 10s. Default 100ms.
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: duration(self) >= duration('20ms') && duration(self) <= duration('10s')
                              message: must be a duration from 20ms to 10s
                        ports:
                          description: >-
                            What answers on vips. By default the proxy's traffic ports, or TCP 80 and 443 with no proxy.
                          type: array
                          maxItems: 256
                          items:
                            type: object
                            required: [port]
                            properties:
                              port: {description: The port on the address., type: integer, minimum: 1, maximum: 65535}
                              targetPort:
                                description: The port that the proxy listens on. By default the same.
                                type: integer
                                minimum: 1
                                maximum: 65535
                              protocol: {description: Default TCP., type: string, enum: [TCP, UDP, SCTP]}
                        announce:
                          description: >-
                            How the network learns of the addresses. Default Layer2. With None they are only given out.
                          type: string
                          enum: [Layer2, BGP, None]
                        haMode:
                          description: >-
                            Whether one member takes an address's connections, or all do. Default ActivePassive, and
                            ActiveActive with BGP.
                          type: string
                          enum: [ActivePassive, ActiveActive]
                        communities:
                          description: BGP communities for the routes, standard (64512:100) or large (64512:1:100).
                          type: array
                          maxItems: 64
                          items: {type: string, pattern: '^[0-9]{1,10}(:[0-9]{1,10}){1,2}$'}
                        services:
                          description: Gives addresses to Services of type LoadBalancer, and serves them.
                          type: object
                          required: [addresses]
                          properties:
                            addresses:
                              description: >-
                                Ranges within agent.allowedRanges, such as 192.0.2.32/27 or 192.0.2.100-192.0.2.120.
                              type: array
                              minItems: 1
                              maxItems: 1024
                              items: {type: string, maxLength: 100}
                            default:
                              description: Also serves Services that have no loadBalancerClass.
                              type: boolean
                            autoAssign:
                              description: >-
                                Default true. If false, it serves only a Service that asks for this load balancer or for
                                one of its addresses.
                              type: boolean
                            namespaceSelector:
                              description: The namespaces whose Services may use it. By default all.
                              type: object
                              properties:
                                matchLabels:
                                  description: Labels that must all have these values.
                                  type: object
                                  additionalProperties: {type: string}
                                matchExpressions:
                                  description: Requirements that must all be met.
                                  type: array
                                  items:
                                    type: object
                                    required: [key, operator]
                                    properties:
                                      key: {description: The label's key., type: string}
                                      operator: {description: How it is compared., type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                      values: {description: For In and NotIn., type: array, items: {type: string}}
                            selector:
                              description: The Services that may use it. By default all.
                              type: object
                              properties:
                                matchLabels:
                                  description: Labels that must all have these values.
                                  type: object
                                  additionalProperties: {type: string}
                                matchExpressions:
                                  description: Requirements that must all be met.
                                  type: array
                                  items:
                                    type: object
                                    required: [key, operator]
                                    properties:
                                      key: {description: The label's key., type: string}
                                      operator: {description: How it is compared., type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                      values: {description: For In and NotIn., type: array, items: {type: string}}
                    ipvsdr:
                      description: >-
                        Stored whole. With the agent enabled, vip, vips, haMode and bind.iface mean the same as in floating.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        vip:
                          description: The virtual IP address.
                          type: string
                        vips:
                          description: Further virtual IP addresses.
                          type: array
                          items: {type: string}
                        scheduler:
                          description: The IPVS scheduling algorithm, such as rr.
                          type: string
                        haMode:
                          description: ActiveActive or ActivePassive.
                          type: string
                        bind:
                          description: The interface that the addresses are bound to.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        slaves:
                          description: Further keepalived instances.
                          type: array
                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    azure:
                      description: An Azure load balancer. Stored whole, but not acted on.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    aliyun:
                      description: An Alibaba Cloud load balancer. Stored whole, but not acted on.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    f5:
                      description: An F5 virtual server. Stored whole, but not acted on.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
            status:
              description: What the operator last observed. Only the operator writes it.
              type: object
              properties:
                observedGeneration:
                  description: The metadata.generation that this status describes.
                  type: integer
                  format: int64
                conditions:
                  description: >-
                    NodesReady, ProxyReady and their sum, Ready. ProvidersReady is present with any provider
                    but external, and BackupReady while agents hold an address.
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
                nodeLabel:
                  description: The key of the label on the dedicated nodes. Its value is "true".
                  type: string
                nodeStatuses:
                  description: The dedicated nodes.
                  type: object
                  properties:
                    nodes:
                      description: One entry for each node.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            description: The node's name.
                            type: string
                          state:
                            description: >-
                              Joining while its proxy does not serve, then Serving, and Leaving while it waits
                              for its replacement.
                            type: string
                    handovers:
                      description: The moves of a pool that are under way.
                      type: array
                      items:
                        type: object
                        properties:
                          from:
                            description: The node that is replaced.
                            type: string
                          to:
                            description: Its replacement.
                            type: string
                          reason:
                            description: Why, in one word.
                            type: string
                          since:
                            description: When the replacement was chosen.
                            type: string
                            format: date-time
                          attempt:
                            description: How many replacements have been tried, with this one.
                            type: integer
                    notServing:
                      description: The members whose proxy does not serve, and for which failoverAfter is running.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            description: The node's name.
                            type: string
                          since:
                            description: Since when.
                            type: string
                            format: date-time
                    passedOver:
                      description: Nodes that could not be marked or whose proxy did not serve. They are chosen last.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            description: The node's name.
                            type: string
                          until:
                            description: Until when.
                            type: string
                            format: date-time
                    fitSpares:
                      description: Nodes that would improve the spread, and for which rebalanceAfter is running.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            description: The node's name.
                            type: string
                          since:
                            description: Since when the node has been fit.
                            type: string
                            format: date-time
                nodeIPs:
                  description: The addresses of the dedicated nodes.
                  type: array
                  items: {type: string}
                accessIPs:
                  description: The addresses at which clients reach the load balancer.
                  type: array
                  items: {type: string}
                accessIPsText:
                  description: The same with commas between them, for kubectl get.
                  type: string
                accessible:
                  description: Whether the load balancer can take traffic.
                  type: boolean
                providersStatuses:
                  description: The state of each provider.
                  type: object
                  properties:
                    external:
                      description: The external provider's addresses.
                      type: object
                      properties:
                        vip:
                          description: The virtual IP address.
                          type: string
                        vips:
                          description: Further virtual IP addresses.
                          type: array
                          items: {type: string}
                    ipvsdr:
                      description: The addresses of spec.providers.ipvsdr that were granted.
                      type: object
                      properties:
                        vip:
                          description: The first address.
                          type: string
                        vips:
                          description: Those of its vips.
                          type: array
                          items: {type: string}
                        vrid:
                          description: The VRRP router ID of the first address.
                          type: integer
                    floating:
                      description: Who holds each floating address, and who could.
                      type: object
                      properties:
                        holders:
                          description: One entry for each address and node that holds it.
                          type: array
                          items:
                            type: object
                            properties:
                              vip: {description: The address., type: string}
                              node: {description: The node that answers for it., type: string}
                              since: {description: When the node took it., type: string, format: date-time}
                              reason: {description: "Why, in one word.", type: string}
                        heldBy:
                          description: The holders' names, for kubectl get.
                          type: string
                        announce:
                          description: BGP or None; absent for Layer2.
                          type: string
                        backups:
                          description: How many other members could take over, for the address that has the fewest.
                          type: integer
                        services:
                          description: The Services of type LoadBalancer.
                          type: object
                          properties:
                            assigned: {description: How many have an address., type: integer}
                            available: {description: How many addresses are free., type: integer, format: int64}
                            pending: {description: How many wait for an address., type: integer}
                        heartbeat:
                          description: The time between adverts.
                          type: string
                        drainFor:
                          description: How long a former holder goes on accepting connections.
                          type: string
                        spreadOver:
                          description: The members that have had their share of the addresses.
                          type: array
                          items: {type: string}
                        check:
                          description: How an agent asks its node's proxy whether it serves.
                          type: object
                          properties:
                            host: {description: The host; by default the node itself., type: string}
                            port: {description: The TCP port., type: integer}
                            path: {description: The HTTP path; with none the agent only connects., type: string}
                        addresses:
                          description: The addresses that were granted.
                          type: array
                          items:
                            type: object
                            properties:
                              vip: {description: The address., type: string}
                              vrid: {description: Its VRRP router ID., type: integer}
                              interface: {description: The interface that the spec names., type: string}
                              activeActive: {description: Every member that serves takes its connections., type: boolean}
                              retiring: {description: It is kept only until the addresses in the spec are held., type: boolean}
                              moveTo: {description: The member that is to take it over as its share., type: string}
                              peers:
                                description: The nodes that take part in its election.
                                type: array
                                items:
                                  type: object
                                  properties:
                                    node: {description: The node's name., type: string}
                                    state: {description: "The member's state, or Released.", type: string}
                                    address: {description: Where it takes adverts., type: string}
                                    mac: {description: Its MAC on the address's interface., type: string}
                                    draining: {description: It has connections from its time as holder., type: boolean}
                proxyStatus:
                  description: The state of the proxy.
                  type: object
                  properties:
                    replicas:
                      description: How many pods are wanted.
                      type: integer
                    totalReplicas:
                      description: How many pods exist.
                      type: integer
                    readyReplicas:
                      description: How many pods are ready.
                      type: integer
                    ingressClass:
                      description: The IngressClass that the proxy serves.
                      type: string
                    configMap:
                      description: The ConfigMap that holds spec.proxy.config.
                      type: string
                    podStatuses:
                      description: The proxy's current pods.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            description: The pod's name.
                            type: string
                          nodeName:
                            description: The node that the pod runs on, or is meant for.
                            type: string
                          ready:
                            description: Whether the pod is ready.
                            type: boolean
                          phase:
                            description: The pod's phase.
                            type: string
                          restartCount:
                            description: How often its containers have restarted.
                            type: integer
                          readyContainers:
                            description: How many of its containers are ready.
                            type: integer
                          totalContainers:
                            description: How many containers it has.
                            type: integer
                          reason:
                            description: Why the pod is not ready, in one word.
                            type: string
                          message:
                            description: Why the pod is not ready, in full.
                            type: string
