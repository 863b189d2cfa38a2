"""lb-operator pods."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import DAEMON_SET, DEPLOYMENT
from hack.cluster.objects import load_balancer

from helpers import add_nodes, wait_members
from proxy_helpers import (
    OUR_LABELS,
    REF,
    WORKLOAD,
    add_pod,
    run_on_edge,
    run_proxy,
    set_pod_state,
    traefik,
    workload,
)


def table(result):
    return [line.split() for line in result.stdout.splitlines()]


def test_pods_are_listed_by_node_and_the_timeout_names_those_not_ready(api, operator, cli):
    add_nodes(api, "edge-1", "edge-2", "edge-3")
    run_proxy(api, traefik(nodes={"names": ["edge-1", "edge-2", "edge-3"]}))
    wait_members(api, REF, "edge-1", "edge-2", "edge-3")
    daemon_set = api.get(DAEMON_SET, WORKLOAD)
    set_pod_state(api, add_pod(api, "serving", OUR_LABELS, daemon_set))
    set_pod_state(api, add_pod(api, "crashing", OUR_LABELS, daemon_set, node="edge-3"), "CrashLoopBackOff", 4)
    add_pod(api, "stray", OUR_LABELS)

    result = cli("pods", REF)
    assert result.returncode == 0, result.stderr
    assert table(result) == [
        ["NODE", "POD", "READY", "CONTAINERS", "STATUS", "RESTARTS"],
        ["edge-1", "serving", "true", "1/1", "Running", "0"],
        ["edge-2", "<none>", "false", "-", "Missing", "-"],
        ["edge-3", "crashing", "false", "0/1", "CrashLoopBackOff", "4"],
    ]
    result = cli("pods", REF, "--wait", "--timeout=200ms")
    assert result.returncode != 0
    assert "crashing on edge-3 (CrashLoopBackOff), no pod on edge-2" in result.stderr
    assert "serving" not in result.stderr


def test_wait_returns_once_a_deployments_pods_are_ready(cluster, api, operator, cli):
    run_proxy(api, traefik(nodes={"replicas": 1}))
    labels = OUR_LABELS | {"pod-template-hash": "abc"}
    replica_set = api.create(
        workload("ReplicaSet", "public-proxy-abc", labels, api.get(DEPLOYMENT, WORKLOAD))
    )
    pod = add_pod(api, "only", labels, replica_set)
    mark = cluster.audit.mark()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(cli, "pods", REF, "--wait", "--timeout=30s")
        eventually(
            lambda: any(
                one.verb == "watch" and one.user == "admin" for one in cluster.audit.requests(mark, "pods")
            )
        )
        assert not waiting.done()
        set_pod_state(api, pod)
    assert waiting.result().returncode == 0, waiting.result().stderr
    assert table(waiting.result())[1][:3] == ["edge-1", "only", "true"]


def test_wait_does_not_pass_on_pods_from_before_an_edit(api, operator, cli):
    set_pod_state(api, add_pod(api, "old", OUR_LABELS, run_on_edge(api)))
    assert cli("pods", REF, "--wait").returncode == 0
    operator.stop()
    api.apply(traefik(image="newer"))
    result = cli("pods", REF, "--wait", "--timeout=200ms")
    assert result.returncode != 0
    assert "has not acted on the latest spec" in result.stderr


@pytest.mark.parametrize(
    ("argument", "message"),
    [("web/absent", "web/absent not found"), (REF, "runs no proxy"), ("web/a,b=c", "is not NAMESPACE/NAME")],
)
def test_a_wrong_load_balancer_is_one_clear_line(api, cli, argument, message):
    api.apply(load_balancer(REF, names=["edge-1"]))
    result = cli("pods", argument, "--wait")
    assert (result.returncode != 0, result.stdout, result.stderr.count("\n")) == (True, "", 1)
    assert message in result.stderr
