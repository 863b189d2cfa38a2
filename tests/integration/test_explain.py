"""`lb-operator explain` says who owns each mark, and why a node is or is not in each pool."""

import json

import pytest

from hack.cluster.objects import DEDICATED, HOSTNAME, cordon, load_balancer, node_profile

from helpers import add_inventory, add_nodes, apply_ready, label_key, wait_condition
from pool_helpers import POOL, add_candidates, pool


@pytest.fixture
def explain(cli):
    def run(name):
        result = cli("explain", name, "-o", "json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def test_it_names_the_owner_of_each_label_and_taint(cluster, api, operator, cli, explain):
    add_nodes(api, "n1", taints=["theirs=1:NoSchedule"])
    wait_condition(api, add_inventory(api, "cmdb", {"n1": {"rack": "r1"}}))
    apply_ready(
        api, node_profile("edge", {"names": ["n1"]}, labels={"tier": "edge"}, taints=["t=1:NoExecute"])
    )
    apply_ready(api, load_balancer("web/public", names=["n1"], taintEffect="NoSchedule"))
    operator.stop()
    mark = cluster.audit.mark()

    output = explain("n1")

    assert output["node"] == "n1"
    assert {one["key"]: (one["value"], one["owner"]) for one in output["labels"]} == {
        HOSTNAME: ("n1", None),
        "rack": ("r1", "HostInventory/cmdb"),
        "tier": ("edge", "NodeProfile/edge"),
        label_key("web/public"): ("true", "LoadBalancer/web/public"),
    }
    assert {one["key"]: (one["value"], one["effect"], one["owner"]) for one in output["taints"]} == {
        "theirs": ("1", "NoSchedule", None),
        "t": ("1", "NoExecute", "NodeProfile/edge"),
        DEDICATED: ("web.public", "NoSchedule", "LoadBalancer/web/public"),
    }
    table = cli("explain", "n1").stdout.splitlines()
    assert any("tier" in row and "NodeProfile" in row for row in table)
    assert cluster.audit.writes(mark) == []


def test_it_says_why_a_node_is_or_is_not_in_a_pool(api, operator, explain):
    add_candidates(api, "member")
    apply_ready(api, pool(replicas=1))
    add_candidates(api, "spare", "cordoned")
    add_candidates(api, "down", ready=False)
    add_nodes(api, "other")
    cordon(api, "cordoned")

    verdicts = {name: explain(name)["pools"] for name in ("member", "spare", "cordoned", "down", "other")}

    assert {one["loadBalancer"] for (one,) in verdicts.values()} == {POOL}
    assert [name for name, (one,) in verdicts.items() if one["member"]] == ["member"]
    reasons = {name: one["reason"].lower() for name, (one,) in verdicts.items()}
    assert len(set(reasons.values())) == len(reasons)
    assert "cordoned" in reasons["cordoned"]
    assert "ready" in reasons["down"]
    assert "selector" in reasons["other"]


def test_an_unknown_node_is_an_error_that_names_it(cli):
    result = cli("explain", "ghost")

    assert result.returncode > 0
    assert "ghost" in result.stderr
    assert result.stdout == ""
