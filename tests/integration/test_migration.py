"""The move from caicloud/loadbalancer-controller, as docs/migration.md gives it."""

import pytest

from hack.cluster import ControlPlane, chart, eventually
from hack.cluster.api import kind_of, ref_of
from hack.cluster.kinds import API_VERSION, GROUP, LOAD_BALANCER
from hack.cluster.objects import config_map, node

from chart_helpers import chart_with_column, first_column, helm, helm_ok, refusal, take_over
from helpers import dedicated, label_key, labels, members, taints, wait_condition, wait_members

# What that controller creates at its start: no schema and no status subresource.
OLD_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"loadbalancers.{GROUP}"},
    "spec": {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"plural": "loadbalancers", "kind": "LoadBalancer", "shortNames": ["lb"]},
        "versions": [
            {
                "name": "v1alpha2",
                "served": True,
                "storage": True,
                "additionalPrinterColumns": [
                    {"name": "NODES", "type": "string", "jsonPath": ".spec.nodes.names"}
                ],
                "schema": {
                    "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
                },
            }
        ],
    },
}
KEEPALIVED = {"vip": "", "vips": ["192.0.2.10"], "scheduler": "rr", "haMode": "", "bind": {"iface": "eth0"}}
EVERY_FIELD = {
    "nodes": {"replicas": 3, "taintEffect": "PreferNoSchedule", "names": ["edge-1"]},
    "proxy": {
        "type": "nginx",
        "config": {"use-gzip": "true"},
        "resources": {"limits": {"cpu": 1, "memory": "1Gi"}, "requests": {"cpu": 0.5}},
        "httpPort": 8080,
        "httpsPort": 8443,
        "portRanges": [{"start": 20000, "end": 29999}],
    },
    "providers": {
        "external": {"vip": "192.0.2.20"},
        "ipvsdr": {**KEEPALIVED, "slaves": [KEEPALIVED]},
        "aliyun": {"name": "slb"},
        "azure": {"sku": "Basic", "reserveAzure": True, "ipAddressProperties": {"private": {"vpcID": "net"}}},
        "f5": {"vip": "192.0.2.30", "virtualServerName": "edge"},
    },
}
OLD_STATUS = {
    "proxyStatus": {"replicas": 1, "podStatuses": None, "deployment": "public-proxy-nginx-abcde"},
    "providersStatuses": {"ipvsdr": {"vip": "192.0.2.10", "vrid": 7}},
}
BROKEN = {
    "names-as-text": {"nodes": {"names": "edge-2"}},
    "nodes-as-list": {"nodes": ["edge-2"]},
    "bad-effect": {"nodes": {"names": ["edge-2"], "taintEffect": "Never"}},
    "both": {"nodes": {"names": ["edge-2"], "selector": {"matchLabels": {"a": "b"}}}},
    "selector-as-text": {"nodes": {"selector": "a=b", "limit": True, "failoverAfter": 30}},
    "port-as-text": {"nodes": {"names": ["edge-2"]}, "proxy": {"type": "nginx", "httpPort": "80"}},
    "spec-as-text": "edge-2",
}


def stored(name, spec, **rest):
    metadata = {"namespace": "web", "name": name}
    return {"apiVersion": API_VERSION, "kind": "LoadBalancer", "metadata": metadata, "spec": spec, **rest}


def old_proxy():
    """The Deployment of web/public, and the ConfigMap that its pods read."""
    marks = {f"{GROUP}/created-by": "web.public", f"{GROUP}/proxy": "nginx"}
    pod = {"metadata": {"labels": marks}, "spec": {"containers": [{"name": "proxy", "image": "nginx"}]}}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"namespace": "web", "name": "public-proxy-nginx-abcde", "labels": marks},
        "spec": {"selector": {"matchLabels": marks}, "template": pod},
    }
    config = config_map("web/public-proxy-nginx-config", {"use-gzip": "true"})
    config["metadata"]["labels"] = marks
    return [deployment, config]


def leave_as_the_old_controller_does(api):
    api.create(OLD_CRD)
    eventually(lambda: not refusal(lambda: api.items(LOAD_BALANCER)))
    api.ensure_namespace("web")
    public = api.create(stored("public", EVERY_FIELD, status=OLD_STATUS))
    for name, spec in BROKEN.items():
        api.create(stored(name, spec, status=OLD_STATUS))
    owner = {
        "apiVersion": API_VERSION,
        "kind": "LoadBalancer",
        "name": "public",
        "uid": public["metadata"]["uid"],
    }
    for part in old_proxy():
        part["metadata"]["ownerReferences"] = [{**owner, "controller": True}]
        api.create(part)
    for name, owner_ref, effect in (
        ("edge-1", "web/public", "PreferNoSchedule"),
        ("edge-2", "web/bad-effect", "NoSchedule"),
        ("edge-3", "web/deleted", "NoSchedule"),
    ):
        api.create(node(name, {label_key(owner_ref): "true"}, taints=[dedicated(owner_ref, effect)]))


@pytest.fixture(scope="module")
def moved():
    """A cluster that the old controller has served, after the chart was installed on it."""
    with ControlPlane() as cluster:
        leave_as_the_old_controller_does(cluster.api)
        plain = helm(cluster, "install", chart.RELEASE, chart.CHART, "--create-namespace")
        assert "invalid ownership metadata" in plain.stderr
        take_over(cluster)
        yield cluster


def test_an_old_manifest_loses_no_field(moved):
    assert moved.api.get(LOAD_BALANCER, "web/public")["spec"] == EVERY_FIELD
    assert moved.api.create(stored("again", EVERY_FIELD))["spec"] == EVERY_FIELD
    moved.api.delete(LOAD_BALANCER, "web/again")


@pytest.mark.parametrize("name", BROKEN)
def test_a_stored_object_that_breaks_the_schema_takes_a_status(moved, name):
    written = moved.api.patch(LOAD_BALANCER, f"web/{name}", {"status": {"nodeLabel": "trial"}}, "status")
    assert (written["spec"], written["status"]["nodeLabel"]) == (BROKEN[name], "trial")


def test_a_later_upgrade_changes_the_adopted_crd(moved, tmp_path):
    helm_ok(moved, "upgrade", chart.RELEASE, chart_with_column(tmp_path, "Newer"))
    assert first_column(moved.api) == "Newer"


def test_the_operator_carries_on_where_the_old_controller_stopped(moved, start_operator):
    api = moved.api
    proxy = [api.get(kind_of(part), ref_of(part)) for part in old_proxy()]
    operator = start_operator(cluster=moved)

    wait_condition(api, stored("public", {}), "NodesReady")
    wait_condition(api, stored("public", {}), "ProxyReady", "False", "NotSupported")
    wait_condition(api, stored("public", {}), "ProvidersReady", "False", "NotSupported")
    for name in BROKEN:
        wait_condition(api, stored(name, {}), "Ready", "False", "InvalidSpec")
    wait_members(api, "web/deleted")
    operator.settle()

    assert members(api, "web/public") == {"edge-1"}
    assert taints(api, "edge-1") == [dedicated("web/public", "PreferNoSchedule")]
    assert label_key("web/bad-effect") in labels(api, "edge-2")
    assert taints(api, "edge-2") == [dedicated("web/bad-effect")]
    assert taints(api, "edge-3") == []
    assert [api.get(kind_of(part), ref_of(part)) for part in proxy] == proxy
