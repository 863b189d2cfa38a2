"""`lb-operator export` prints profiles that take over what was set by hand, and change nothing."""

import pytest
import yaml

from hack.cluster.kinds import NODE, NODE_PROFILE
from hack.cluster.objects import LEDGER, load_balancer, node_profile, taint

from helpers import (
    add_nodes,
    apply_ready,
    labels,
    labels_of,
    taints,
    taints_of,
    wait_condition,
    wait_taints,
)

WELL_KNOWN = {
    "kubernetes.io/os": "linux",
    "node-role.kubernetes.io/control-plane": "true",
    "feature.node.kubernetes.io/cpu-cpuid.AVX": "true",
    "nvidia.com/gpu.present": "true",
    "eks.amazonaws.com/nodegroup": "a",
}


@pytest.fixture
def export(cli):
    def run(*flags):
        result = cli("export", "--namespace", "lb-system", *flags)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def marks(api):
    return {one["metadata"]["name"]: (labels_of(one), taints_of(one)) for one in api.items(NODE)}


def specs(text):
    return {one["metadata"]["name"]: one["spec"] for one in yaml.safe_load_all(text)}


def apply_with_kubectl(cluster, operator, tmp_path, text):
    (tmp_path / "profiles.yaml").write_text(text)
    cluster.kubectl("apply", "-f", tmp_path / "profiles.yaml")
    for profile in yaml.safe_load_all(text):
        wait_condition(cluster.api, profile)
    operator.settle()


def test_it_groups_what_people_set_and_applying_it_changes_no_mark(cluster, api, operator, export, tmp_path):
    gpu = {"node-role.kubernetes.io/gpu": "", "example.com/rack": "07", "ssd": "yes", "on": "1e3"}
    add_nodes(api, "g1", "10", labels={**gpu, **WELL_KNOWN}, taints=["gpu=true:NoSchedule"])
    foreign = ["node.kubernetes.io/unreachable:NoExecute", "ToBeDeletedByClusterAutoscaler=1:NoSchedule"]
    add_nodes(api, "plain", labels={"ssd": "yes", "team": "web"}, taints=foreign)
    apply_ready(api, node_profile("ours", {"names": ["plain"]}, labels={"team": "web", "managed": "a"}))
    apply_ready(api, load_balancer("web/public", names=["g1"], taintEffect="NoSchedule"))
    before = marks(api)

    text = export()

    assert specs(text) == {
        "ssd-yes": {"adopt": True, "labels": {"ssd": "yes"}, "nodes": {"names": ["10", "g1", "plain"]}},
        "gpu": {
            "adopt": True,
            "roles": ["gpu"],
            "labels": {"example.com/rack": "07", "on": "1e3"},
            "taints": [taint("gpu=true:NoSchedule")],
            "nodes": {"names": ["10", "g1"]},
        },
    }
    apply_with_kubectl(cluster, operator, tmp_path, text)
    assert marks(api) == before
    assert export() == ""

    api.delete(NODE_PROFILE, "gpu")
    wait_taints(api, "10", *(set(before["10"][1]) - {"gpu=true:NoSchedule"}))
    assert labels(api, "10") == {"kubernetes.io/hostname": "10", "ssd": "yes", **WELL_KNOWN}


def test_it_goes_by_who_wrote_a_mark_and_names_what_it_leaves_out(cluster, api, cli):
    passing = "node.cilium.io/agent-not-ready"
    add_nodes(api, "a", labels=WELL_KNOWN, taints=[f"{passing}:NoSchedule"])
    by_hand = {"svccontroller.k3s.cattle.io/enablelb": "true", "topology.kubernetes.io/zone": "north"}
    cluster.kubectl("label", "node", "a", *map("=".join, by_hand.items()))
    cluster.kubectl("taint", "node", "a", "nvidia.com/gpu=present:NoSchedule")
    cluster.kubectl("label", "node", "a", "acme.example/firmware=7", "--field-manager=acme-operator")

    result = cli("export", "--namespace", "lb-system")

    (spec,) = specs(result.stdout).values()
    assert (spec["labels"], spec["taints"]) == (by_hand, [taint("nvidia.com/gpu=present:NoSchedule")])
    assert "acme-operator wrote them: label acme.example/firmware" in result.stderr
    assert [key for key in (*WELL_KNOWN, passing) if key not in result.stderr] == []


def test_its_names_neither_replace_a_profile_nor_hide_a_label_from_one(
    cluster, api, operator, export, tmp_path
):
    add_nodes(api, "a", labels={"tier": "edge"})
    add_nodes(api, "b", labels={"disk": "ssd"})
    apply_ready(api, node_profile("edge", {"selector": {"matchLabels": {"tier": "edge"}}}, roles=["edge"]))
    apply_ready(api, node_profile("disk-ssd", {"names": ["a"]}, taints=["fast:PreferNoSchedule"]))
    before = marks(api)

    text = export()

    assert specs(text).keys() == {"0-tier-edge", "disk-ssd-2"}
    apply_with_kubectl(cluster, operator, tmp_path, text)
    assert marks(api) == before
    assert "fast:PreferNoSchedule" in taints(api, "a")


def test_a_selector_limits_the_nodes_and_an_unreadable_ledger_is_left_out(api, cli, export):
    add_nodes(api, "a", labels={"site": "x", "disk": "ssd"})
    add_nodes(api, "b", labels={"site": "y", "disk": "ssd"})
    add_nodes(api, "damaged", labels={"site": "x"}, annotations={LEDGER: "{"})

    first, second = specs(export("-l", "site=x")), specs(export("-l", "site=y"))

    assert [spec["nodes"]["names"] for spec in [*first.values(), *second.values()]] == [["a"], ["b"]]
    assert first.keys().isdisjoint(second)
    assert "damaged" in cli("export").stderr
    assert cli("export", "-l", "a in (").returncode == 2
