"""`lb-operator mark-node` marks one node once, with no CRD and no running operator."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import GROUP
from hack.cluster.objects import HOSTNAME, edit_taints, node, set_labels

from helpers import add_nodes, labels, ledger, taints, writes_since

ROLE = "node-role.kubernetes.io/control-plane"
MARK = ("mark-node", "n1", "--role", "control-plane", "--taint", f"{ROLE}:NoSchedule")


def add_node_without_hostname(api):
    unnamed = node("n1")
    unnamed["metadata"]["labels"] = {}
    api.create(unnamed)


def test_it_adds_the_role_and_taints_with_no_ledger_and_reads_only_nodes(cluster, api, cli):
    add_nodes(api, "n1", taints=["theirs:NoExecute"])
    mark = cluster.audit.mark()

    result = cli(*MARK, "--taint", "a=b:NoExecute")

    assert result.returncode == 0, result.stderr
    assert labels(api, "n1") == {HOSTNAME: "n1", ROLE: ""}
    assert taints(api, "n1") == ["a=b:NoExecute", f"{ROLE}:NoSchedule", "theirs:NoExecute"]
    assert ledger(api, "n1") is None
    assert {request.resource for request in cluster.audit.requests(mark)} == {"nodes"}


def test_a_second_run_writes_nothing_and_the_operator_leaves_the_marks(cluster, api, cli, operator):
    add_nodes(api, "n1")
    assert cli(*MARK).returncode == 0
    mark = cluster.audit.mark()

    assert cli(*MARK).returncode == 0

    assert writes_since(cluster, operator, mark) == []
    assert labels(api, "n1")[ROLE] == ""


def test_a_taint_with_another_value_is_replaced(api, cli):
    add_nodes(api, "n1", taints=[f"{ROLE}=old:NoSchedule"])

    assert cli(*MARK).returncode == 0

    assert taints(api, "n1") == [f"{ROLE}:NoSchedule"]


def test_it_waits_for_registration_and_then_for_the_hostname_label(cluster, api, cli):
    mark = cluster.audit.mark()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(cli, *MARK, "--timeout", "40s")
        eventually(lambda: cluster.audit.requests(mark, "nodes"))

        add_node_without_hostname(api)
        set_labels(api, "n1", {HOSTNAME: "n1"})

        assert running.result().returncode == 0
    assert labels(api, "n1")[ROLE] == ""


@pytest.mark.parametrize(
    ("prepare", "awaited"), [(lambda api: None, "regist"), (add_node_without_hostname, HOSTNAME)]
)
def test_on_timeout_it_says_what_it_waited_for(cluster, api, cli, prepare, awaited):
    prepare(api)
    mark = cluster.audit.mark()

    result = cli(*MARK, "--timeout", "1s")

    assert result.returncode > 0
    assert "n1" in result.stderr.splitlines()[-1]
    assert awaited in result.stderr.splitlines()[-1]
    assert cluster.audit.writes(mark) == []


def test_it_loses_no_taint_that_another_client_adds_meanwhile(api, cli):
    add_nodes(api, "n1")
    theirs = []

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(cli, *MARK)
        while not running.done() and len(theirs) < 200:
            theirs.append(f"t{len(theirs)}:NoSchedule")
            edit_taints(api, "n1", add=theirs[-1:])

    assert running.result().returncode == 0, running.result().stderr
    assert taints(api, "n1") == sorted([f"{ROLE}:NoSchedule", *theirs])


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["n1"], "--role"),
        (["n1", "--role", "not a role"], "not a role"),
        (["n1", "--role", "edge", "--taint", "key=value"], "key=value"),
        (["n1", "--role", "edge", "--taint", "key:Sometimes"], "Sometimes"),
        (["n1", "--role", "edge", "--taint", f"{GROUP}/dedicated:NoSchedule"], GROUP),
        (["n1", "--role", "edge", "--timeout", "soon"], "--timeout"),
    ],
    ids=str,
)
def test_bad_arguments_are_named_and_nothing_is_written(cluster, api, cli, args, named):
    add_nodes(api, "n1")
    mark = cluster.audit.mark()

    result = cli("mark-node", *args)

    assert result.returncode > 0
    assert named in result.stderr
    assert cluster.audit.writes(mark) == []
