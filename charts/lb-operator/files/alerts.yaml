# A Prometheus rule file; the chart wraps it in a PrometheusRule. No rule depends on the job's name.
groups:
  - name: lb-operator
    rules:
      - alert: LbOperatorNoLeader
        expr: absent(leader_election_master_status{name="lb-operator"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of lb-operator is leading, so pools do not fail over.
          runbook_url: docs/operations.md#lboperatornoleader

      - alert: LbOperatorStaleWatch
        expr: time() - lb_operator_informer_last_contact_timestamp_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The watch of {{ $labels.informer }} on {{ $labels.instance }} has lost the API server.
          runbook_url: docs/operations.md#lboperatorstalewatch

      # The aggregations drop the replica, so that a change of leader does not restart the wait.
      - alert: LbOperatorPoolDegraded
        expr: >-
          max without (instance, pod) (lb_operator_loadbalancer_ready_nodes)
          < max without (instance, pod) (lb_operator_loadbalancer_desired_nodes)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: LoadBalancer {{ $labels.namespace }}/{{ $labels.name }} has fewer Ready nodes than it wants.
          runbook_url: docs/operations.md#lboperatorpooldegraded

      - alert: LbOperatorNoServingProxy
        expr: >-
          max without (instance, pod) (lb_operator_loadbalancer_serving_proxies) == 0
          and max without (instance, pod) (lb_operator_loadbalancer_desired_proxies) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No proxy of LoadBalancer {{ $labels.namespace }}/{{ $labels.name }} is serving.
          runbook_url: docs/operations.md#lboperatornoservingproxy

      # A rollout is one proxy short for as long as it takes to drain each in turn.
      - alert: LbOperatorTooFewProxies
        expr: >-
          (max without (instance, pod) (lb_operator_loadbalancer_serving_proxies) > 0)
          < max without (instance, pod) (lb_operator_loadbalancer_desired_proxies)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: LoadBalancer {{ $labels.namespace }}/{{ $labels.name }} has fewer serving proxies than it wants.
          runbook_url: docs/operations.md#lboperatortoofewproxies

      - alert: LbOperatorAddressNotHeld
        expr: max without (instance, pod) (lb_operator_floating_address_holders) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No node holds {{ $labels.vip }} of LoadBalancer {{ $labels.namespace }}/{{ $labels.name }}.
          runbook_url: docs/operations.md#lboperatoraddressnotheld

      - alert: LbOperatorAddressSplitBrain
        expr: max without (instance, pod) (lb_operator_floating_address_holders) > 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Several nodes hold {{ $labels.vip }} of LoadBalancer {{ $labels.namespace }}/{{ $labels.name }}.
          runbook_url: docs/operations.md#lboperatoraddresssplitbrain

      # It covers the addresses of Services, and those that are held but do not answer.
      - alert: LbOperatorAddressesNotReady
        expr: >-
          max without (instance, pod) (lb_operator_floating_ready) == 0
          unless on (job, namespace, name) lb_operator_floating_address_holders != 1
          unless on (job, namespace, name) (
            lb_operator_loadbalancer_serving_proxies == 0 and lb_operator_loadbalancer_desired_proxies > 0
          )
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: An address of LoadBalancer {{ $labels.namespace }}/{{ $labels.name }} is refused or does not answer.
          runbook_url: docs/operations.md#lboperatoraddressesnotready

      # In a pool of two, a rollout has no backup for as long as it takes.
      - alert: LbOperatorAddressHasNoBackup
        expr: max without (instance, pod) (lb_operator_floating_backups) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No other node could take over an address of LoadBalancer {{ $labels.namespace }}/{{ $labels.name }}.
          runbook_url: docs/operations.md#lboperatoraddresshasnobackup

      - alert: LbOperatorServiceRangeFull
        expr: max without (instance, pod) (lb_operator_service_addresses_available) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: LoadBalancer {{ $labels.namespace }}/{{ $labels.name }} has no {{ $labels.family }} address left for Services.
          runbook_url: docs/operations.md#lboperatorservicerangefull

      - alert: LbOperatorServicesPending
        expr: max without (instance, pod) (lb_operator_services_pending) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A Service of LoadBalancer {{ $labels.namespace }}/{{ $labels.name }} has no address.
          runbook_url: docs/operations.md#lboperatorservicespending

      - alert: LbOperatorBGPSessionDown
        expr: max without (instance, pod) (lb_operator_bgp_session_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The BGP session of {{ $labels.node }} with {{ $labels.neighbor }} is down.
          runbook_url: docs/operations.md#lboperatorbgpsessiondown

      - alert: LbOperatorContestedMarks
        expr: max without (instance, pod) (lb_operator_contested_marks) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Another controller keeps undoing labels, taints or annotations that lb-operator sets.
          runbook_url: docs/operations.md#lboperatorcontestedmarks

      - alert: LbOperatorSourceFrozen
        expr: max without (instance, pod) (lb_operator_source_frozen) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} is frozen and follows no change."
          runbook_url: docs/operations.md#lboperatorsourcefrozen

      # Age alone would also catch a healthy inventory with a long interval.
      - alert: LbOperatorInventoryStale
        expr: >-
          time() - max without (instance, pod) (lb_operator_inventory_last_success_timestamp_seconds) > 3600
          and on (job, name) lb_operator_source_frozen{kind="HostInventory"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: HostInventory {{ $labels.name }} has no good fetch on record for the last hour.
          runbook_url: docs/operations.md#lboperatorinventorystale

      # Other operators export the same name; the join keeps this one's series.
      - alert: LbOperatorReconcileErrors
        expr: >-
          sum without (instance, pod) (
            rate(controller_runtime_reconcile_errors_total[20m]) and on (job, instance) lb_operator_build_info
          ) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.controller }} controller of lb-operator keeps failing.
          runbook_url: docs/operations.md#lboperatorreconcileerrors
