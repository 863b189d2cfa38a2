"""What the CRDs accept and refuse."""

import pytest

from hack.cluster import chart
from hack.cluster.objects import host_inventory, load_balancer, node_profile

from chart_helpers import refusal

EDGE = {"matchLabels": {"tier": "edge"}}
CONFIG_MAP = {"configMap": {"name": "hosts", "key": "hosts.json"}}


def pool(**fields):
    return load_balancer("web/public", **fields)


def proxy(type_="traefik", **fields):
    return pool(proxy={"type": type_, **fields})


def profile(nodes=None, **fields):
    return node_profile("edge", {"names": ["edge-1"]} if nodes is None else nodes, **fields)


def inventory(source=CONFIG_MAP, **fields):
    return host_inventory("racks", source=source, **fields)


def expression(key, operator, **values):
    return {"matchExpressions": [{"key": key, "operator": operator, **values}]}


REFUSED = [
    (pool(names=["a"], selector=EDGE), "spec.nodes", "remove one of them"),
    (pool(selector={}), "spec.nodes.selector", "kubernetes.io/hostname"),
    (pool(selector={"matchLabels": {}, "matchExpressions": []}), "spec.nodes.selector", "empty selector"),
    (pool(selector={"matchLabels": {"a b": "c"}}), "spec.nodes.selector.matchLabels", "label key"),
    (pool(selector=expression("a", "In")), "spec.nodes.selector.matchExpressions", "give values"),
    (pool(selector=expression("a", "Exists", values=["b"])), "matchExpressions", "none with Exists"),
    (pool(selector=expression("a", "Gt", values=["1"])), "matchExpressions[0].operator", "DoesNotExist"),
    (pool(names="edge-1"), "spec.nodes.names", "array"),
    (pool(names=["a", "Edge 1"]), "spec.nodes.names[1]", "should match"),
    (pool(replicas=-1), "spec.nodes.replicas", "greater than or equal to 0"),
    (pool(taintEffect="noschedule"), "spec.nodes.taintEffect", "NoSchedule"),
    (pool(spreadBy="by zone"), "spec.nodes.spreadBy", "should match"),
    (pool(failoverAfter="30"), "spec.nodes.failoverAfter", "such as 30s"),
    (pool(failoverAfter="-1s"), "spec.nodes.failoverAfter", "such as 30s"),
    (pool(limit="half"), "spec.nodes.limit", "such as 50%"),
    (pool(limit="101%"), "spec.nodes.limit", "such as 50%"),
    (pool(limit=-1), "spec.nodes.limit", "such as 10"),
    (proxy("envoy"), "spec.proxy.type", "custom"),
    (proxy("custom"), "spec.proxy.template", "add one"),
    (proxy("custom", template={}), "spec.proxy.template", "add one"),
    (proxy(httpPort=65536), "spec.proxy.httpPort", "65535"),
    (proxy(httpsPort=0), "spec.proxy.httpsPort", "greater than or equal to 1"),
    (proxy(httpPort=443), "spec.proxy.httpsPort", "must differ"),
    (proxy(resources={"limits": {"memory": "1 GB"}}), "spec.proxy.resources.limits.memory", "should match"),
    (proxy(serviceAccountName="web/traefik"), "spec.proxy.serviceAccountName", "should match"),
    (profile(labels={"kubernetes.io/hostname": "a"}), "spec.labels", "the kubelet sets"),
    (profile({}), "spec.nodes", "names or a selector"),
    (profile({"selector": {}}), "spec.nodes.selector", "empty selector"),
    (profile({"names": ["a"], "selector": EDGE}), "spec.nodes", "remove one of them"),
    (profile({"selector": EDGE, "limit": "1.5"}), "spec.nodes.limit", "such as 50%"),
    (profile({"selector": EDGE}, labels={"tier": "core"}), "spec.labels", "selector reads"),
    (
        profile({"selector": expression("a", "DoesNotExist")}, labels={"a": ""}),
        "spec.labels",
        "selector reads",
    ),
    (
        profile({"selector": expression("node-role.kubernetes.io/edge", "Exists")}, roles=["edge"]),
        "spec.roles",
        "selector reads",
    ),
    (profile(roles=["a/b"]), "spec.roles[0]", "should match"),
    (profile(labels={"a/b/c": "d"}), "spec.labels", "label key"),
    (profile(labels={"a": "b c"}), "spec.labels.a", "should match"),
    (profile(labels={"loadbalance.caicloud.io/a": "b"}), "spec.labels", "reserved"),
    (profile(taints=["loadbalance.caicloud.io/dedicated:NoSchedule"]), "spec.taints", "reserved"),
    (profile(taints=["node.kubernetes.io/unreachable:NoExecute"]), "spec.taints", "Kubernetes manages"),
    (profile(taints=["a=1:NoSchedule", "a=2:NoSchedule"]), "spec.taints", "remove the duplicate"),
    (profile(taints=["a:Never"]), "spec.taints[0].effect", "NoExecute"),
    (inventory({}), "spec.source", "exactly one"),
    (inventory({**CONFIG_MAP, "http": {"url": "http://localhost/"}}), "spec.source", "exactly one"),
    (inventory({"http": {"url": "file:///hosts"}}), "spec.source.http.url", "https://"),
    (inventory({"http": {"url": "https://me:secret@localhost/"}}), "spec.source.http.url", "tokenSecretRef"),
    (inventory({"configMap": {"name": "hosts"}}), "spec.source.configMap.key", "Required"),
    (inventory(format="xlsx"), "spec.format", "csv"),
    (inventory(matchBy="ip"), "spec.matchBy", "shortName"),
    (inventory(interval="0s"), "spec.interval", "above zero"),
    (inventory(maxRemovals="some"), "spec.maxRemovals", "such as 20%"),
    (inventory(allowedPrefixes=["loadbalance.caicloud.io/"]), "spec.allowedPrefixes", "reserved"),
]

ACCEPTED = {
    "5,000 names": pool(names=[f"edge-{number}.rack.example.com" for number in range(5000)]),
    "a selector beside no names": pool(names=[], selector=EDGE, limit=3, failoverAfter="1m30s"),
    "every node": pool(selector=expression("kubernetes.io/hostname", "Exists"), limit="100%"),
    "quantities in each form": proxy(
        resources={"limits": {"cpu": 1, "memory": "1Gi"}, "requests": {"cpu": 0.5}}
    ),
    "a template": proxy("custom", template={"metadata": {"labels": {"a": "b"}}, "spec": {"containers": []}}),
    "one key with two effects": profile(taints=["a:NoSchedule", "a:NoExecute"], roles=["edge"]),
    "a URL with a port and a query": inventory({"http": {"url": "https://[::1]:8443/hosts?owner=a@b"}}),
}


@pytest.mark.parametrize(
    ("manifest", "field", "remedy"), REFUSED, ids=[f"{row[0]['kind']}-{row[1]}" for row in REFUSED]
)
def test_a_bad_spec_is_refused_with_field_and_remedy(api, manifest, field, remedy):
    message = refusal(lambda: api.create(manifest))
    assert f"{field}: " in message
    assert remedy in message


@pytest.mark.parametrize("manifest", ACCEPTED.values(), ids=ACCEPTED)
def test_a_good_spec_is_stored_as_written(api, manifest):
    assert api.create(manifest)["spec"] == manifest["spec"]


def test_an_update_is_checked_like_a_new_object(api):
    created = api.create(pool(names=["a"]))
    path = f"/apis/{created['apiVersion']}/namespaces/web/loadbalancers/public"
    api.request("PUT", f"{path}/status", {**created, "status": {"observedGeneration": 1}})
    change = {"spec": {"nodes": {"selector": EDGE}}, "status": {"observedGeneration": 2}}
    assert "remove one" in refusal(lambda: api.request("PATCH", path, change, "application/merge-patch+json"))


def undescribed(schema, path):
    for name, field in schema.get("properties", {}).items():
        # The server forbids a description on the object's own metadata.
        if not field.get("description") and (path, name) != ("", "metadata"):
            yield f"{path}.{name}"
        yield from undescribed(field.get("items", field), f"{path}.{name}")


def test_every_field_has_a_description():
    schemas = [crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for crd in chart.crds()]
    assert [list(undescribed(schema, "")) for schema in schemas] == [[]] * 4
