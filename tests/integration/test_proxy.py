"""The proxy's workload, and what the status says about it."""

import yaml

from hack.cluster import ROOT, eventually
from hack.cluster.api import ref_of
from hack.cluster.kinds import CONFIG_MAP, DAEMON_SET, DEPLOYMENT, GROUP, LOAD_BALANCER, POD, SERVICE
from hack.cluster.objects import DEDICATED, config_map, edit_taints, load_balancer, set_ready

from helpers import add_nodes, members, status, wait_condition, wait_equal
from proxy_helpers import (
    CREATED_BY,
    OUR_LABELS,
    REF,
    WORKLOAD,
    add_pod,
    bind,
    live_pods,
    made_kinds,
    node_of,
    pod_spec,
    proxy_ready,
    run_on_edge,
    run_proxy,
    set_pod_state,
    traefik,
    wait_pods_on,
    workload,
)

STATIC = f"{GROUP}/static"


def test_pods_appear_on_the_pool_follow_a_failover_and_go_with_the_load_balancer(cluster, api, operator):
    cluster.start_controller_manager("daemonset", "garbagecollector")
    add_nodes(api, "edge-1", "edge-2", "edge-3", labels={"edge": "yes"})
    add_nodes(api, "worker-1", "worker-2", "worker-3")
    pool = {"selector": {"matchLabels": {"edge": "yes"}}, "replicas": 2, "failoverAfter": "0s"}
    source = run_proxy(api, traefik(nodes={**pool, "taintEffect": "NoExecute"}))
    wait_condition(api, source, "NodesReady")
    first, second = sorted(members(api, REF))
    for pod in wait_pods_on(api, first, second):
        bind(api, pod)

    set_ready(api, first, False)
    for pod in wait_pods_on(api, *({"edge-1", "edge-2", "edge-3"} - {first})):
        set_pod_state(api, pod)
    wait_condition(api, source)

    api.delete(LOAD_BALANCER, REF)
    wait_pods_on(api)
    wait_equal(lambda: made_kinds(api), set())


def test_status_follows_the_pods_and_a_config_change_rolls_them(cluster, api, operator):
    cluster.start_controller_manager("daemonset")
    add_nodes(api, "edge-1", "edge-2")
    nodes = {"names": ["edge-1", "edge-2"]}
    source = run_proxy(api, traefik(nodes=nodes))
    first, second = wait_pods_on(api, "edge-1", "edge-2")
    assert not status(api, source).get("accessible")

    set_pod_state(api, first)
    set_pod_state(api, second, "CrashLoopBackOff", restarts=3)
    assert "on edge-2 (CrashLoopBackOff)" in proxy_ready(api, source, "PodsNotReady")
    both = {"phase": "Running", "totalContainers": 1}
    serving = {"name": first["metadata"]["name"], "nodeName": "edge-1", "ready": True, "readyContainers": 1}
    failing = {"name": second["metadata"]["name"], "nodeName": "edge-2", "ready": False, "readyContainers": 0}
    assert status(api, source)["accessible"]
    assert status(api, source)["proxyStatus"] == {
        "replicas": 2,
        "totalReplicas": 2,
        "readyReplicas": 1,
        "ingressClass": "web.public",
        "configMap": "public-proxy",
        "podStatuses": [
            {**serving, **both, "restartCount": 0},
            {**failing, **both, "restartCount": 3, "reason": "CrashLoopBackOff", "message": "details"},
        ],
    }
    set_pod_state(api, second, restarts=3)
    proxy_ready(api, source, "PodsReady")

    run_proxy(api, traefik(nodes=nodes, config={"log.level": "DEBUG"}))
    assert api.get(CONFIG_MAP, WORKLOAD)["data"] == {"log.level": "DEBUG"}
    replaced = {ref_of(first), ref_of(second)}
    for _ in range(2):
        new = eventually(lambda: [pod for pod in live_pods(api) if ref_of(pod) not in replaced])[0]
        assert "--log.level=DEBUG" in new["spec"]["containers"][0]["args"]
        replaced.add(ref_of(new))
        set_pod_state(api, new)
    proxy_ready(api, source, "PodsReady")


def test_replicas_alone_give_a_restricted_deployment_and_a_service(cluster, api, operator):
    cluster.start_controller_manager("deployment", "replicaset")
    run_on_edge(api)
    source = run_proxy(api, traefik(nodes={"replicas": 2}))
    assert made_kinds(api) == {"configmaps", "ingressclasses", "services", "deployments"}
    service = api.get(SERVICE, WORKLOAD)["spec"]
    assert service["selector"] == OUR_LABELS
    assert [(port["name"], port["targetPort"]) for port in service["ports"]] == [("http", 80), ("https", 443)]

    wait_equal(lambda: len(live_pods(api)), 2)
    for pod in live_pods(api):
        set_pod_state(api, pod)
    proxy_ready(api, source, "PodsReady")

    api.ensure_namespace("restricted")
    cluster.kubectl(
        "label", "--overwrite", "namespace", "restricted", "pod-security.kubernetes.io/enforce=restricted"
    )
    spec = pod_spec(api.get(DEPLOYMENT, WORKLOAD))
    api.request("POST", POD.path("restricted/") + "?dryRun=All", {"metadata": {"name": "p"}, "spec": spec})

    api.patch(DEPLOYMENT, WORKLOAD, {"spec": {"replicas": 5}}, "scale")
    wait_equal(lambda: api.get(DEPLOYMENT, WORKLOAD)["spec"]["replicas"], 2)
    run_proxy(api, traefik(nodes={"replicas": 0}), "ScaledToZero")


def test_the_daemon_set_tolerates_what_it_is_told_and_other_taints_are_reported(api, start_operator):
    start_operator("--additional-tolerations=team=edge:NoSchedule,spot")
    assert pod_spec(run_on_edge(api))["tolerations"] == [
        {"key": DEDICATED, "operator": "Exists"},
        {"key": "team", "operator": "Equal", "value": "edge", "effect": "NoSchedule"},
        {"key": "spot", "operator": "Exists"},
    ]
    edit_taints(api, "edge-1", add=["spot:NoExecute", "gpu:NoSchedule"])
    assert "edge-1 (gpu:NoSchedule)" in proxy_ready(api, traefik(), "TaintNotTolerated")
    run_proxy(api, traefik(template={"spec": {"tolerations": [{"key": "gpu", "operator": "Exists"}]}}))


def test_a_missing_service_account_shows_until_it_is_made(cluster, api, operator):
    add_nodes(api, "edge-1")
    source = api.apply(traefik(serviceAccountName="proxy"))
    assert "web/proxy" in proxy_ready(api, source, "ServiceAccountMissing")
    api.create(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": "web", "name": "proxy"}}
    )
    proxy_ready(api, source, "Progressing")

    daemon_set = api.get(DAEMON_SET, WORKLOAD)
    assert pod_spec(daemon_set)["serviceAccountName"] == "proxy"
    set_pod_state(api, add_pod(api, "pod", OUR_LABELS, daemon_set))
    wait_condition(api, source)
    operator.settle()
    mark = cluster.audit.mark()
    operator.restart()
    eventually(
        lambda: operator.metrics().value("controller_runtime_reconcile_total", controller="loadbalancer")
    )
    operator.settle()
    assert cluster.audit.writes(mark) + cluster.audit.requests(mark, "serviceaccounts") == []

    cluster.kubectl("delete", "serviceaccount", "proxy", "--namespace=web")
    api.delete(POD, "web/pod", gracePeriodSeconds=0)
    proxy_ready(api, source, "ServiceAccountMissing")


def test_two_load_balancers_on_one_host_port_are_both_named(cluster, api, operator):
    cluster.start_controller_manager("daemonset")
    add_nodes(api, "edge-1", "edge-2")
    first = run_proxy(api, traefik(nodes={"names": ["edge-1"], "taintEffect": "NoSchedule"}))
    second = api.apply(traefik("web/second", {"names": ["edge-1", "edge-2"]}, httpsPort=8443))
    for source in (first, second):
        message = proxy_ready(api, source, "PortConflict")
        assert all(part in message for part in ("web/public", "web/second", "80/TCP on edge-1;")), message

    run_proxy(api, traefik("web/second", {"names": ["edge-1"]}, httpPort=8000, httpsPort=8443))
    proxy_ready(api, first, "Progressing")
    wait_pods_on(api, "edge-1", "edge-1")


def test_the_static_annotation_stops_updates_to_the_workload(api, operator):
    run_on_edge(api)
    api.patch(LOAD_BALANCER, REF, {"metadata": {"annotations": {STATIC: ""}}})
    operator.settle()
    edited = api.patch(DAEMON_SET, WORKLOAD, {"spec": {"template": {"spec": {"dnsPolicy": "Default"}}}})
    run_proxy(api, traefik(image="newer", config={"log.level": "INFO"}))
    assert api.get(CONFIG_MAP, WORKLOAD)["data"] == {"log.level": "INFO"}
    assert api.get(DAEMON_SET, WORKLOAD) == edited

    api.patch(LOAD_BALANCER, REF, {"metadata": {"annotations": {STATIC: None}}})
    wait_equal(lambda: pod_spec(api.get(DAEMON_SET, WORKLOAD))["containers"][0]["image"], "newer")


def test_what_the_go_controller_made_is_never_pruned(api, operator):
    add_nodes(api, "edge-1")
    source = run_proxy(
        api, traefik(type="nginx", portRanges=[{"start": 20000, "end": 29999}]), "NotSupported"
    )
    labels = {CREATED_BY: "web.public", f"{GROUP}/proxy": "nginx"}
    deployment = api.create(workload("Deployment", "public-proxy-nginx-x7k2p", labels, owner=source))
    settings = config_map("web/public-proxy-nginx-config", {"a": "b"})
    settings["metadata"]["labels"] = labels
    settings = api.create(settings)
    assert "portRanges" in proxy_ready(api, source, "NotSupported")

    operator.restart()
    run_proxy(api, traefik())
    run_proxy(api, load_balancer(REF, names=["edge-1"]), "NoProxyRequested")
    eventually(lambda: not api.find(CONFIG_MAP, WORKLOAD))
    operator.settle()
    assert api.get(DEPLOYMENT, ref_of(deployment)) == deployment
    assert api.get(CONFIG_MAP, ref_of(settings)) == settings
    assert "proxyStatus" not in status(api, source)


def test_a_wrong_spec_or_a_forbidden_namespace_leaves_the_proxy_as_it_is(api, start_operator):
    operator = start_operator()
    daemon_set = run_on_edge(api)
    set_pod_state(api, add_pod(api, "pod", OUR_LABELS, daemon_set))
    source = run_proxy(api, traefik(template={"spec": {"containers": [{"name": "x"}]}}), "InvalidSpec")
    assert "spec.proxy.template.spec.containers[0].image" in proxy_ready(api, source, "InvalidSpec")
    eventually(lambda: status(api, source)["accessible"])
    operator.stop()

    source = api.apply(traefik(nodes={"replicas": 1}))
    operator = start_operator("--allowed-namespaces=other")
    proxy_ready(api, source, "Frozen")
    operator.settle()
    assert api.get(DAEMON_SET, WORKLOAD) == daemon_set
    assert status(api, source)["proxyStatus"]["readyReplicas"] == 1


def test_the_custom_and_own_daemon_set_examples_give_pods_on_their_nodes(cluster, api, operator):
    cluster.start_controller_manager("daemonset")
    add_nodes(api, "edge-1", "edge-2", "worker-1")
    for name in ("own-daemonset", "custom-proxy"):
        cluster.kubectl("apply", "-f", ROOT / f"examples/{name}.yaml")
    pods = wait_pods_on(api, "edge-1", "edge-1", "edge-2", "edge-2")
    (custom,) = (
        pod["spec"] for pod in pods if CREATED_BY in pod["metadata"]["labels"] and node_of(pod) == "edge-1"
    )
    assert custom["hostNetwork"]
    assert custom["containers"][0]["volumeMounts"][0]["mountPath"] == "/etc/lb-operator"
    example = yaml.safe_load((ROOT / "examples/custom-proxy.yaml").read_text())
    mounted = api.get(CONFIG_MAP, f"web/{custom['volumes'][0]['configMap']['name']}")
    assert mounted["data"] == example["spec"]["proxy"]["config"]

    # Its arguments do not mention the configuration, so only the revision can roll it.
    before = api.get(DAEMON_SET, "web/database-proxy")["spec"]["template"]
    example["spec"]["proxy"]["config"]["haproxy.cfg"] += "# edited\n"
    run_proxy(api, example)
    assert api.get(DAEMON_SET, "web/database-proxy")["spec"]["template"] != before
