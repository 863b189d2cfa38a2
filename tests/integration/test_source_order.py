"""Sources apply in a fixed order, so they cannot chase each other."""

from hack.cluster import eventually
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import CONFIG_MAP, HOST_INVENTORY, LOAD_BALANCER, NODE_PROFILE
from hack.cluster.objects import load_balancer, node_profile, now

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
    wait_label,
    wait_members,
    wait_taints,
    writes_since,
)

N1 = {"names": ["n1"]}


def matching(**wanted):
    return {"selector": {"matchLabels": wanted}}


def test_a_chain_from_inventory_to_load_balancer_comes_and_goes_in_one_patch_each(cluster, api, operator):
    inventory = add_inventory(api, "cmdb", {"n1": {"rack": "r1"}})
    api.apply(node_profile("edge", matching(rack="r1"), labels={"tier": "edge"}))
    api.apply(load_balancer("web/public", **matching(tier="edge")))
    wait_equal(lambda: status(api, inventory)["waiting"], 1)
    mark = settled_mark(cluster, operator)

    add_nodes(api, "n1")
    wait_members(api, "web/public", "n1")
    assert len(writes_since(cluster, operator, mark, "nodes")) == 1

    api.delete(HOST_INVENTORY, "cmdb")
    wait_members(api, "web/public")
    assert len(writes_since(cluster, operator, mark, "nodes")) == 2
    assert ledger(api, "n1") is None


def test_a_selector_does_not_see_labels_from_later_sources(api, operator):
    add_nodes(api, "n1")
    apply_ready(api, load_balancer("web/public", names=["n1"]))
    apply_ready(api, node_profile("m-middle", N1, labels={"tier": "edge"}))

    apply_ready(api, node_profile("a-earlier", matching(tier="edge"), labels={"earlier": "yes"}))
    apply_ready(api, node_profile("z-later", matching(tier="edge"), labels={"later": "yes"}))
    apply_ready(
        api, node_profile("z-on-lb", matching(**{label_key("web/public"): "true"}), labels={"lb": "yes"})
    )

    operator.settle()
    assert {"earlier", "later", "lb"} & set(labels(api, "n1")) == {"later"}


def test_profiles_that_negate_each_other_settle(cluster, api, operator):
    def unless(key):
        return {"selector": {"matchExpressions": [{"key": key, "operator": "DoesNotExist"}]}}

    add_nodes(api, "n1")
    apply_ready(api, node_profile("b", unless("a"), labels={"b": "1"}))
    wait_label(api, "n1", "b", "1")
    mark = settled_mark(cluster, operator)

    api.apply(node_profile("a", unless("b"), labels={"a": "1"}))

    wait_label(api, "n1", "a", "1")
    assert len(writes_since(cluster, operator, mark, "nodes")) == 1
    assert "b" not in labels(api, "n1")


def test_on_one_key_the_later_source_wins_and_the_loser_says_so(api, operator):
    add_nodes(api, "n1")
    apply_ready(api, node_profile("z-winner", N1, labels={"tier": "z"}))

    loser = api.apply(node_profile("a-loser", N1, labels={"tier": "a", "other": "kept"}))

    assert "z-winner" in wait_condition(api, loser, "Ready", "False", "Conflict")["message"]
    assert status(api, loser)["conflicting"] == 1
    wait_label(api, "n1", "other", "kept")
    assert labels(api, "n1")["tier"] == "z"

    api.delete(NODE_PROFILE, "z-winner")
    wait_condition(api, loser)
    assert labels(api, "n1")["tier"] == "a"


def test_a_label_that_two_sources_want_goes_only_with_the_last(api, operator):
    add_nodes(api, "n1")
    for name in ("a", "b"):
        apply_ready(api, node_profile(name, N1, labels={"tier": "edge"}))

    api.delete(NODE_PROFILE, "b")
    operator.settle()
    assert labels(api, "n1")["tier"] == "edge"

    api.delete(NODE_PROFILE, "a")
    wait_label(api, "n1", "tier", None)


def test_the_oldest_load_balancer_holds_a_shared_taint_and_other_effects_coexist(api, operator):
    add_nodes(api, "n1")
    oldest = apply_ready(api, load_balancer("web/z-oldest", names=["n1"], taintEffect="NoSchedule"))
    # Creation times are in whole seconds.
    eventually(lambda: now() > oldest["metadata"]["creationTimestamp"])

    younger = api.apply(load_balancer("web/a-younger", names=["n1"], taintEffect="NoSchedule"))
    apply_ready(api, load_balancer("web/other", names=["n1"], taintEffect="NoExecute"))

    assert "z-oldest" in wait_condition(api, younger, "NodesReady", "True", "TaintShared")["message"]
    assert taints(api, "n1") == [dedicated("web/other", "NoExecute"), dedicated("web/z-oldest")]

    api.delete(LOAD_BALANCER, "web/z-oldest")
    wait_condition(api, younger, "NodesReady", "True", "NodesMarked")
    wait_taints(api, "n1", dedicated("web/other", "NoExecute"), dedicated("web/a-younger"))


def test_later_selectors_still_see_the_labels_of_a_frozen_source(cluster, api, operator):
    add_nodes(api, "n1")
    inventory = add_inventory(api, "cmdb", {"n1": {"rack": "r1"}})
    api.apply(load_balancer("web/public", **matching(rack="r1")))
    wait_members(api, "web/public", "n1")
    mark = settled_mark(cluster, operator)

    api.delete(CONFIG_MAP, f"{OPERATOR_NAMESPACE}/cmdb")
    wait_condition(api, inventory, "Ready", "False")
    operator.restart()

    assert writes_since(cluster, operator, mark, "nodes") == []
