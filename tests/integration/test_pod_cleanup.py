"""Which pods the sweep deletes, and which it keeps. No garbage collector runs unless a test starts it."""

import time

import pytest

from hack.cluster import eventually
from hack.cluster.api import ref_of
from hack.cluster.kinds import DAEMON_SET, GROUP, LOAD_BALANCER, POD

from admission_helpers import Refusal
from helpers import add_nodes, wait_equal, wait_event
from proxy_helpers import (
    DAEMON_MARKS,
    OUR_LABELS,
    REF,
    WORKLOAD,
    add_pod,
    live_names,
    run_on_edge,
    traefik,
    wait_pods_on,
    withdraw,
    workload,
)

QUICK = ("--pod-cleanup-grace=200ms", "--pod-cleanup-interval=300ms")
# So that only events, the start and the grace's end can cause a sweep.
ON_EVENTS = ("--pod-cleanup-grace=200ms", "--pod-cleanup-interval=1h")
OURS = OUR_LABELS | DAEMON_MARKS
THEIRS = {"app": "theirs"} | DAEMON_MARKS


def gone_daemon_set(name="gone"):
    return {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name, "uid": "no-such-uid"}}


def cleaned(operator):
    series = operator.metrics().series("lb_operator_pods_cleaned_total")
    return {one.labels["reason"]: one.value for one in series if one.value}


def wait_sweeps(operator, count=4):
    def sweeps():
        return operator.metrics().value("controller_runtime_reconcile_total", controller="pod-cleanup")

    target = eventually(sweeps) + count
    eventually(lambda: sweeps() >= target)


def protect(api, pod):
    """Has admission refuse to delete the pod, except for the fixture's reset."""
    name = pod["metadata"]["name"]
    allowed = f"request.name != '{name}' || (request.userInfo.username == 'admin' && !request.dryRun)"
    Refusal(api, "DELETE", POD, lambda: api.delete(POD, ref_of(pod), dryRun=["All"]), allowed)


def fail(api, pod, reason):
    api.patch(POD, ref_of(pod), {"status": {"phase": "Failed", "reason": reason}}, "status")


def test_each_kind_of_dangling_pod_of_ours_goes_with_event_log_line_and_metric(cluster, api, start_operator):
    operator = start_operator(*ON_EVENTS)
    daemon_set = run_on_edge(api)
    add_nodes(api, "worker-1")
    mark = cluster.audit.mark()
    add_pod(api, "healthy", OURS, daemon_set)
    earlier = add_pod(api, "of-earlier-daemon-set", OURS, gone_daemon_set("public-proxy"))
    add_pod(api, "orphan", OURS)
    add_pod(api, "off-pool", OURS, daemon_set, node="worker-1", pinned=True)
    fail(api, add_pod(api, "misplaced", OURS, daemon_set), "NodeAffinity")

    reasons = {
        "of-earlier-daemon-set": "DaemonSetGone",
        "orphan": "Orphaned",
        "off-pool": "LeftPool",
        "misplaced": "NodeAffinity",
    }
    for name, reason in reasons.items():
        wait_event(api, name, reason)
        assert f"web/{name}" in operator.log()
    assert live_names(api) == {"healthy"}
    assert cleaned(operator) == dict.fromkeys(reasons.values(), 1)

    (delete,) = (one for one in cluster.audit.writes(mark, "pods") if one.ref == ref_of(earlier))
    assert delete.body["preconditions"] == {
        key: earlier["metadata"][key] for key in ("uid", "resourceVersion")
    }
    assert api.get(POD, ref_of(earlier))["metadata"]["deletionGracePeriodSeconds"] == 30


def test_pods_that_only_look_dangling_are_kept(cluster, api, start_operator):
    operator = start_operator(*QUICK)
    daemon_set = run_on_edge(api)
    add_nodes(api, "worker-1")
    unlabelled = workload("DaemonSet", "unlabelled", OUR_LABELS)
    del unlabelled["metadata"]["labels"]
    stranger = api.create(workload("ReplicaSet", "stranger", OUR_LABELS))
    operator.stop()

    add_pod(api, "labels-alone", OUR_LABELS, node="worker-1", pinned=True)
    add_pod(api, "of-unlabelled-daemon-set", OURS, api.create(unlabelled), node="worker-1")
    add_pod(api, "chain-leads-elsewhere", OUR_LABELS, stranger, node="worker-1", pinned=True)
    add_pod(api, "mirror", OURS, annotations={"kubernetes.io/config.mirror": "x"})
    add_pod(api, "theirs", THEIRS, gone_daemon_set())
    fail(api, add_pod(api, "evicted", OURS, daemon_set), "Evicted")
    api.delete(POD, ref_of(add_pod(api, "terminating", OURS, gone_daemon_set())))
    add_pod(api, "witness", OURS)

    mark = cluster.audit.mark()
    operator.start()
    wait_event(api, "witness", "Orphaned")
    wait_sweeps(operator)
    assert [one.name for one in cluster.audit.writes(mark, "pods")] == ["witness"]


def test_a_go_controllers_pod_goes_only_from_a_node_that_left_the_pool(api, start_operator):
    start_operator(*ON_EVENTS)
    add_nodes(api, "edge-1", "edge-2")
    source = api.apply(traefik(nodes={"names": ["edge-1", "edge-2"]}, type="nginx"))
    labels = OUR_LABELS | {f"{GROUP}/proxy": "nginx"}
    deployment = api.create(workload("Deployment", "public-proxy-nginx-x7k2p", labels, owner=source))
    replica_set = api.create(workload("ReplicaSet", "public-proxy-nginx-x7k2p-abc", labels, owner=deployment))
    wait_equal(lambda: len(api.get(LOAD_BALANCER, REF)["status"]["nodeIPs"]), 2)
    for node in ("edge-1", "edge-2"):
        add_pod(api, f"on-{node}", labels, replica_set, node=node, pinned=True)

    api.apply(traefik(type="nginx"))
    wait_event(api, "on-edge-2", "LeftPool")
    assert live_names(api) == {"on-edge-1"}


def test_orphaned_pods_stay_if_adopted_again_and_go_if_not(cluster, api, start_operator):
    operator = start_operator("--pod-cleanup-grace=3s")
    cluster.start_controller_manager("daemonset", "garbagecollector")
    run_on_edge(api)
    (pod,) = wait_pods_on(api, "edge-1")

    def owners():
        return [one["uid"] for one in api.get(POD, ref_of(pod))["metadata"].get("ownerReferences", [])]

    (first,) = owners()
    api.delete(DAEMON_SET, WORKLOAD, propagationPolicy="Orphan")
    eventually(lambda: owners() not in ([], [first]))

    cluster.stop_controller_manager()
    began = time.monotonic()
    api.patch(POD, ref_of(pod), {"metadata": {"ownerReferences": None}})
    wait_equal(lambda: cleaned(operator), {"Orphaned": 1})
    assert time.monotonic() - began >= 3
    assert live_names(api) == set()


def test_the_pods_of_a_load_balancer_deleted_while_the_operator_was_down_go(api, start_operator):
    operator = start_operator(*ON_EVENTS)
    add_pod(api, "left-behind", OURS, run_on_edge(api))
    operator.stop()
    api.delete(LOAD_BALANCER, REF)
    operator.start()
    wait_event(api, "left-behind", "DaemonSetGone")
    assert live_names(api) == set()


def test_a_refused_read_or_delete_keeps_that_pod_and_the_sweep_goes_on(api, start_operator):
    withdraw(api, "daemonsets", "get")
    add_pod(api, "a-unconfirmed", OURS, gone_daemon_set())
    protect(api, add_pod(api, "a-protected", OURS))
    add_pod(api, "b-orphan", OURS)
    operator = start_operator(*QUICK)
    wait_event(api, "b-orphan", "Orphaned")
    wait_sweeps(operator)
    assert live_names(api) == {"a-unconfirmed", "a-protected"}
    assert "web/a-protected" in operator.log()
    assert "web/a-unconfirmed" in operator.log()


def test_cluster_mode_deletes_others_pods_only_if_their_daemon_set_is_gone_or_they_are_named(
    cluster, api, start_operator
):
    alive = api.create(workload("DaemonSet", "alive", {"app": "theirs"}))
    add_pod(api, "owned", THEIRS, alive)
    add_pod(api, "plain", {"app": "old"})
    add_pod(api, "kept-orphan", THEIRS)
    add_pod(api, "named-orphan", THEIRS | {"app": "old"})
    add_pod(api, "of-earlier-daemon-set", THEIRS, gone_daemon_set("alive"))
    mark = cluster.audit.mark()
    operator = start_operator(*QUICK, "--pod-cleanup=cluster", "--pod-cleanup-orphans=app=old")
    wait_equal(lambda: live_names(api), {"owned", "plain", "kept-orphan"})
    assert operator.metrics().value("lb_operator_orphaned_pods") == 1
    assert operator.log().count("web/kept-orphan") == 1

    api.delete(DAEMON_SET, "web/alive")
    wait_equal(lambda: live_names(api), {"plain", "kept-orphan"})
    reads = cluster.audit.requests(mark, "pods")
    assert all("labelSelector" in one.uri for one in reads if one.verb == "watch")
    assert all("limit=" in one.uri for one in reads if one.verb == "list")
    assert operator.metrics().value("lb_operator_informer_objects", informer="pods") == 0


def test_deletes_are_capped(api, start_operator):
    for number in range(53):
        add_pod(api, f"orphan-{number}", OURS)
    operator = start_operator(*ON_EVENTS)
    wait_equal(lambda: cleaned(operator), {"Orphaned": 50})
    operator.settle()
    assert len(live_names(api)) == 3


@pytest.mark.parametrize("flag", ["--dry-run", "--allowed-namespaces=other", "--pod-cleanup=off"])
def test_nothing_is_deleted_under(api, start_operator, flag):
    api.apply(traefik())
    add_pod(api, "orphan", OURS)
    operator = start_operator("--pod-cleanup-grace=0s", "--pod-cleanup-interval=100ms", flag)
    if flag != "--pod-cleanup=off":
        wait_sweeps(operator)
    operator.settle()
    assert live_names(api) == {"orphan"}
    assert cleaned(operator) == {}
