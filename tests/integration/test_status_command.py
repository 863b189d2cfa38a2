"""What `status`, `explain`, `plan` and the pool make of the agents' reports, which are played by hand."""

import json

import pytest
from played_nodes import ORDERS, all_orders, play_agents, write_report

from hack.cluster import chart, eventually
from hack.cluster.kinds import CONFIG_MAP
from hack.cluster.objects import config_map, cordon, load_balancer, set_labels

from helpers import members, status, wait_condition, wait_equal, wait_members
from plan_helpers import NO_CHANGE, run_plan
from pool_helpers import POOL, add_candidates, pool

VALUES = ("--set=agent.enabled=true", "--set=agent.allowedRanges={198.51.100.0/24}")
VIP = "198.51.100.200"
EXCLUDE = "node.kubernetes.io/exclude-from-external-load-balancers"
PROVIDERS = {"floating": {"vips": [VIP]}}


@pytest.fixture
def operator(api, start_operator):
    chart.install_access(api, *VALUES)
    return start_operator(*chart.operator_flags(*VALUES))


@pytest.fixture
def group(api, operator):
    """The id of the group that a holds, with b as its backup."""
    add_candidates(api, "a", "b")
    balancer = api.apply(load_balancer(POOL, names=["a", "b"], providers=PROVIDERS))

    def at_rest():
        operator.settle()
        assert not play_agents(api)
        return {one["type"]: one["status"] for one in status(api, balancer)["conditions"]}[
            "BackupReady"
        ] == "True"

    eventually(at_rest)
    return all_orders(api)[0]["groups"][0]["id"]


def test_status_goes_by_the_reports_while_no_operator_runs(api, cli, operator, group):
    operator.stop()
    (row,) = json.loads(cli("status", "-o", "json").stdout)["addresses"]
    assert (row["address"], row["loadBalancer"], bool(row["since"])) == (VIP, POOL, True)
    assert sorted(row["holders"] + row["backups"]) == ["a", "b"]

    (old,), (new,) = row["holders"], row["backups"]
    session = {"neighbor": "tor", "state": "Active", "lastError": "Connection refused"}
    write_report(api, old, [{"id": group, "problem": "LinkDown", "detail": "eth0 is down"}])
    write_report(api, new, [{"id": group, "holds": True, "reason": "HolderSilent"}], sessions=[session])
    output = json.loads(cli("status", "-o", "json").stdout)
    (row,) = output["addresses"]
    assert (row["holders"], row["reason"], row["backups"]) == ([new], "HolderSilent", [])
    assert row["unable"] == [{"node": old, "reason": "eth0 is down"}]
    assert output["sessions"] == [{**session, "node": new, "bfd": "", "prefixes": 0}]
    assert json.loads(cli("explain", old, "-o", "json").stdout)["addresses"] == [row]
    assert all(text in cli("status").stdout for text in (VIP, "eth0 is down", "Connection refused"))


def test_a_named_member_that_is_cordoned_or_excluded_gives_the_address_away(api, operator, group):
    def peers():
        operator.settle()
        return [one["state"] for one in all_orders(api)[0]["groups"][0]["peers"]]

    cordon(api, "a")
    set_labels(api, "b", {EXCLUDE: "false"})
    wait_equal(peers, ["Leaving", "Serving"])
    cordon(api, "a", False)
    set_labels(api, "b", {EXCLUDE: ""})
    wait_equal(peers, ["Serving", "Leaving"])
    assert members(api, POOL) == {"a", "b"}


def test_drain_waits_for_the_last_connection_and_finds_the_operators_namespace(api, cli, operator, group):
    # The agent of a has not said that it has finished.
    cli("drain", "a", "--timeout=0s")
    wait_members(api, POOL, "b")
    waiting = cli("drain", "a", "--timeout=0s", "--namespace=web")
    assert (waiting.returncode, "it holds" in waiting.stderr or "connections" in waiting.stderr) == (1, True)

    def drained():
        play_agents(api)
        return cli("drain", "a", "--timeout=0s").returncode == 0

    eventually(drained)

    elsewhere = {"floating": {"vips": ["198.51.100.201"], "announce": "None"}}
    wait_condition(api, api.apply(load_balancer("web/elsewhere", providers=elsewhere)))
    rows = json.loads(cli("status", "-o", "json", "--namespace=web").stdout)["addresses"]
    assert [(one["address"], one["holders"]) for one in rows] == [(VIP, ["b"]), ("198.51.100.201", [])]

    (orders,) = api.items(CONFIG_MAP, chart.OPERATOR_NAMESPACE, labelSelector=ORDERS)
    api.create(
        {
            **config_map("web/copy", orders["data"]),
            "metadata": {"namespace": "web", "name": "copy", "labels": {ORDERS: "true"}},
        }
    )
    assert "pass the operator's with --namespace" in cli("status", "--namespace=default").stderr


def test_an_address_that_the_agents_refuse_is_no_drift(api, cli, group):
    fault = {"address": VIP, "problem": "InUse", "detail": "another host answers for it"}
    write_report(api, "a", [{"id": group, "holds": True, "fit": True, "faults": [fault]}])
    write_report(api, "b", [{"id": group, "fit": True}])
    wait_condition(api, pool(), "ProvidersReady", "False", "AddressInUse")
    assert VIP not in status(api, pool()).get("accessIPs", [])
    assert run_plan(cli) == run_plan(cli, *chart.operator_flags(*VALUES)) == (0, NO_CHANGE)


def test_a_pool_passes_over_nodes_that_get_no_agent_and_replaces_one_that_cannot_hold(api, operator):
    add_candidates(api, "a", "b", "c", "d")
    set_labels(api, "a", {"kubernetes.io/arch": "arm64"})
    set_labels(api, "b", {"kubernetes.io/os": "windows"})
    api.apply(pool(replicas=1, providers=PROVIDERS, failoverAfter="1s"))
    wait_members(api, POOL, "c")
    write_report(api, "c", [], subnets=["198.51.100.0/28"])
    wait_members(api, POOL, "d")
    wait_equal(lambda: operator.metrics().value("lb_operator_failovers_total", reason="CannotHold"), 1)
