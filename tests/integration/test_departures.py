"""Nodes that are no longer asked for, or are drained, make before they break. The pods are played by hand."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import DAEMON_SET, INGRESS_CLASS, POD
from hack.cluster.objects import load_balancer, node_ip, set_labels

from helpers import (
    add_nodes,
    labels,
    members,
    status,
    wait_condition,
    wait_equal,
    wait_members,
    write_manifests,
)
from plan_helpers import run_plan
from pool_helpers import EDGE, POOL, add_candidates, pool
from proxy_helpers import add_pod, set_pod_state

PROXY = {"type": "traefik"}
DRAIN = "node.loadbalance.caicloud.io/drain"


def named(*names, proxy=PROXY):
    return load_balancer(POOL, names=names, proxy=proxy)


def start_pod(api, node, **metadata):
    owner = eventually(lambda: api.find(DAEMON_SET, "web/pool-proxy"))
    pod_labels = owner["spec"]["template"]["metadata"]["labels"]
    set_pod_state(api, add_pod(api, f"proxy-{node}", pod_labels, owner, node, **metadata))


def wait_states(api, **expected):
    def states():
        return {one["name"]: one["state"] for one in status(api, pool())["nodeStatuses"]["nodes"]}

    wait_equal(states, expected)


def serve(api, balancer, *names):
    add_candidates(api, *names)
    api.apply(balancer)
    wait_members(api, POOL, *names)
    for name in names:
        start_pod(api, name)
    wait_states(api, **dict.fromkeys(names, "Serving"))


@pytest.mark.parametrize("choice", ["names", "selector", "pool"])
def test_a_node_that_is_no_longer_asked_for_serves_until_its_successor_does(api, operator, choice):
    first = {"names": named("old"), "selector": pool(proxy=PROXY), "pool": pool(replicas=1, proxy=PROXY)}
    serve(api, first[choice], "old")

    # The successor is not there yet, as when a label is moved in two steps.
    if choice == "names":
        api.apply(named("new"))
    else:
        set_labels(api, "old", dict.fromkeys(EDGE))
    wait_states(api, old="Leaving")
    add_candidates(api, "new")
    wait_states(api, old="Leaving", new="Joining")
    operator.settle()
    waiting = status(api, pool())["nodeStatuses"]["handovers"]
    operator.restart()
    wait_states(api, old="Leaving", new="Joining")
    operator.settle()
    assert members(api, POOL) == {"old", "new"}
    assert status(api, pool())["accessIPs"] == [node_ip("old")]
    if choice != "pool":
        assert status(api, pool())["nodeStatuses"]["handovers"] == waiting

    start_pod(api, "new")
    wait_members(api, POOL, "new")
    assert status(api, pool())["accessIPs"] == [node_ip("new")]


def test_with_nothing_to_wait_for_a_node_leaves_at_once(api, operator):
    serve(api, named("a", "b"), "a", "b")
    api.apply(named("b"))
    wait_members(api, POOL, "b")
    api.apply(named("absent", proxy=None))
    wait_members(api, POOL)


def test_plan_shows_a_node_that_would_leave_with_no_successor(api, cli, operator, tmp_path):
    serve(api, named("a"), "a")
    code, output = run_plan(cli, "-f", write_manifests(tmp_path / "typo.yaml", named("typo")))
    assert (code, output["leaving"]) == (1, [{"loadBalancer": POOL, "node": "a"}])


def test_drain_waits_for_the_proxy_keeps_the_last_node_and_can_be_undone(api, cli, operator):
    serve(api, named("a", "b"), "a", "b")
    with ThreadPoolExecutor() as threads:
        draining = threads.submit(cli, "drain", "a")
        wait_members(api, POOL, "b")
        wait_condition(api, pool(), "NodesReady")
        waiting = cli("drain", "a", "--timeout=0s")
        assert (waiting.returncode, "web/proxy-a has not stopped" in waiting.stderr) == (1, True)
        assert not draining.done()
        api.delete(POD, "web/proxy-a", gracePeriodSeconds=0)
        assert draining.result().stdout.endswith("node a: drained\n")

    last = cli("drain", "b", "--timeout=1s")
    assert (last.returncode, "member of web.pool" in last.stderr) == (1, True)
    wait_states(api, b="Leaving")
    assert (
        "no other node serves" in json.loads(cli("explain", "b", "-o", "json").stdout)["pools"][0]["reason"]
    )

    assert cli("drain", "--undo", "a").returncode == 0
    assert DRAIN not in labels(api, "a")
    wait_states(api, a="Joining", b="Leaving")
    start_pod(api, "a")
    wait_members(api, POOL, "a")
    set_labels(api, "b", {DRAIN: "false"})
    wait_members(api, POOL, "a", "b")


def test_a_drained_member_of_a_pool_hands_over_to_a_spare(api, cli, operator):
    serve(api, pool(replicas=1, proxy=PROXY), "old")
    add_candidates(api, "new")
    set_labels(api, "old", {DRAIN: "true"})
    wait_states(api, old="Leaving", new="Joining")
    start_pod(api, "new")
    wait_members(api, POOL, "new")


def test_drain_names_a_node_that_does_not_exist_and_a_dry_run_writes_nothing(api, cli):
    missing = cli("drain", "absent")
    assert (missing.returncode, "node absent not found" in missing.stderr) == (1, True)
    add_nodes(api, "a")
    assert cli("drain", "a", "--dry-run").returncode == 0
    assert DRAIN not in labels(api, "a")


@pytest.mark.parametrize(
    "successor",
    [{"type": "custom", "template": {"spec": {"containers": [{"name": "p", "image": "p"}]}}}, None],
)
def test_the_ingress_class_outlasts_traefiks_last_pod(api, operator, successor):
    serve(api, named("a"), "a")
    api.delete(POD, "web/proxy-a")
    changed = api.apply(named("a", proxy=successor))
    wait_equal(lambda: status(api, changed)["observedGeneration"], changed["metadata"]["generation"])
    operator.settle()
    assert api.find(INGRESS_CLASS, "web.pool")
    api.delete(POD, "web/proxy-a", gracePeriodSeconds=0)
    wait_equal(lambda: api.find(INGRESS_CLASS, "web.pool"), None)
