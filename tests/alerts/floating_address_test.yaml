# For `promtool test rules`. Each alert has a case that fires and look-alikes that must not.
rule_files: [../../charts/lb-operator/files/alerts.yaml]
evaluation_interval: 30s

tests:
  - name: no holder and two holders page, and an address that moves does not
    interval: 30s
    input_series:
      - series: lb_operator_floating_address_holders{namespace="web",name="public",vip="192.0.2.1",instance="a"}
        values: 1 1 0x8
      - series: lb_operator_floating_address_holders{namespace="web",name="public",vip="192.0.2.2",instance="a"}
        values: 1 1 2x8
      - series: lb_operator_floating_address_holders{namespace="web",name="public",vip="192.0.2.3",instance="a"}
        values: 1 0 1 2 0 2 1x4
      # For a moment the old leader and the new one are both scraped.
      - series: lb_operator_floating_address_holders{namespace="web",name="public",vip="192.0.2.4",instance="a"}
        values: 1x10
      - series: lb_operator_floating_address_holders{namespace="web",name="public",vip="192.0.2.4",instance="b"}
        values: 1x10
    alert_rule_test:
      - {alertname: LbOperatorAddressNotHeld, eval_time: 90s}
      - {alertname: LbOperatorAddressSplitBrain, eval_time: 90s}
      - alertname: LbOperatorAddressNotHeld
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: web, name: public, vip: 192.0.2.1}
            exp_annotations:
              summary: No node holds 192.0.2.1 of LoadBalancer web/public.
              runbook_url: docs/operations.md#lboperatoraddressnotheld
      - alertname: LbOperatorAddressSplitBrain
        eval_time: 150s
        exp_alerts:
          - exp_labels: {severity: critical, namespace: web, name: public, vip: 192.0.2.2}
            exp_annotations:
              summary: Several nodes hold 192.0.2.2 of LoadBalancer web/public.
              runbook_url: docs/operations.md#lboperatoraddresssplitbrain

  - name: addresses that are not ready page, unless another alert says why
    interval: 1m
    input_series:
      - series: lb_operator_floating_ready{namespace="web",name="services",instance="a"}
        values: 1 0x6
      - series: lb_operator_floating_ready{namespace="web",name="moving",instance="a"}
        values: 1 0 1 0 1x3
      - series: lb_operator_floating_ready{namespace="web",name="unheld",instance="a"}
        values: 0x7
      - series: lb_operator_floating_address_holders{namespace="web",name="unheld",vip="192.0.2.1",instance="a"}
        values: 0x7
      - series: lb_operator_floating_ready{namespace="web",name="no-proxy",instance="a"}
        values: 0x7
      - series: lb_operator_loadbalancer_serving_proxies{namespace="web",name="no-proxy",instance="a"}
        values: 0x7
      - series: lb_operator_loadbalancer_desired_proxies{namespace="web",name="no-proxy",instance="a"}
        values: 2x7
    alert_rule_test:
      - {alertname: LbOperatorAddressesNotReady, eval_time: 3m}
      - alertname: LbOperatorAddressesNotReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: web, name: services}
            exp_annotations:
              summary: An address of LoadBalancer web/services is refused or does not answer.
              runbook_url: docs/operations.md#lboperatoraddressesnotready

  - name: a lasting lack of a backup warns, and a rollout does not
    interval: 1m
    input_series:
      - series: lb_operator_floating_backups{namespace="web",name="public",instance="a"}
        values: 1 0x14
      - series: lb_operator_floating_backups{namespace="web",name="rolling",instance="a"}
        values: 1 0x4 1 0x4 1x4
      - series: lb_operator_floating_backups{namespace="web",name="well",instance="a"}
        values: 2x15
    alert_rule_test:
      - {alertname: LbOperatorAddressHasNoBackup, eval_time: 10m}
      - alertname: LbOperatorAddressHasNoBackup
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: web, name: public}
            exp_annotations:
              summary: No other node could take over an address of LoadBalancer web/public.
              runbook_url: docs/operations.md#lboperatoraddresshasnobackup

  - name: a full range warns for its own family
    interval: 1m
    input_series:
      - series: lb_operator_service_addresses_available{namespace="web",name="public",family="IPv4",instance="a"}
        values: 1 0x14
      - series: lb_operator_service_addresses_available{namespace="web",name="public",family="IPv6",instance="a"}
        values: 200x15
    alert_rule_test:
      - {alertname: LbOperatorServiceRangeFull, eval_time: 10m}
      - alertname: LbOperatorServiceRangeFull
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: web, name: public, family: IPv4}
            exp_annotations:
              summary: LoadBalancer web/public has no IPv4 address left for Services.
              runbook_url: docs/operations.md#lboperatorservicerangefull

  - name: a Service that goes on waiting warns, and a new one does not
    interval: 1m
    input_series:
      - series: lb_operator_services_pending{namespace="web",name="public",instance="a"}
        values: 0 1x14
      - series: lb_operator_services_pending{namespace="web",name="busy",instance="a"}
        values: 0 3 0 1 0x11
    alert_rule_test:
      - {alertname: LbOperatorServicesPending, eval_time: 10m}
      - alertname: LbOperatorServicesPending
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: web, name: public}
            exp_annotations:
              summary: A Service of LoadBalancer web/public has no address.
              runbook_url: docs/operations.md#lboperatorservicespending

  - name: a session that stays down warns, and one that comes back does not
    interval: 1m
    input_series:
      - series: lb_operator_bgp_session_up{neighbor="tor",node="edge-1",instance="a"}
        values: 1 0x5
      - series: lb_operator_bgp_session_up{neighbor="tor",node="edge-2",instance="a"}
        values: 1 0 1x4
    alert_rule_test:
      - {alertname: LbOperatorBGPSessionDown, eval_time: 2m}
      - alertname: LbOperatorBGPSessionDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, neighbor: tor, node: edge-1}
            exp_annotations:
              summary: The BGP session of edge-1 with tor is down.
              runbook_url: docs/operations.md#lboperatorbgpsessiondown
