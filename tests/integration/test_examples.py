"""The files in examples/ work as they are."""

import pytest
import yaml

from hack.cluster import ROOT

from helpers import add_nodes, dedicated, labels, members, taints

EXAMPLES = ROOT / "examples"


def apply_and_wait(cluster, name):
    cluster.kubectl("apply", "-f", EXAMPLES / name)
    cluster.kubectl("wait", "--for=condition=Ready", "-f", EXAMPLES / name)


# No operator runs here: it would fetch from the URLs that inventory examples name.
@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.yaml")), ids=lambda path: path.name)
def test_example_applies_with_no_unknown_field_or_warning(cluster, api, path):
    manifests = list(filter(None, yaml.safe_load_all(path.read_text())))
    for manifest in manifests:
        api.ensure_namespace(manifest["metadata"].get("namespace", "default"))

    applied = cluster.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-o", "name", "-f", path)

    assert len(applied.splitlines()) == len(manifests)


def test_loadbalancer_example_dedicates_its_nodes(cluster, api, operator):
    add_nodes(api, "edge-1", "edge-2", "worker-1")

    apply_and_wait(cluster, "loadbalancer.yaml")

    assert members(api, "default/public") == {"edge-1", "edge-2"}
    assert taints(api, "edge-1") == [dedicated("default/public")]


def test_pool_example_takes_a_node_in_each_zone(cluster, api, operator):
    add_nodes(api, "a-1", "a-2", "a-3", labels={"example.com/tier": "edge"}, zone="a")
    add_nodes(api, "b-1", labels={"example.com/tier": "edge"}, zone="b")
    operator.settle()

    apply_and_wait(cluster, "pool.yaml")

    assert sorted(name[0] for name in members(api, "default/edge")) == ["a", "b"]


def test_nodeprofile_example_marks_gpu_nodes(cluster, api, operator):
    add_nodes(api, "gpu-1", labels={"example.com/accelerator": "any"})
    add_nodes(api, "worker-1")
    operator.settle()

    apply_and_wait(cluster, "nodeprofile.yaml")

    assert labels(api, "gpu-1")["node-role.kubernetes.io/gpu"] == ""
    assert taints(api, "gpu-1") == ["example.com/gpu=reserved:NoSchedule"]
    assert taints(api, "worker-1") == []
