"""Not knowing is not deleting, settled means silent, and one bad node delays no other."""

import pytest

from hack.cluster import chart, eventually
from hack.cluster.api import ref_of
from hack.cluster.kinds import GROUP, LOAD_BALANCER, NODE, Kind
from hack.cluster.objects import heartbeat, load_balancer, node_profile, set_labels

from helpers import (
    FULL_ANNOTATIONS,
    add_inventory,
    add_nodes,
    apply_ready,
    label_key,
    settled_mark,
    wait_condition,
    wait_equal,
    wait_event,
    wait_label,
    wait_members,
    writes_since,
)

EDGE = {"matchLabels": {"pool": "edge"}}


@pytest.fixture
def busy_cluster(api):
    """Every kind of claim, and one LoadBalancer in trouble. Returns a function that waits for them all."""
    add_nodes(api, "n1", "n2", "n3", "n4", labels={"pool": "edge"}, taints=["theirs:NoSchedule"])
    healthy = [
        add_inventory(api, "cmdb", {"n1": {"rack": "r1"}, "n2": {"rack": "r2"}}),
        api.apply(node_profile("racked", {"selector": {"matchLabels": {"rack": "r1"}}}, roles=["edge"])),
        api.apply(load_balancer("web/named", names=["n1", "n2"], taintEffect="NoSchedule")),
        api.apply(load_balancer("web/pool", selector=EDGE, replicas=2, taintEffect="NoExecute")),
    ]
    troubled = api.apply(load_balancer("web/troubled", names=["n3", "ghost"]))

    def wait():
        for source in healthy:
            wait_condition(api, source)
        wait_label(api, "n1", "node-role.kubernetes.io/edge", "")
        wait_condition(api, troubled, "Ready", "False", "NodesMissing")
        wait_event(api, "troubled", "NodesMissing")

    return wait


def test_a_restart_writes_nothing(cluster, busy_cluster, operator):
    busy_cluster()
    operator.settle()
    operator.stop()
    mark = cluster.audit.mark()

    operator.start()
    operator.settle()
    operator.stop()

    assert cluster.audit.writes(mark) == []


def test_heartbeats_and_unrelated_edits_cause_no_write_and_no_log_line(cluster, api, busy_cluster, operator):
    busy_cluster()
    mark, log = settled_mark(cluster, operator), operator.log()

    for name in ("n1", "n2", "n3", "n4"):
        heartbeat(api, name, "2030-01-01T00:00:00Z")
        set_labels(api, name, {"unrelated": "yes"})
    api.patch(LOAD_BALANCER, "web/named", {"metadata": {"annotations": {"note": "hello"}}})

    assert writes_since(cluster, operator, mark) == []
    assert operator.log() == log


def test_resyncs_and_renewed_watches_cause_no_write_and_no_log_line(cluster, busy_cluster, start_operator):
    operator = start_operator("--resync-period=1s", "--watch-timeout=2s")
    busy_cluster()
    mark, log = settled_mark(cluster, operator), operator.log()

    def relisted(resource):
        return [one.verb for one in cluster.audit.requests(mark, resource)].count("list") >= 2

    eventually(lambda: all(map(relisted, ("nodes", "loadbalancers", "nodeprofiles", "hostinventories"))))

    assert writes_since(cluster, operator, mark) == []
    assert operator.log() == log


@pytest.mark.parametrize("hidden", ["loadbalancers", "nodeprofiles", "hostinventories"])
def test_no_node_is_written_while_a_cache_is_incomplete(cluster, api, start_operator, hidden):
    role = next(one for one in chart.access() if (one["kind"], ref_of(one)) == ("ClusterRole", "lb-operator"))
    for rule in role["rules"]:
        rule["resources"] = [name if name != hidden else "nothing" for name in rule["resources"]]
    api.apply(role)
    wait_equal(lambda: operator_may_list(api, hidden), False)
    add_nodes(api, "n1", labels={label_key("web/gone"): "true"})
    mark = cluster.audit.mark()

    operator = start_operator(wait=False)

    eventually(lambda: len(cluster.audit.requests(mark, hidden)) >= 2, "a retry")
    wait_equal(lambda: operator.metrics().value("lb_operator_informer_objects", informer="nodes"), 1)
    assert operator.probe("/readyz") >= 500
    assert cluster.audit.writes(mark, "nodes") == []

    chart.install_access(api)
    wait_members(api, "web/gone")


def operator_may_list(api, resource):
    account = "system:serviceaccount:" + chart.OPERATOR_ACCOUNT.replace("/", ":")
    attributes = {"verb": "list", "group": GROUP, "resource": resource}
    review = {"spec": {"user": account, "resourceAttributes": attributes}}
    path = Kind("authorization.k8s.io/v1", "subjectaccessreviews").path()
    return api.request("POST", path, review)["status"]["allowed"]


def test_a_node_that_cannot_be_written_delays_no_other_even_with_one_worker(api, start_operator):
    add_nodes(api, "a-full", annotations=FULL_ANNOTATIONS)
    add_nodes(api, "n1", "n2")
    start_operator("--workers=1")

    source = api.apply(load_balancer("web/public", names=["a-full", "n1", "n2"]))

    assert "a-full" in wait_condition(api, source, "Ready", "False", "NodeWriteFailed")["message"]
    wait_members(api, "web/public", "n1", "n2")
    apply_ready(api, load_balancer("web/other", names=["n1"]))

    api.patch(NODE, "a-full", {"metadata": {"annotations": {"filler": None}}})
    wait_condition(api, source)
