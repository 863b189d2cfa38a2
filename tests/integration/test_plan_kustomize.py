"""`plan` refuses a Kustomization, and reads what `kubectl kustomize` makes of it."""

import json

import yaml

from hack.cluster.objects import node_profile

from helpers import add_nodes, write_manifests


def test_an_overlay_is_refused_and_its_pipe_shows_the_change(cluster, api, cli, tmp_path):
    add_nodes(api, "a")
    base, overlay = tmp_path / "fleet/base", tmp_path / "fleet/overlay"
    for folder in (base, overlay):
        folder.mkdir(parents=True)
    write_manifests(base / "edge.yaml", node_profile("edge", {"names": ["a"]}, labels={"tier": "edge"}))
    (base / "Kustomization").write_text("resources: [edge.yaml]\n")
    (overlay / "a-patch.yaml").write_text(
        "- {op: add, path: /spec/taints, value: [{key: t, effect: NoExecute}]}\n"
    )
    kustomization = yaml.safe_dump(
        {
            "apiVersion": "kustomize.config.k8s.io/v1beta1",
            "kind": "Kustomization",
            "resources": ["../base"],
            "patches": [{"path": "a-patch.yaml", "target": {"kind": "NodeProfile"}}],
        }
    )
    (overlay / "kustomization.yaml").write_text(kustomization)

    for flags, named in [
        (("-R", "-f", base.parent), base),
        (("-f", overlay), overlay),
        (("-f", overlay / "kustomization.yaml"), overlay),
        (("--delete", overlay), overlay),
        (("-f", "-"), "FOLDER"),
    ]:
        refused = cli("plan", *flags, stdin=kustomization)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert f"kubectl kustomize {named} | lb-operator plan -f -" in refused.stderr

    flux = "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\n"
    planned = cli("plan", "-o", "json", "-f", "-", stdin=cluster.kubectl("kustomize", overlay) + flux)
    assert [one["effect"] for one in json.loads(planned.stdout)["nodes"][0]["addTaints"]] == ["NoExecute"]
