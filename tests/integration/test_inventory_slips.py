"""HostInventory: a slip in a spreadsheet freezes it, and a change on purpose does not."""

import pytest

from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.objects import cordon, edit_taints, load_balancer, node_profile, set_labels

from helpers import (
    add_nodes,
    apply_ready,
    labels,
    members,
    status,
    wait_condition,
    wait_label,
    wait_members,
    writes_since,
)
from inventory_helpers import from_config_map, hosts_manifest, wait_frozen

PUBLIC = "web/public"
DRAIN = "node.loadbalance.caicloud.io/drain"
SHEET = "hostname,tier,row,Cost Centre\na,edge,1,7\nb,edge,1,7\nc,app,2,7\n"


def on(**match):
    return {"matchLabels": match}


@pytest.fixture
def inventory(api, operator):
    add_nodes(api, "a", "b", "c")
    api.apply(hosts_manifest(SHEET))
    return apply_ready(api, from_config_map())


def test_no_slip_takes_all_of_a_pools_nodes_even_across_a_restart(cluster, api, operator, inventory):
    apply_ready(api, load_balancer(PUBLIC, selector=on(tier="edge"), replicas=2))
    cordon(api, "c")
    operator.settle()
    mark = cluster.audit.mark()

    for slip in [
        SHEET.replace("tier", "Tier Name"),
        SHEET.replace("tier", "Tier"),
        SHEET.replace("edge", "Edge"),
        SHEET.replace("edge", ""),
        SHEET.replace("edge", "x").replace("app", "edge"),
        "hostname,tier\nc,app\n",
    ]:
        api.apply(hosts_manifest(SHEET))
        wait_condition(api, inventory)
        api.apply(hosts_manifest(slip))
        assert wait_frozen(api, inventory, PUBLIC)["reason"] == "WouldEmptyLoadBalancer", slip
    operator.stop()
    operator.start()

    assert writes_since(cluster, operator, mark, "nodes") == []
    wait_frozen(api, inventory, "tier=edge")
    assert members(api, PUBLIC) == {"a", "b"}

    api.delete(LOAD_BALANCER, PUBLIC)
    wait_label(api, "a", "tier", None)


@pytest.mark.parametrize(
    ("replicas", "label", "taint"),
    [
        (2, "node.kubernetes.io/exclude-from-external-load-balancers", None),
        (2, None, "node.kubernetes.io/network-unavailable:NoSchedule"),
        (2, None, "node.kubernetes.io/out-of-service:NoExecute"),
        (2, DRAIN, None),
        (None, DRAIN, None),
    ],
)
def test_a_node_that_would_not_be_taken_does_not_count_as_left(
    api, operator, inventory, replicas, label, taint
):
    apply_ready(
        api, load_balancer(PUBLIC, selector=on(tier="edge"), **({"replicas": replicas} if replicas else {}))
    )
    set_labels(api, "c", {label: "true"} if label else {})
    edit_taints(api, "c", add=[taint] if taint else [])
    operator.settle()

    api.apply(hosts_manifest(SHEET.replace("edge", "x").replace("app", "edge")))
    assert wait_frozen(api, inventory, PUBLIC)["reason"] == "WouldEmptyLoadBalancer"
    assert members(api, PUBLIC) == {"a", "b"}

    set_labels(api, "c", {label: None} if label else {})
    edit_taints(api, "c", remove=[taint] if taint else [])
    wait_members(api, PUBLIC, "c")


def test_a_selector_that_reads_the_column_through_a_profile_is_guarded(api, inventory):
    apply_ready(api, node_profile("edge", {"selector": on(tier="edge")}, labels={"ingress": "yes"}))
    apply_ready(api, load_balancer(PUBLIC, selector=on(ingress="yes")))

    api.apply(hosts_manifest(SHEET.replace("tier", "class")))
    wait_frozen(api, inventory, PUBLIC)
    assert members(api, PUBLIC) == {"a", "b"}

    api.apply(hosts_manifest(SHEET.replace("edge", "x").replace("app", "edge")))
    wait_members(api, PUBLIC, "c")


def test_a_renamed_heading_freezes_but_a_dropped_column_goes(cluster, api, operator, inventory):
    assert status(api, inventory)["refusedKeys"] == ["Cost Centre"]
    mark = cluster.audit.mark()

    api.apply(hosts_manifest(SHEET.replace("row", "Row Number")))
    frozen = wait_frozen(api, inventory, '"Row Number"')
    assert frozen["reason"] == "KeyRenamed"
    assert "Cost Centre" not in frozen["message"]
    operator.stop()
    operator.start()
    assert writes_since(cluster, operator, mark, "nodes") == []
    wait_frozen(api, inventory, '"Row Number"')

    operator.stop()
    api.apply(hosts_manifest("hostname,tier,Cost Centre\na,edge,7\nb,edge,7\nc,app,7\n"))
    operator.start()
    wait_label(api, "a", "row", None)
    wait_condition(api, inventory)


@pytest.mark.parametrize(("adopt", "left"), [(False, "r1"), (True, None)])
def test_a_label_that_was_there_first_goes_only_if_it_was_adopted(api, operator, adopt, left):
    add_nodes(api, "a", labels={"rack": "r1"})
    api.apply(hosts_manifest("hostname,rack,row\na,r1,1\n"))
    apply_ready(api, from_config_map(adopt=adopt))

    api.apply(hosts_manifest("hostname,row\na,2\n"))

    wait_label(api, "a", "row", "2")
    assert labels(api, "a").get("rack") == left
