"""Manifests written for caicloud/loadbalancer-controller, and the nodes that it marked, carry over."""

import yaml

from hack.cluster import Recorder
from hack.cluster.kinds import LOAD_BALANCER, NODE
from hack.cluster.objects import load_balancer

from helpers import (
    add_nodes,
    apply_ready,
    dedicated,
    label_key,
    labels_of,
    ledger,
    members,
    status,
    taints,
    taints_of,
    wait_condition,
)

MANIFEST = """
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: LoadBalancer
metadata: {name: old, namespace: web}
spec:
  nodes: {replicas: 3, taintEffect: PreferNoSchedule, names: [n1]}
  proxy: {type: nginx, resources: {limits: {cpu: 1, memory: 1Gi}}}
  providers: {ipvsdr: {vip: 192.0.2.10, scheduler: rr}}
"""


def test_a_legacy_manifest_loses_no_field_and_is_told_what_is_not_run(cluster, api, operator):
    add_nodes(api, "n1", "n2", "n3")
    source = yaml.safe_load(MANIFEST)

    cluster.kubectl("apply", "--validate=strict", "-f", "-", stdin=MANIFEST)

    wait_condition(api, source, "NodesReady", "True", "NodesMarked")
    assert members(api, "web/old") == {"n1"}
    assert taints(api, "n1") == [dedicated("web/old", "PreferNoSchedule")]
    assert "nginx" in wait_condition(api, source, "ProxyReady", "False", "NotSupported")["message"]
    assert "ipvsdr" in wait_condition(api, source, "ProvidersReady", "False", "NotSupported")["message"]
    stored = api.get(LOAD_BALANCER, "web/old")["spec"]
    for section, fields in source["spec"].items():
        assert {key: stored[section][key] for key in fields} == fields


def test_the_providers_condition_goes_with_the_provider(api, operator):
    add_nodes(api, "n1")
    ipvsdr = {"ipvsdr": {"vip": "192.0.2.10", "scheduler": "rr"}}
    source = api.apply(load_balancer("web/old", names=["n1"], providers=ipvsdr))
    wait_condition(api, source, "Ready", "False", "NotSupported")

    apply_ready(api, load_balancer("web/old", names=["n1"]))

    assert "ProvidersReady" not in [one["type"] for one in status(api, source)["conditions"]]


def test_marks_with_no_ledger_are_taken_over_without_a_gap(api, start_operator):
    add_nodes(api, "n1", labels={label_key("web/old"): "true"}, taints=[dedicated("web/old")])
    source = api.apply(load_balancer("web/old", names=["n1"], taintEffect="NoSchedule"))

    with Recorder(api, NODE) as seen:
        operator = start_operator()
        wait_condition(api, source)
        operator.settle()

    for state in seen.states("n1"):
        assert labels_of(state)[label_key("web/old")] == "true"
        assert taints_of(state) == [dedicated("web/old")]
    assert list(ledger(api, "n1")["sources"]) == ["LoadBalancer/web/old"]
