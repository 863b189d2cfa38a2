"""The desired set: what is created, repaired, adopted and pruned."""

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import CONFIG_MAP, DAEMON_SET, DEPLOYMENT, INGRESS_CLASS, LOAD_BALANCER, SERVICE
from hack.cluster.objects import config_map, load_balancer

from helpers import add_nodes, wait_equal, wait_event
from proxy_helpers import (
    KINDS,
    OUR_LABELS,
    REF,
    WORKLOAD,
    controller_ref,
    made_kinds,
    pod_spec,
    proxy_ready,
    run_on_edge,
    run_proxy,
    traefik,
    workload,
)

SCALED = {"replicas": 2}
CONTAINER = "/spec/template/spec/containers/0"


def about_objects(requests):
    plurals = {kind.plural for kind in KINDS}
    return [
        one
        for one in requests
        if one.resource in plurals
        and one.verb not in ("list", "watch")
        and not one.name.endswith(("-canary", "-routes"))
    ]


def json_patch(api, kind, ref, op, path, value=None):
    operations = [{"op": op, "path": path, "value": value}]
    return api.request("PATCH", kind.path(ref), operations, "application/json-patch+json")


def test_objects_are_applied_once_in_order_and_pruned_in_reverse(cluster, api, operator):
    mark = cluster.audit.mark()
    run_proxy(api, traefik(nodes=SCALED))
    operator.settle()
    order = ["configmaps", "ingressclasses", "services", "deployments"]
    writes = about_objects(cluster.audit.writes(mark))
    assert [(one.resource, one.code) for one in writes] == [(plural, 201) for plural in order]
    assert all(one.verb == "patch" and "force=true" in one.uri for one in writes)

    uid = api.get(DEPLOYMENT, WORKLOAD)["metadata"]["uid"]
    mark = cluster.audit.mark()
    api.apply(load_balancer(REF, **SCALED))
    wait_equal(lambda: made_kinds(api), set())
    operator.settle()
    deletes = [one for one in about_objects(cluster.audit.writes(mark)) if one.code == 200]
    assert [one.resource for one in deletes] == order[::-1]
    assert deletes[0].body["preconditions"]["uid"] == uid
    assert {one.body["propagationPolicy"] for one in deletes} == {"Background"}


def test_an_unchanged_set_sends_no_request_despite_defaults_and_a_restart(cluster, api, operator):
    sidecar = {
        "name": "sidecar",
        "image": "example",
        "env": [
            {"name": "EMPTY", "value": ""},
            {"name": "N", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
        ],
        "ports": [{"containerPort": 9000}],
        "resources": {},
        "volumeMounts": [],
        "tty": False,
    }
    proxy = {
        "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}},
        "config": {"log.level": "INFO", "a.b[0].c": "é/<>"},
        "template": {"metadata": {"finalizers": ["example.com/a"]}, "spec": {"containers": [sidecar]}},
    }
    daemon_set = run_on_edge(api, **proxy)
    assert pod_spec(daemon_set)["containers"][0]["resources"] == {"limits": {"cpu": "500m", "memory": "1Gi"}}
    run_proxy(api, traefik("web/scaled", SCALED, **proxy))
    operator.settle()

    mark = cluster.audit.mark()
    api.patch(DAEMON_SET, WORKLOAD, {"status": {"numberReady": 1}}, "status")
    operator.restart()
    eventually(
        lambda: operator.metrics().value("controller_runtime_reconcile_total", controller="loadbalancer") >= 2
    )
    operator.settle()
    assert [
        one for one in cluster.audit.requests(mark) if one.verb not in ("list", "watch") and one.resource
    ] == []


def test_hand_edits_of_our_fields_are_repaired_and_added_fields_stay(api, operator):
    before = run_on_edge(api, config={"log.level": "INFO"})
    json_patch(api, DAEMON_SET, WORKLOAD, "add", f"{CONTAINER}/env", [{"name": "THEIRS", "value": "1"}])
    expected = api.patch(DAEMON_SET, WORKLOAD, {"metadata": {"labels": {"team": "edge"}}})

    def content():
        found = api.get(DAEMON_SET, WORKLOAD)
        ours = {key: value for key, value in found["metadata"]["annotations"].items() if "caicloud" in key}
        return (
            found["spec"],
            ours,
            [found["metadata"].get(key) for key in ("labels", "ownerReferences", "uid")],
        )

    wanted = content()
    assert expected["spec"] != before["spec"]
    for edit in [
        ("replace", f"{CONTAINER}/image", "other"),
        ("remove", f"{CONTAINER}/args/0"),
        ("remove", f"{CONTAINER}/readinessProbe"),
        ("remove", f"{CONTAINER}/ports/1"),
        ("replace", f"{CONTAINER}/ports/1", {"name": "websecure", "containerPort": 444}),
        ("replace", f"{CONTAINER}/livenessProbe", {"exec": {"command": ["true"]}}),
        ("remove", "/spec/template/spec/nodeSelector"),
        ("remove", "/metadata/labels/loadbalance.caicloud.io~1created-by"),
        ("remove", "/metadata/ownerReferences"),
        ("replace", "/metadata/annotations/loadbalance.caicloud.io~1owner", "web/other"),
    ]:
        json_patch(api, DAEMON_SET, WORKLOAD, *edit)
        wait_equal(content, wanted)

    run_proxy(api, traefik(config={"log.level": "INFO"}, httpsPort=8443))
    ports = pod_spec(api.get(DAEMON_SET, WORKLOAD))["containers"][0]["ports"]
    assert [port["containerPort"] for port in ports] == [80, 8443]

    api.patch(CONFIG_MAP, WORKLOAD, {"data": {"log.level": "DEBUG", "theirs": "1"}})
    wait_equal(lambda: api.get(CONFIG_MAP, WORKLOAD)["data"], {"log.level": "INFO", "theirs": "1"})


def test_deleted_objects_come_back(api, operator):
    run_proxy(api, traefik(nodes=SCALED))
    for kind, ref in [
        (CONFIG_MAP, WORKLOAD),
        (INGRESS_CLASS, "web.public"),
        (SERVICE, WORKLOAD),
        (DEPLOYMENT, WORKLOAD),
    ]:
        api.delete(kind, ref)
        wait_equal(lambda: made_kinds(api), {"configmaps", "ingressclasses", "services", "deployments"})


def test_an_existing_object_is_adopted_unless_another_controller_owns_it(api, operator):
    loose = api.create(config_map(WORKLOAD, {"theirs": "1"}))
    other = api.create(config_map("web/other", {}))
    taken = api.create(workload("DaemonSet", "public-proxy", {"app": "theirs"}, owner=other))

    balancer = api.apply(traefik(config={"log.level": "INFO"}))
    assert "DaemonSet web/public-proxy belongs to ConfigMap other" in proxy_ready(
        api, balancer, "OwnedByOther"
    )
    adopted = api.get(CONFIG_MAP, WORKLOAD)
    assert adopted["metadata"]["uid"] == loose["metadata"]["uid"]
    assert adopted["metadata"]["ownerReferences"] == [controller_ref(balancer)]
    assert adopted["data"] == {"theirs": "1", "log.level": "INFO"}
    assert api.get(DAEMON_SET, WORKLOAD) == taken

    api.delete(DAEMON_SET, WORKLOAD)
    proxy_ready(api, balancer, "Progressing")
    assert api.get(DAEMON_SET, WORKLOAD)["metadata"]["labels"] == OUR_LABELS


def test_a_changed_selector_recreates_the_workload_but_never_for_an_invalid_one(api, operator):
    uid = run_on_edge(api)["metadata"]["uid"]
    container = {"name": "main", "image": "example"}

    wrong = traefik(type="custom", template={"spec": {"containers": [container], "dnsPolicy": "Wrong"}})
    run_proxy(api, wrong, "ApplyFailed")
    assert api.get(DAEMON_SET, WORKLOAD)["metadata"]["uid"] == uid

    run_proxy(api, traefik(type="custom", template={"spec": {"containers": [container]}}))
    assert api.get(DAEMON_SET, WORKLOAD)["metadata"]["uid"] != uid
    assert "spec.selector" in wait_event(api, "public", "Recreated")["note"]
    assert made_kinds(api) == {"configmaps", "daemonsets"}


def test_failures_are_reported_together_and_stop_nothing_else(api, operator):
    spec = {"containers": [{"name": "traefik", "ports": [{"containerPort": 9, "protocol": "XYZ"}]}]}
    source = api.apply(traefik(nodes=SCALED, template={"spec": spec}))
    message = proxy_ready(api, source, "ApplyFailed")
    assert "Service web/public-proxy" in message
    assert "Deployment web/public-proxy" in message
    assert made_kinds(api) == {"configmaps", "ingressclasses"}


def test_what_an_owner_left_while_the_operator_was_down_is_pruned_but_no_copy(api, operator):
    run_on_edge(api)
    operator.stop()
    for kind, ref in [(INGRESS_CLASS, "web.public"), (CONFIG_MAP, WORKLOAD)]:
        copy = api.get(kind, ref)
        copy["metadata"] |= {"name": "copy", "uid": None, "resourceVersion": None}
        api.create(copy)
    api.delete(LOAD_BALANCER, REF)

    operator.start()
    eventually(lambda: not api.find(CONFIG_MAP, WORKLOAD))
    operator.settle()
    assert [one["metadata"]["name"] for one in api.items(INGRESS_CLASS)] == ["copy"]
    assert api.find(CONFIG_MAP, "web/copy")
    assert not api.find(DAEMON_SET, WORKLOAD)


def test_a_load_balancer_made_again_takes_over_its_running_workload(api, operator):
    uid = run_on_edge(api)["metadata"]["uid"]
    operator.stop()
    api.delete(LOAD_BALANCER, REF)
    successor = api.apply(traefik())
    operator.start()
    proxy_ready(api, successor, "Progressing")
    metadata = api.get(DAEMON_SET, WORKLOAD)["metadata"]
    assert (metadata["uid"], metadata["ownerReferences"]) == (uid, [controller_ref(successor)])


def test_a_load_balancer_being_deleted_gets_nothing_back_and_its_orphans_stay(api, operator):
    run_on_edge(api)
    # The garbage collector's steps, by hand.
    api.delete(LOAD_BALANCER, REF, propagationPolicy="Orphan")
    api.delete(CONFIG_MAP, WORKLOAD)
    api.patch(DAEMON_SET, WORKLOAD, {"metadata": {"ownerReferences": None}})
    operator.settle()
    assert made_kinds(api) == {"ingressclasses", "daemonsets"}

    api.patch(LOAD_BALANCER, REF, {"metadata": {"finalizers": None}})
    eventually(lambda: not api.items(INGRESS_CLASS))
    operator.settle()
    assert made_kinds(api) == {"daemonsets"}


@pytest.mark.parametrize("name", ["1.dotted", "a" * 55 + "." + "b" * 197], ids=["dotted", "longest"])
def test_any_name_gives_valid_objects_and_pods(cluster, api, operator, name):
    cluster.start_controller_manager("daemonset", "deployment", "replicaset")
    add_nodes(api, "edge-1")
    for nodes in ({"names": ["edge-1"]}, SCALED):
        run_proxy(api, traefik(f"web/{name}", nodes))
        wait_equal(
            lambda: api.get(LOAD_BALANCER, f"web/{name}")["status"]["proxyStatus"]["totalReplicas"],
            nodes.get("replicas", 1),
        )
    assert made_kinds(api) == {"configmaps", "ingressclasses", "services", "deployments"}


def test_a_dry_run_makes_nothing(cluster, api, start_operator):
    api.apply(traefik())
    mark = cluster.audit.mark()
    operator = start_operator("--dry-run")
    eventually(lambda: "public-proxy" in operator.log())
    operator.settle()
    assert cluster.audit.writes(mark) == []
