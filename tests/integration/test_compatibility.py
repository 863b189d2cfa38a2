"""What a release's docs showed still works. The fixtures in tests/compatibility/ are never adapted.

hack/record_release.py had each released program make stored.jsonl, outputs.json and metrics.txt. The
releases' example operator is built in test_install.py.
"""

import json
import re
import shutil

import pytest
import yaml

from hack.cluster import ROOT, chart, eventually
from hack.cluster.api import kind_of, ref_of
from hack.cluster.kinds import NODE
from hack.cluster.objects import LEDGER, now, set_labels
from hack.record_release import AGENT_VALUES, flags_of, manifests_of, outputs_of, series_of

from helpers import (
    add_nodes,
    labels,
    labels_of,
    status,
    taints,
    taints_of,
    wait_condition,
    wait_equal,
    wait_label,
)

SOURCE_KINDS = ("LoadBalancer", "NodeProfile", "HostInventory")


@pytest.fixture(params=["0.1.0", "0.1.0-540de0e"])
def release(request, api):
    """The folder of a release's fixtures. The first two releases had the same version."""
    folder = ROOT / "tests/compatibility" / request.param
    if flags_of(folder):
        chart.install_access(api, *AGENT_VALUES)
    return folder


def stored(release, *kinds):
    everything = map(json.loads, (release / "stored.jsonl").read_text().splitlines())
    return [one for one in everything if not kinds or one["kind"] in kinds]


def restore(api, release):
    """Stores the release's objects again. Only their uids are new, and their timers start afresh."""
    uids = {}
    for recorded in stored(release):
        text = re.sub(r'"since": "[^"]+"', f'"since": "{now()}"', json.dumps(recorded))
        for old, new in uids.items():
            text = text.replace(old, new)
        manifest = json.loads(text)
        del manifest["metadata"]["resourceVersion"]
        if manifest["kind"] == "Service":
            del manifest["spec"]["clusterIP"], manifest["spec"]["clusterIPs"]
        uids[recorded["metadata"]["uid"]] = api.create(manifest)["metadata"]["uid"]
        if recorded["kind"] in SOURCE_KINDS:
            api.patch(kind_of(manifest), ref_of(manifest), {"status": manifest["status"]}, "status")


def lost(old, new, path=""):
    """Where `new` lacks or has changed what `old` has. It may add fields, and reword sentences."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [place for key in old for place in lost(old[key], new.get(key, KeyError), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [place for pair in zip(old, new, strict=True) for place in lost(*pair, f"{path}[]")]
    reworded = path.endswith((".message", ".pools[].reason")) and isinstance(new, str)
    return [] if old == new or reworded else [f"{path}: {old!r} became {new!r}"]


def marks(nodes):
    return {
        ref_of(one): (labels_of(one), taints_of(one), one["metadata"].get("annotations", {})) for one in nodes
    }


def test_the_comparison_notices_a_lost_or_changed_field():
    assert not lost({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}]})
    assert all(lost({"a": [{"b": None}]}, {"a": new}) for new in ([], [{}], [{"b": 2}], None))


def test_an_upgrade_writes_to_no_node_deletes_nothing_and_keeps_its_metrics(
    cluster, api, start_operator, release
):
    sources = stored(release, *SOURCE_KINDS)
    restore(api, release)
    mark = cluster.audit.mark()
    operator = start_operator(*flags_of(release))
    eventually(lambda: "watching" in operator.log())
    operator.settle()
    for source in sources:
        (ready,) = (one for one in source["status"]["conditions"] if one["type"] == "Ready")
        wait_condition(api, source, state=ready["status"])
    operator.settle()

    assert cluster.audit.writes(mark, "nodes") == []
    assert [write for write in cluster.audit.writes(mark) if write.verb == "delete"] == []
    assert marks(api.items(NODE)) == marks(stored(release, "Node"))
    for source in sources:
        if vips := source["spec"].get("providers", {}).get("floating", {}).get("vips"):
            assert status(api, source)["accessIPs"] == source["status"]["accessIPs"] == vips

    # The marks are still its own: it repairs them, and releases only what the ledger records.
    set_labels(api, "edge-1", {"example.com/rack": None})
    wait_label(api, "edge-1", "example.com/rack", "07")
    released = set((release / "metrics.txt").read_text().split())
    wait_equal(lambda: released - series_of(operator.metrics()), set())
    for source in sources:
        api.delete(kind_of(source), ref_of(source))
    eventually(lambda: not any(LEDGER in one[2] for one in marks(api.items(NODE)).values()))
    assert labels(api, "gpu-1")["example.com/billing"] == "research"
    assert labels(api, "edge-1") == {"kubernetes.io/hostname": "edge-1", "theirs": "kept"}
    assert taints(api, "edge-1") == ["theirs=kept:PreferNoSchedule"]


def test_its_commands_work_and_print_the_same_json(cluster, api, cli, release):
    restore(api, release)
    recorded = json.loads((release / "outputs.json").read_text())
    # The proxies' objects may differ, if only because they name their owners' uids, which are new here.
    recorded["plan"].pop("objects", None)
    assert lost(recorded, outputs_of(cluster, release)) == []

    command = ("plan", "-n", "lb-system", "-o", "json", "-f", release / "examples", *flags_of(release))
    planned = json.loads(cli(*command).stdout)
    assert (planned["nodes"], planned.get("addresses")) == ([], None)
    # That example lacks its token.
    assert {one["source"] for one in planned["frozen"]} <= {"HostInventory/netbox"}
    assert "delete" not in {one["action"] for one in planned["objects"]}
    assert "edge-1" in cli("pods", "web/public", "--timeout=20s").stdout
    assert len(list(filter(None, yaml.safe_load_all(cli("crds").stdout)))) >= 3
    assert cli("mark-node", "worker-2", "--role=a", "--taint=b=c:NoSchedule", "--timeout=20s").returncode == 0
    assert "b=c:NoSchedule" in taints(api, "worker-2")
    assert cli("cleanup").returncode == 0
    assert not any(LEDGER in one[2] for one in marks(api.items(NODE)).values())


def test_its_examples_apply_and_mark_fresh_nodes_as_they_did(cluster, api, operator, release):
    add_nodes(api, "edge-1", "edge-2", labels={"theirs": "kept"}, taints=["theirs=kept:PreferNoSchedule"])
    text = yaml.safe_dump_all(manifests_of(release))
    cluster.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", "-", stdin=text)
    edges = (one for one in stored(release, "Node") if ref_of(one).startswith("edge-"))
    wait_equal(lambda: marks(api.items(NODE)), marks(edges))


def test_its_values_for_the_agent_reach_the_daemon_set():
    values = ROOT / "tests/compatibility/0.1.0-540de0e/every-value.yaml"
    (agent,) = (
        one for one in chart.render(f"-f{values}", "--set=dryRun=false") if one["kind"] == "DaemonSet"
    )
    pod = agent["spec"]["template"]["spec"]
    container = pod["containers"][0]
    assert (pod["priorityClassName"], container["resources"]["limits"]) == ("urgent", {"memory": "96Mi"})
    assert {"--bind-address=:9477", *flags_of(values.parent)[1:]} <= set(container["args"])


def test_its_flags_are_accepted(cluster, start_operator, release):
    operator = start_operator("run", f"--master={cluster.url}", *(release / "flags.txt").read_text().split())
    assert any("dry run" in json.loads(line)["message"] for line in operator.log().splitlines())


@pytest.mark.parametrize("reuse_values", [False, True], ids=["new defaults", "reuse-values"])
def test_its_chart_values_reach_the_objects(cluster, tmp_path, start_operator, release, reuse_values):
    folder = shutil.copytree(chart.CHART, tmp_path / "chart")
    if reuse_values:
        # `helm upgrade --reuse-values` puts the old release's values in place of the new defaults.
        shutil.copy(release / "default-values.yaml", folder / "values.yaml")

    def render(name):
        result = cluster.run("helm", "template", "x", folder, "-n", "lb-system", "-f", release / name)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "kind: Deployment" in render("default-values.yaml")
    text = render("every-value.yaml")
    given = (release / "every-value.yaml").read_text().replace('"', " ").replace(",", " ").replace("}", " ")
    markers = {word.strip("{:]") for word in given.split() if word.strip("{").startswith("example.com/")}
    assert len(markers) > 10
    assert {marker for marker in markers if marker not in text} == set()

    (deployment,) = (one for one in yaml.safe_load_all(text) if one and one["kind"] == "Deployment")
    arguments = deployment["spec"]["template"]["spec"]["containers"][0]["args"]
    assert {"--workers=3", "--pod-cleanup=cluster", "--dry-run", "--watch-timeout=20s"} <= set(arguments)
    start_operator(*(one for one in arguments if "-bind-address=" not in one))
