"""Where the real scheduler puts the operator's replicas, and which version they run."""

import re

import pytest

from hack.cluster import ROOT, chart, eventually, run_cli
from hack.cluster.kinds import POD
from hack.cluster.objects import node

PLATFORM = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}


def pod_template():
    (deployment,) = (one for one in chart.render() if one["kind"] == "Deployment")
    return deployment["spec"]["template"]


@pytest.fixture
def scheduler(cluster):
    cluster.start_scheduler()
    yield
    cluster.stop_scheduler()


@pytest.mark.parametrize(
    ("zones", "second"),
    [
        ({"large": "", "medium": "", "small": ""}, "medium"),
        ({"large": "a", "medium": "a", "small": "b"}, "small"),
    ],
    ids=["no zones", "zones"],
)
def test_the_replicas_keep_apart_though_one_node_has_the_most_room(api, scheduler, zones, second):
    for name, cpu in (("large", 6400), ("medium", 200), ("small", 50)):
        room = {"cpu": f"{cpu}m", "memory": f"{cpu * 3}Mi", "pods": "110"}
        manifest = node(name, PLATFORM, zone=zones[name])
        manifest["status"] |= {"capacity": room, "allocatable": room}
        api.create(manifest)

    def place(name):
        template = pod_template()
        metadata = {"namespace": chart.OPERATOR_NAMESPACE, "name": name, **template["metadata"]}
        api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]})
        return eventually(lambda: api.get(POD, f"{chart.OPERATOR_NAMESPACE}/{name}")["spec"].get("nodeName"))

    assert [place("first"), place("second")] == ["large", second]


def test_the_chart_the_program_and_the_docs_have_one_version():
    version = pod_template()["spec"]["containers"][0]["image"].rpartition(":")[2]
    assert version in run_cli("--version").stdout.split()
    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    assert set(re.findall(r"lb-operator[:-](\d+\.\d+\.\d+)", pages)) == {version}
