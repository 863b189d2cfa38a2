# For `promtool test rules`. Each alert has a case that fires and look-alikes that must not.
rule_files: [../../charts/lb-operator/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a hand-over is quiet, and five minutes without a leader are not
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="lb-operator",instance="a"}', values: 1x4 0x25}
      - {series: 'leader_election_master_status{name="lb-operator",instance="b"}', values: 0x5 1x9 0x14}
      - {series: 'leader_election_master_status{name="another-operator"}', values: 1x30}
    alert_rule_test:
      - {alertname: LbOperatorNoLeader, eval_time: 12m}
      - alertname: LbOperatorNoLeader
        eval_time: 22m
        exp_alerts: &no-leader
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of lb-operator is leading, so pools do not fail over.
              runbook_url: docs/operations.md#lboperatornoleader

  - name: an operator that cannot be scraped counts as no leader
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="lb-operator"}', values: 1 stale}
    alert_rule_test:
      - {alertname: LbOperatorNoLeader, eval_time: 7m, exp_alerts: *no-leader}

  - name: only the silent watch is stale
    interval: 1m
    input_series:
      - series: lb_operator_informer_last_contact_timestamp_seconds{informer="nodes",instance="a"}
        values: 0x15
      - series: lb_operator_informer_last_contact_timestamp_seconds{informer="pods",instance="a"}
        values: 0+60x15
    alert_rule_test:
      - {alertname: LbOperatorStaleWatch, eval_time: 9m}
      - alertname: LbOperatorStaleWatch
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, informer: nodes, instance: a}
            exp_annotations:
              summary: The watch of nodes on a has lost the API server.
              runbook_url: docs/operations.md#lboperatorstalewatch

  - name: a pool that stays short fires across a change of leader, and one that fails over does not
    interval: 1m
    input_series:
      - series: lb_operator_loadbalancer_desired_nodes{namespace="web",name="short",instance="a"}
        values: 2x3 stale
      - series: lb_operator_loadbalancer_ready_nodes{namespace="web",name="short",instance="a"}
        values: 1x3 stale
      - series: lb_operator_loadbalancer_desired_nodes{namespace="web",name="short",instance="b"}
        values: _x4 2x5
      - series: lb_operator_loadbalancer_ready_nodes{namespace="web",name="short",instance="b"}
        values: _x4 1x5
      - series: lb_operator_loadbalancer_desired_nodes{namespace="web",name="healed"}
        values: 2x9
      - series: lb_operator_loadbalancer_ready_nodes{namespace="web",name="healed"}
        values: 2x4 1 1 2 2
    alert_rule_test:
      - alertname: LbOperatorPoolDegraded
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: web, name: short}
            exp_annotations:
              summary: LoadBalancer web/short has fewer Ready nodes than it wants.
              runbook_url: docs/operations.md#lboperatorpooldegraded

  - name: a source fires after a quarter of an hour frozen
    interval: 1m
    input_series:
      - {series: 'lb_operator_source_frozen{kind="NodeProfile",name="edge"}', values: 1x20}
      - {series: 'lb_operator_source_frozen{kind="NodeProfile",name="mended"}', values: 1x10 0x9}
    alert_rule_test:
      - {alertname: LbOperatorSourceFrozen, eval_time: 14m}
      - alertname: LbOperatorSourceFrozen
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, kind: NodeProfile, name: edge}
            exp_annotations:
              summary: NodeProfile edge is frozen and follows no change.
              runbook_url: docs/operations.md#lboperatorsourcefrozen

  - name: an inventory that fails for an hour is stale, and one that is fetched daily is not
    interval: 1m
    input_series:
      - {series: 'lb_operator_inventory_last_success_timestamp_seconds{name="failing"}', values: 0x70}
      - {series: 'lb_operator_source_frozen{kind="HostInventory",name="failing"}', values: 1x70}
      - {series: 'lb_operator_inventory_last_success_timestamp_seconds{name="daily"}', values: 0x70}
      - {series: 'lb_operator_source_frozen{kind="HostInventory",name="daily"}', values: 0x70}
      - {series: 'lb_operator_source_frozen{kind="NodeProfile",name="daily"}', values: 1x70}
    alert_rule_test:
      - {alertname: LbOperatorInventoryStale, eval_time: 60m}
      - alertname: LbOperatorInventoryStale
        eval_time: 67m
        exp_alerts:
          - exp_labels: {severity: warning, name: failing}
            exp_annotations:
              summary: HostInventory failing has no good fetch on record for the last hour.
              runbook_url: docs/operations.md#lboperatorinventorystale

  - name: errors fire at the longest back-off, but not for one burst or for another operator
    interval: 1m
    input_series:
      - {series: 'lb_operator_build_info{job="ours"}', values: 1x50}
      - series: controller_runtime_reconcile_errors_total{job="ours",controller="node"}
        values: 0 1x16 2x16 3x16
      - series: controller_runtime_reconcile_errors_total{job="ours",controller="loadbalancer"}
        values: 0 10 20x48
      - series: controller_runtime_reconcile_errors_total{job="theirs",controller="node"}
        values: 0+5x50
    alert_rule_test:
      - alertname: LbOperatorReconcileErrors
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, job: ours, controller: node}
            exp_annotations:
              summary: The node controller of lb-operator keeps failing.
              runbook_url: docs/operations.md#lboperatorreconcileerrors
