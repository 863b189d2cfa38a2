"""The load balancers' addresses in the status of their Ingresses."""

from hack.cluster import chart, eventually
from hack.cluster.kinds import DAEMON_SET, LOAD_BALANCER
from hack.cluster.objects import load_balancer, node
from hack.hosts.backend import ingress

from helpers import settled_mark, wait_condition, wait_equal, writes_since
from proxy_helpers import INGRESS, REF, WORKLOAD, run_proxy, traefik, withdraw

ONE, TWO, THEIRS = "192.0.2.1", "192.0.2.2", "192.0.2.99"


def addresses(api, name):
    listed = api.get(INGRESS, f"web/{name}")["status"]["loadBalancer"].get("ingress", [])
    return [one.get("ip") or one["hostname"] for one in listed]


def wait_addresses(api, name, *expected):
    wait_equal(lambda: addresses(api, name), list(expected))


def publish_by_hand(api, name, address):
    api.patch(INGRESS, f"web/{name}", {"status": {"loadBalancer": {"ingress": [{"ip": address}]}}}, "status")


def add_edges(api):
    api.create(node("edge-1", ip=ONE))
    api.create(node("edge-2", ip=TWO))


def test_addresses_follow_the_load_balancer_on_its_class_alone(cluster, api, operator):
    add_edges(api)
    annotated = ingress("web/annotated", None)
    annotated["metadata"]["annotations"] = {"kubernetes.io/ingress.class": "web.public"}
    for manifest in (ingress("web/ours", "web.public"), annotated, ingress("web/classless", None)):
        api.create(manifest)
    other = api.create(ingress("web/other", "nginx"))

    run_proxy(api, traefik())
    for name in ("ours", "annotated"):
        wait_addresses(api, name, ONE)
    template = api.get(DAEMON_SET, WORKLOAD)["spec"]["template"]
    source = traefik(nodes={"names": ["edge-1", "edge-2"]})
    api.apply(source)
    wait_addresses(api, "ours", ONE, TWO)
    source["spec"]["providers"] = {"external": {"vip": "lb.example.com"}}
    api.apply(source)
    wait_addresses(api, "ours", "lb.example.com")
    assert api.get(DAEMON_SET, WORKLOAD)["spec"]["template"] == template

    mark = settled_mark(cluster, operator)
    operator.restart()
    eventually(lambda: operator.metrics().value("lb_operator_informer_available", informer="ingresses"))
    api.patch(INGRESS, "web/ours", {"metadata": {"labels": {"team": "a"}}})
    assert writes_since(cluster, operator, mark) == []
    assert (api.get(INGRESS, "web/other"), addresses(api, "classless")) == (other, [])
    assert addresses(api, "public-proxy-canary") == []

    api.patch(INGRESS, "web/ours", {"spec": {"ingressClassName": "nginx"}})
    wait_addresses(api, "ours")
    api.apply(load_balancer(REF, names=["edge-1"]))
    wait_addresses(api, "annotated")


def test_after_a_restart_only_what_was_published_is_withdrawn(api, operator):
    add_edges(api)
    names = ("kept", "moved", "overwritten", "same")
    for name in names:
        api.create(ingress(f"web/{name}", "nginx" if name == "same" else "web.public"))
    publish_by_hand(api, "same", ONE)
    run_proxy(api, traefik())
    for name in names:
        wait_addresses(api, name, ONE)

    operator.stop()
    api.patch(INGRESS, "web/moved", {"spec": {"ingressClassName": "nginx"}})
    publish_by_hand(api, "overwritten", THEIRS)
    api.delete(LOAD_BALANCER, REF)
    operator.start()
    wait_addresses(api, "kept")
    wait_addresses(api, "moved")
    operator.settle()
    assert (addresses(api, "overwritten"), addresses(api, "same")) == ([THEIRS], [ONE])


def test_it_stands_back_for_traefik_and_does_not_fight_another_controller(cluster, api, operator):
    add_edges(api)
    api.create(ingress("web/ours", "web.public"))
    run_proxy(api, traefik())
    wait_addresses(api, "ours", ONE)
    publish_by_hand(api, "ours", THEIRS)
    wait_addresses(api, "ours", ONE)
    publish_by_hand(api, "ours", THEIRS)
    eventually(lambda: "keeps changing the status" in operator.log())
    assert addresses(api, "ours") == [THEIRS]

    run_proxy(api, traefik(config={"providers.kubernetesIngress.ingressEndpoint.ip": THEIRS}))
    mark = settled_mark(cluster, operator)
    api.create(ingress("web/new", "web.public"))
    assert writes_since(cluster, operator, mark, "ingresses") == []


def test_without_rights_on_ingresses_the_proxy_runs_and_both_features_come_with_them(api, start_operator):
    add_edges(api)
    api.create(ingress("web/ours", "web.public"))
    for verb in ("list", "get", "create"):
        withdraw(api, "ingresses", verb)
    start_operator()
    source = api.apply(traefik())
    assert "canary" in wait_condition(api, source, "ProxyReady", "False", "Progressing")["message"]

    def probe():
        return api.get(DAEMON_SET, WORKLOAD)["spec"]["template"]["spec"]["containers"][0]["readinessProbe"]

    assert "tcpSocket" in probe()
    assert addresses(api, "ours") == []

    chart.install_access(api)
    eventually(lambda: "httpGet" in probe(), timeout=60)
    eventually(lambda: addresses(api, "ours") == [ONE], timeout=60)


def test_with_default_class_a_new_ingress_that_names_none_is_ours(api, operator):
    add_edges(api)
    run_proxy(api, traefik(defaultClass=True))

    def class_given():
        name = f"new-{len(api.items(INGRESS, 'web'))}"
        return name, api.create(ingress(f"web/{name}", None))["spec"].get("ingressClassName")

    # Admission reads the classes from a cache.
    name, given = eventually(lambda: (made := class_given())[1] and made)
    assert given == "web.public"
    wait_addresses(api, name, ONE)
    run_proxy(api, traefik())
    eventually(lambda: class_given()[1] is None)
