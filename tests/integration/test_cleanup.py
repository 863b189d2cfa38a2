"""`lb-operator cleanup` removes what the ledgers record, and the reserved keys."""

import pytest

from hack.cluster.kinds import NODE
from hack.cluster.objects import HOSTNAME, LEDGER, load_balancer, node_profile

from helpers import (
    add_inventory,
    add_nodes,
    apply_ready,
    dedicated,
    label_key,
    labels,
    ledger,
    members,
    taints,
    wait_condition,
)

THEIRS = "theirs:NoSchedule"


@pytest.fixture
def marked(api, operator):
    """n1 has marks from all three kinds, "legacy" has ours with no ledger, and "plain" has none."""
    add_nodes(api, "n1", "plain", labels={"first": "theirs"}, taints=[THEIRS])
    wait_condition(api, add_inventory(api, "cmdb", {"n1": {"rack": "r1"}}))
    apply_ready(
        api,
        node_profile("edge", {"names": ["n1"]}, labels={"first": "theirs", "a": "1"}, taints=["t:NoExecute"]),
    )
    apply_ready(api, load_balancer("web/public", names=["n1"], taintEffect="NoSchedule"))
    operator.stop()
    add_nodes(
        api,
        "legacy",
        labels={"first": "theirs", label_key("web/old"): "true"},
        taints=[THEIRS, dedicated("web/old")],
    )


def test_it_removes_all_that_is_ours_and_nothing_else(cluster, api, cli, marked):
    mark = cluster.audit.mark()

    result = cli("cleanup")

    assert result.returncode == 0, result.stderr
    for name in ("n1", "legacy", "plain"):
        assert labels(api, name) == {HOSTNAME: name, "first": "theirs"}
        assert taints(api, name) == [THEIRS]
        assert ledger(api, name) is None
    assert cli("cleanup").returncode == 0
    assert sorted(write.name for write in cluster.audit.writes(mark)) == ["legacy", "n1"]
    assert {request.resource for request in cluster.audit.requests(mark)} == {"nodes"}


def test_dry_run_lists_the_removals_and_writes_nothing(cluster, cli, marked):
    mark = cluster.audit.mark()

    result = cli("cleanup", "--dry-run")

    assert result.returncode == 0, result.stderr
    for text in ("n1", "rack", "t:NoExecute", "legacy", label_key("web/old")):
        assert text in result.stdout + result.stderr
    assert cluster.audit.writes(mark) == []


def test_an_unreadable_ledger_is_reported_and_the_other_nodes_are_cleaned(api, cli):
    add_nodes(api, "a-broken", labels={"tier": "edge"}, annotations={LEDGER: "{not json"})
    add_nodes(api, "n1", labels={label_key("web/old"): "true"})

    result = cli("cleanup")

    assert result.returncode > 0
    assert "a-broken" in result.stderr
    assert labels(api, "a-broken")["tier"] == "edge"
    assert api.get(NODE, "a-broken")["metadata"]["annotations"][LEDGER] == "{not json"
    assert members(api, "web/old") == set()
