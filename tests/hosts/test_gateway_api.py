"""Gateways, with CRDs that have the real ones' names and no schema."""

from hack.cluster import Kind, chart, eventually
from hack.cluster.kinds import CRD
from hack.hosts import fetch

from helpers import wait_condition, wait_equal
from proxy_helpers import proxy_ready, serving_traefik

GROUP = "gateway.networking.k8s.io"
CLASSES, GATEWAYS = (Kind(f"{GROUP}/v1", plural) for plural in ("gatewayclasses", "gateways"))
KINDS = (
    "GatewayClass",
    "Gateway",
    "HTTPRoute",
    "GRPCRoute",
    "TLSRoute",
    "ReferenceGrant",
    "BackendTLSPolicy",
)
VIP = "203.0.113.80"


def definition(kind):
    plural = "gateways" if kind == "Gateway" else Kind.named(GROUP, kind).plural
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [
        {
            "name": name,
            "served": True,
            "storage": name == "v1",
            "schema": schema,
            "subresources": {"status": {}},
        }
        for name in ("v1", "v1beta1")
    ]
    return {
        "apiVersion": CRD.api_version,
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{GROUP}",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": GROUP,
            "scope": "Cluster" if kind == "GatewayClass" else "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": versions,
        },
    }


def add_route(api, name):
    """A Gateway of web/<name>'s class and a route for <name>.example, with the real CRDs' defaults."""
    common = {"apiVersion": f"{GROUP}/v1", "metadata": {"namespace": "web", "name": name}}
    listener = {
        "name": "web",
        "port": 80,
        "protocol": "HTTP",
        "allowedRoutes": {"namespaces": {"from": "Same"}},
    }
    gateway = {"gatewayClassName": f"web.{name}", "listeners": [listener]}
    api.request("POST", GATEWAYS.path("web/"), {**common, "kind": "Gateway", "spec": gateway})
    rule = {
        "matches": [{"path": {"type": "PathPrefix", "value": "/"}}],
        "backendRefs": [{"group": "", "kind": "Service", "name": "backend", "port": 80, "weight": 1}],
    }
    parent = {"group": GROUP, "kind": "Gateway", "name": name}
    route = {"parentRefs": [parent], "hostnames": [f"{name}.example"], "rules": [rule]}
    api.create({**common, "kind": "HTTPRoute", "spec": route})


def class_names(api):
    return [one["metadata"]["name"] for one in api.items(CLASSES)]


def test_each_load_balancer_serves_its_own_class_once_the_crds_come(site, api, operator):
    hosts = {name: site.add_node(name) for name in ("public", "internal")}
    sources = {name: serving_traefik(f"web/{name}", {"names": [name]}, gatewayAPI=True) for name in hosts}
    sources["public"]["spec"]["providers"] = {"external": {"vip": VIP}}
    site.route("web/public")
    for source in sources.values():
        assert "CRDs" in proxy_ready(api, api.apply(source), "GatewayAPIMissing")
    wait_equal(lambda: fetch(hosts["public"].ip)[0], 200)

    # Before v1.5, TLSRoute is not among the standard CRDs.
    chart.install_crds(api, (definition(kind) for kind in KINDS if kind != "TLSRoute"))
    eventually(lambda: "tlsroutes" in proxy_ready(api, sources["public"], "GatewayAPIMissing"), timeout=60)
    chart.install_crds(api, [definition("TLSRoute")])
    for name in hosts:
        add_route(api, name)
    for name, host in hosts.items():
        # Traefik asks for a missing kind up to a minute apart.
        eventually(lambda name=name, host=host: fetch(host.ip, host=f"{name}.example")[0] == 200, timeout=120)
        wait_condition(api, sources[name])
        assert "forbidden" not in site.container(name).log()
    assert fetch(hosts["public"].ip, host="internal.example")[0] == 404
    assert fetch(hosts["internal"].ip, host="public.example")[0] == 404
    wait_equal(
        lambda: [one["value"] for one in api.get(GATEWAYS, "web/public")["status"]["addresses"]], [VIP]
    )

    operator.stop()
    for name in hosts:
        api.apply(serving_traefik(f"web/{name}", {"names": [name]}))
    assert class_names(api) == ["web.internal", "web.public"]
    operator.start()
    wait_equal(lambda: class_names(api), [])
