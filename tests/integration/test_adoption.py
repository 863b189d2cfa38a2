"""Marks that were there first: `adopt`, roles with a value, and annotations with their ledger."""

import json

import pytest

from hack.cluster.api import ApiError
from hack.cluster.kinds import GROUP, LOAD_BALANCER, NODE, NODE_PROFILE
from hack.cluster.objects import LEDGER, load_balancer, node_profile, set_labels

from helpers import (
    add_nodes,
    apply_ready,
    labels,
    ledger,
    settled_mark,
    taints,
    wait_equal,
    wait_taints,
    writes_since,
)

N1 = {"names": ["n1"]}
ROLE = "node-role.kubernetes.io/control-plane"
KEEP = "cluster-autoscaler.kubernetes.io/scale-down-disabled"


def annotations(api):
    found = api.get(NODE, "n1")["metadata"].get("annotations", {})
    return {key: value for key, value in found.items() if key != LEDGER}


def test_a_taint_taken_out_of_an_adopting_profile_goes_from_every_node(api, operator):
    add_nodes(api, "n1", taints=["gpu:NoSchedule", "theirs:NoSchedule"])
    add_nodes(api, "n2")
    both = {"names": ["n1", "n2"]}
    apply_ready(api, node_profile("gpu", both, taints=["gpu:NoSchedule"], adopt=True))

    apply_ready(api, node_profile("gpu", both, adopt=True))

    assert (taints(api, "n1"), taints(api, "n2")) == (["theirs:NoSchedule"], [])


def test_a_startup_taint_goes_when_the_node_is_declared_ready(api, operator):
    unready = {
        "selector": {"matchExpressions": [{"key": "ready", "operator": "DoesNotExist"}]},
        "limit": "100%",
    }
    apply_ready(api, node_profile("startup", unready, taints=["startup:NoSchedule"], adopt=True))
    add_nodes(api, "n1", taints=["startup:NoSchedule"])
    wait_equal(
        lambda: ledger(api, "n1"),
        {"version": 1, "sources": {"NodeProfile/startup": {"taints": ["startup:NoSchedule"]}}},
    )

    set_labels(api, "n1", {"ready": "true"})

    wait_taints(api, "n1")


def test_a_role_with_any_value_is_satisfied_and_stays(cluster, api, operator):
    add_nodes(api, "n1", labels={ROLE: "true"})
    mark = settled_mark(cluster, operator)

    apply_ready(api, node_profile("control-plane", N1, roles=["control-plane"]))
    api.delete(NODE_PROFILE, "control-plane")

    assert writes_since(cluster, operator, mark, "nodes") == []
    assert labels(api, "n1")[ROLE] == "true"


def test_annotations_come_in_the_same_patch_are_repaired_and_go_with_the_label(cluster, api, operator):
    add_nodes(api, "n1", annotations={"theirs": "kept"})
    wanted = {KEEP: "true", "example.com/note": 'long, "quoted" and ünïcode\n' * 20}
    mark = settled_mark(cluster, operator)

    apply_ready(api, load_balancer("web/public", names=["n1"], annotations=wanted))
    operator.restart()
    assert len(writes_since(cluster, operator, mark, "nodes")) == 1
    assert annotations(api) == {"theirs": "kept", **wanted}

    edited = {KEEP: None, "example.com/note": wanted["example.com/note"][:-1] + "!"}
    api.patch(NODE, "n1", {"metadata": {"annotations": edited}})
    wait_equal(lambda: annotations(api), {"theirs": "kept", **wanted})

    api.delete(LOAD_BALANCER, "web/public")
    wait_equal(lambda: (annotations(api), ledger(api, "n1")), ({"theirs": "kept"}, None))


def test_only_a_node_with_our_annotation_has_ledger_version_2_and_it_goes_back_to_1(api, operator):
    first = {"version": 1, "sources": {"NodeProfile/edge": {"labels": ["tier"]}}}
    stored = json.dumps(first, separators=(",", ":"))
    edge = node_profile("edge", {"names": ["n1", "n2"]}, labels={"tier": "edge"})
    api.apply(edge)
    operator.settle()
    add_nodes(api, "n1", "n2", labels={"tier": "edge"}, annotations={LEDGER: stored})

    apply_ready(api, node_profile("keep", N1, annotations={KEEP: "true"}))
    assert ledger(api, "n1") == {
        "version": 2,
        "sources": {**first["sources"], "NodeProfile/keep": {"annotations": [KEEP]}},
    }
    assert ledger(api, "n2") == first

    api.delete(NODE_PROFILE, "keep")
    wait_equal(lambda: api.get(NODE, "n1")["metadata"]["annotations"], {LEDGER: stored})


def test_cleanup_removes_our_annotations_alone(api, operator, cli):
    add_nodes(api, "n1", annotations={"first": "theirs"})
    apply_ready(api, node_profile("keep", N1, annotations={KEEP: "true", "first": "theirs"}))
    operator.stop()

    assert cli("cleanup").returncode == 0

    assert api.get(NODE, "n1")["metadata"]["annotations"] == {"first": "theirs"}


@pytest.mark.parametrize("key", [LEDGER, f"{GROUP}/anything"])
def test_an_annotation_under_our_own_prefix_is_refused(api, key):
    for source in (
        node_profile("a", N1, annotations={key: "x"}),
        load_balancer("web/a", annotations={key: "x"}),
    ):
        with pytest.raises(ApiError, match="reserved"):
            api.apply(source)
