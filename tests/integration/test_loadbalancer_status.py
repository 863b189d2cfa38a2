"""What a LoadBalancer tells its user: status, Events and metrics."""

from hack.cluster import Recorder, eventually
from hack.cluster.kinds import LOAD_BALANCER, NODE
from hack.cluster.objects import load_balancer, node_ip, set_ready

from helpers import (
    add_nodes,
    apply_ready,
    label_key,
    members,
    settled_mark,
    status,
    taints,
    version_of,
    wait_condition,
    wait_equal,
    wait_event,
    writes_since,
)

PUBLIC = "web/public"


def test_status_lists_the_label_the_nodes_and_their_addresses(api, operator):
    add_nodes(api, "n1", "n2", "n3")

    source = apply_ready(api, load_balancer(PUBLIC, names=["n2", "n1"]))

    current = status(api, source)
    assert current["nodeLabel"] == label_key(PUBLIC)
    assert sorted(one["name"] for one in current["nodeStatuses"]["nodes"]) == ["n1", "n2"]
    assert sorted(current["nodeIPs"]) == sorted([node_ip("n1"), node_ip("n2")])
    assert {one["type"]: (one["status"], one["reason"]) for one in current["conditions"]} == {
        "NodesReady": ("True", "NodesMarked"),
        "ProxyReady": ("True", "NoProxyRequested"),
        "Ready": ("True", "Ready"),
    }


def test_status_follows_a_change_of_address(api, operator):
    add_nodes(api, "n1")
    source = apply_ready(api, load_balancer(PUBLIC, names=["n1"]))

    api.patch(
        NODE, "n1", {"status": {"addresses": [{"type": "InternalIP", "address": "2001:db8::1"}]}}, "status"
    )

    wait_equal(lambda: status(api, source)["nodeIPs"], ["2001:db8::1"])


def test_status_carries_the_external_vips_until_they_are_removed(api, operator):
    add_nodes(api, "n1")
    external = {"vip": "192.0.2.10", "vips": ["192.0.2.11", "192.0.2.12"]}

    source = apply_ready(api, load_balancer(PUBLIC, names=["n1"], providers={"external": external}))
    assert status(api, source)["providersStatuses"]["external"] == external
    assert sorted(status(api, source)["accessIPs"]) == ["192.0.2.10", "192.0.2.11", "192.0.2.12"]

    apply_ready(api, load_balancer(PUBLIC, names=["n1"]))
    assert "192.0.2." not in str(status(api, source))


def test_ready_is_never_reported_before_the_nodes_are_marked(api, operator):
    names = [f"n{number}" for number in range(30)]
    add_nodes(api, *names)

    with Recorder(api, LOAD_BALANCER) as seen:
        apply_ready(api, load_balancer(PUBLIC, names=names))

    first_ready = next(
        state
        for state in seen.states(PUBLIC)
        for one in state.get("status", {}).get("conditions", [])
        if (one["type"], one["status"]) == ("Ready", "True")
    )
    assert members(api, PUBLIC) == set(names)
    assert max(map(version_of, api.items(NODE))) < version_of(first_ready)


def test_replicas_alone_claims_no_node(api, operator):
    add_nodes(api, "n1", "n2")

    source = api.apply(load_balancer(PUBLIC, replicas=2, taintEffect="NoSchedule"))

    wait_condition(api, source, "NodesReady", "True", "NoNodesRequested")
    operator.settle()
    assert members(api, PUBLIC) == set()


def test_kubectl_waits_for_it_and_prints_it_by_its_short_name(cluster, api, operator):
    add_nodes(api, "n1")
    api.apply(load_balancer(PUBLIC, names=["n1"]))

    cluster.kubectl("-n", "web", "wait", "--for=condition=Ready", "lb/public")

    header, row = cluster.kubectl("-n", "web", "get", "lb").splitlines()
    assert row[header.index("READY") :].startswith("True")


def test_events_tell_of_marking_releasing_and_trouble(api, operator):
    add_nodes(api, "n1", "n2")
    operator.settle()

    apply_ready(api, load_balancer(PUBLIC, names=["n1", "n2"]))
    assert wait_event(api, "public", "NodesMarked")["type"] == "Normal"

    api.apply(load_balancer(PUBLIC, names=["n1", "ghost"]))
    assert "n2" in wait_event(api, "public", "NodesReleased")["note"]
    warning = wait_event(api, "public", "NodesMissing")
    assert warning["type"] == "Warning"
    assert "ghost" in warning["note"]
    assert (warning["regarding"]["kind"], warning["regarding"]["namespace"]) == ("LoadBalancer", "web")


def test_a_fan_out_is_one_patch_per_node_and_few_other_writes(cluster, api, operator):
    names = [f"n{number:02}" for number in range(60)]
    add_nodes(api, *names)
    mark = settled_mark(cluster, operator)

    apply_ready(api, load_balancer(PUBLIC, names=names, taintEffect="NoSchedule"))

    writes = writes_since(cluster, operator, mark)
    assert sorted(write.name for write in writes if write.resource == "nodes") == names
    assert len([write for write in writes if write.resource != "nodes"]) < len(names) / 2


def test_metrics_count_nodes_and_go_with_the_load_balancer(api, operator):
    add_nodes(api, "n1", "n2")
    api.apply(load_balancer(PUBLIC, names=["n1", "n2", "ghost"]))
    set_ready(api, "n2", False)

    def gauges():
        metrics = operator.metrics()
        names = ("loadbalancer_desired_nodes", "loadbalancer_ready_nodes", "source_ready", "source_frozen")
        return [metrics.value(f"lb_operator_{name}", namespace="web", name="public") for name in names]

    wait_equal(gauges, [3, 1, 0, 0])
    api.delete(LOAD_BALANCER, PUBLIC)
    eventually(lambda: 'name="public"' not in operator.metrics().text)


def test_a_namespace_that_is_not_allowed_claims_nothing(api, start_operator):
    add_nodes(api, "n1", "n2")
    operator = start_operator("--allowed-namespaces=other,web")

    apply_ready(api, load_balancer(PUBLIC, names=["n1"]))
    refused = api.apply(load_balancer("default/rogue", names=["n2"], taintEffect="NoExecute"))

    assert (
        "--allowed-namespaces"
        in wait_condition(api, refused, "Ready", "False", "NamespaceNotAllowed")["message"]
    )
    operator.settle()
    assert members(api, "default/rogue") == set()
    assert taints(api, "n2") == []


def test_a_namespace_that_is_no_longer_allowed_keeps_what_it_has(api, operator, start_operator):
    add_nodes(api, "n1", "n2")
    apply_ready(api, load_balancer(PUBLIC, names=["n1"]))
    operator.stop()

    stricter = start_operator("--allowed-namespaces=other")
    source = api.apply(load_balancer(PUBLIC, names=["n2"]))

    wait_condition(api, source, "Ready", "False", "NamespaceNotAllowed")
    stricter.settle()
    assert members(api, PUBLIC) == {"n1"}
