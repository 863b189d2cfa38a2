"""Others' data survives, the ledger says what is ours, and what was there first stays."""

import json

import pytest

from hack.cluster.api import ref_of
from hack.cluster.kinds import GROUP, LOAD_BALANCER, NODE, NODE_PROFILE
from hack.cluster.objects import (
    DEDICATED,
    HOSTNAME,
    LEDGER,
    edit_taints,
    load_balancer,
    node_profile,
    set_labels,
)

from helpers import (
    add_inventory,
    add_nodes,
    apply_ready,
    dedicated,
    label_key,
    labels,
    ledger,
    settled_mark,
    status,
    taints,
    wait_condition,
    wait_equal,
    wait_event,
    wait_label,
    wait_members,
    wait_taints,
    writes_since,
)

PUBLIC = "web/public"
N1 = {"names": ["n1"]}


def test_a_write_is_a_guarded_merge_patch_of_the_changed_keys(cluster, api, operator):
    add_nodes(api, "n1", labels={"team": "a"}, annotations={"note": "theirs"}, taints=["theirs:NoSchedule"])
    version = api.get(NODE, "n1")["metadata"]["resourceVersion"]
    mark = settled_mark(cluster, operator)

    apply_ready(api, load_balancer(PUBLIC, names=["n1"]))

    (write,) = writes_since(cluster, operator, mark, "nodes")
    assert write.verb == "patch"
    assert list(write.body) == ["metadata"]
    assert write.body["metadata"]["resourceVersion"] == version
    assert write.body["metadata"]["labels"] == {label_key(PUBLIC): "true"}
    assert list(write.body["metadata"]["annotations"]) == [LEDGER]
    managers = {one["manager"]: one["operation"] for one in api.get(NODE, "n1")["metadata"]["managedFields"]}
    assert managers["lb-operator"] == "Update"


def test_foreign_taints_are_copied_whole_and_in_order(api, operator):
    theirs = [
        {"key": "z.example.com/last", "effect": "NoSchedule"},
        {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute", "timeAdded": "2024-05-06T07:08:09Z"},
        {"key": "a.example.com/first", "value": "v", "effect": "PreferNoSchedule"},
    ]
    add_nodes(api, "n1", taints=theirs)

    apply_ready(api, load_balancer(PUBLIC, names=["n1"], taintEffect="NoExecute"))
    assert [one for one in api.get(NODE, "n1")["spec"]["taints"] if one["key"] != DEDICATED] == theirs

    api.delete(LOAD_BALANCER, PUBLIC)
    wait_equal(lambda: api.get(NODE, "n1")["spec"]["taints"], theirs)


def test_a_node_claimed_by_all_three_kinds_gets_one_patch_and_a_ledger_of_each(cluster, api, operator):
    sources = [
        add_inventory(api, "cmdb", {"n1": {"rack": "r1"}}),
        api.apply(node_profile("edge", N1, labels={"tier": "edge"}, taints=["tier=edge:NoExecute"])),
        api.apply(load_balancer(PUBLIC, names=["n1"], taintEffect="NoSchedule")),
    ]
    wait_equal(lambda: status(api, sources[0])["waiting"], 1)
    mark = settled_mark(cluster, operator)

    add_nodes(api, "n1")

    for source in sources:
        wait_condition(api, source)
    assert len(writes_since(cluster, operator, mark, "nodes")) == 1
    assert labels(api, "n1") == {HOSTNAME: "n1", "rack": "r1", "tier": "edge", label_key(PUBLIC): "true"}
    assert taints(api, "n1") == [dedicated(PUBLIC), "tier=edge:NoExecute"]
    recorded = ledger(api, "n1")
    assert recorded["version"] == 1
    assert {
        source: (own["labels"], own.get("taints", [])) for source, own in recorded["sources"].items()
    } == {
        "HostInventory/cmdb": (["rack"], []),
        "NodeProfile/edge": (["tier"], ["tier:NoExecute"]),
        "LoadBalancer/web/public": ([label_key(PUBLIC)], [f"{DEDICATED}:NoSchedule"]),
    }


def test_a_profile_deleted_while_the_operator_is_down_is_cleaned_up_by_the_ledger(api, operator):
    add_nodes(api, "n1", labels={"team": "a"})
    source = apply_ready(api, node_profile("edge", N1, labels={"tier": "edge"}, taints=["tier:NoSchedule"]))
    operator.kill()
    api.delete(NODE_PROFILE, "edge")
    assert api.find(NODE_PROFILE, ref_of(source)) is None, "no finalizer holds it"

    operator.start()

    wait_taints(api, "n1")
    assert labels(api, "n1") == {HOSTNAME: "n1", "team": "a"}


@pytest.mark.parametrize(
    "text",
    [
        "{not json",
        json.dumps({"version": 1, "sources": ["NodeProfile/gone"]}),
        json.dumps({"version": 2, "sources": {"NodeProfile/gone": {"labels": ["tier"]}}}),
    ],
)
def test_an_unreadable_or_newer_ledger_is_reported_and_nothing_is_removed(api, operator, text):
    held = {"tier": "edge", label_key("web/gone"): "true"}
    add_nodes(api, "n1", labels=held, annotations={LEDGER: text})

    source = api.apply(load_balancer(PUBLIC, names=["n1"]))

    assert "n1" in wait_condition(api, source, "NodesReady", "False", "LedgerUnreadable")["message"]
    assert wait_event(api, "n1", "LedgerUnreadable")["type"] == "Warning"
    operator.settle()
    assert labels(api, "n1") == {HOSTNAME: "n1", label_key(PUBLIC): "true", **held}
    assert api.get(NODE, "n1")["metadata"]["annotations"][LEDGER] == text

    api.patch(NODE, "n1", {"metadata": {"annotations": {LEDGER: None}}})
    wait_condition(api, source)
    wait_members(api, "web/gone")


def test_a_value_that_was_there_first_stays_on_release(api, operator):
    add_nodes(api, "n1", labels={"tier": "edge"}, taints=["tier=edge:NoSchedule"])
    apply_ready(
        api, node_profile("edge", N1, labels={"tier": "edge", "new": "1"}, taints=["tier=edge:NoSchedule"])
    )

    api.delete(NODE_PROFILE, "edge")

    wait_label(api, "n1", "new", None)
    assert labels(api, "n1")["tier"] == "edge"
    assert taints(api, "n1") == ["tier=edge:NoSchedule"]


@pytest.mark.parametrize("ending", ["deleted while the operator is down", "cleanup", "adopt"])
def test_an_overwritten_value_is_put_back_unless_it_is_adopted(api, operator, cli, ending):
    note = {"note": 'a "long" one\n' * 200}
    add_nodes(api, "n1", labels={"tier": "old-label"}, taints=["tier=old-taint:NoSchedule"], annotations=note)
    add_nodes(api, "n2")
    marks = {"labels": {"tier": "edge"}, "taints": ["tier=edge:NoSchedule"], "annotations": {"note": "ours"}}

    def marks_now():
        annotations = api.get(NODE, "n1")["metadata"].get("annotations", {})
        return labels(api, "n1").get("tier"), taints(api, "n1"), annotations

    before = marks_now()
    apply_ready(api, node_profile("edge", {"names": ["n1", "n2"]}, adopt=ending == "adopt", **marks))
    assert marks_now()[:2] == ("edge", ["tier=edge:NoSchedule"])
    assert "old-label" in wait_event(api, "n1", "LabelOverwritten")["note"]
    assert "old-taint" in wait_event(api, "n1", "TaintOverwritten")["note"]
    assert "long" in wait_event(api, "n1", "AnnotationOverwritten")["note"]
    assert [ledger(api, name)["version"] for name in ("n1", "n2")] == [2 if ending == "adopt" else 3, 2]

    operator.stop()
    if ending == "cleanup":
        assert cli("cleanup").returncode == 0
    else:
        api.delete(NODE_PROFILE, "edge")
        operator.start()
    wait_equal(marks_now, (None, [], {}) if ending == "adopt" else before)


def test_reserved_keys_that_nothing_claims_are_removed_and_lookalikes_stay(api, operator):
    lookalikes = {f"x.{GROUP}/a": "1", f"{GROUP}.example.com/a": "1"}
    add_nodes(api, "n1", labels=lookalikes, taints=[f"x.{GROUP}/a:NoSchedule"])

    set_labels(api, "n1", {f"{GROUP}/stray": "1"})
    edit_taints(api, "n1", add=[f"{GROUP}/stray:NoExecute"])

    wait_taints(api, "n1", f"x.{GROUP}/a:NoSchedule")
    assert labels(api, "n1") == {HOSTNAME: "n1", **lookalikes}
