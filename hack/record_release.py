"""Records what a released $LB_OPERATOR stores and prints, for tests/integration/test_compatibility.py.

Usage: python -m hack.record_release tests/compatibility/VERSION
The folder must hold the release's examples/, and a change.yaml for `plan`. It may have more manifests in
from-docs.yaml, and the flags that those need in operator-flags.txt.
"""

import argparse
import json
from pathlib import Path

import yaml

from hack.cluster import ControlPlane, Json, Metrics, Operator, chart, eventually, run_cli
from hack.cluster.api import ref_of
from hack.cluster.kinds import (
    CONFIG_MAP,
    DAEMON_SET,
    DEPLOYMENT,
    HOST_INVENTORY,
    INGRESS_CLASS,
    LOAD_BALANCER,
    NODE,
    NODE_PROFILE,
    POD,
    SERVICE,
    SERVICE_ACCOUNT,
)
from hack.cluster.objects import load_balancer, node

_SOURCES = (HOST_INVENTORY, NODE_PROFILE, LOAD_BALANCER)
# Owners come before what they own.
_KINDS = (NODE, SERVICE_ACCOUNT, *_SOURCES, CONFIG_MAP, SERVICE, INGRESS_CLASS, DAEMON_SET, DEPLOYMENT, POD)
_NAMESPACES = ("", "default", "web", chart.OPERATOR_NAMESPACE)
_BUILT_IN = ("default", "kubernetes", chart.RELEASE, f"{chart.RELEASE}-agent")
AGENT_VALUES = ("--set=agent.enabled=true", "--set=agent.allowedRanges={192.0.2.0/28,2001:db8::/120}")


def series_of(metrics: Metrics) -> set[str]:
    """Each metric's name, with the names of its labels."""
    return {f"{one.name}{{{','.join(sorted(one.labels))}}}" for one in metrics.samples}


def flags_of(folder: Path) -> list[str]:
    path = folder / "operator-flags.txt"
    return path.read_text().split() if path.exists() else []


def manifests_of(folder: Path) -> list[Json]:
    paths = [*folder.glob("examples/*.yaml"), *folder.glob("from-docs.yaml")]
    manifests = (one for path in paths for one in yaml.safe_load_all(path.read_text()))
    return sorted(manifests, key=ref_of)


def outputs_of(cluster: ControlPlane, folder: Path) -> dict[str, Json]:
    """What each command prints with `-o json`."""
    commands = {
        "plan": ["plan", "-f", str(folder / "change.yaml")],
        **{f"explain {name}": ["explain", name] for name in ("edge-1", "gpu-1", "pool-a1", "pool-a2")},
    }
    common = [
        f"--kubeconfig={cluster.kubeconfig}",
        "-n",
        chart.OPERATOR_NAMESPACE,
        "-o",
        "json",
        *flags_of(folder),
    ]
    return {name: json.loads(run_cli(*command, *common).stdout) for name, command in commands.items()}


def _populate(cluster: ControlPlane, operator: Operator, folder: Path) -> None:
    api, tier = cluster.api, {"example.com/tier": "edge"}
    for name in ("edge-1", "edge-2", "worker-1", "worker-2", "worker-3", "worker-4"):
        api.create(node(name, {"theirs": "kept"}, taints=["theirs=kept:PreferNoSchedule"]))
    # The profile finds one of its labels already there, and overwrites another's value.
    api.create(node("gpu-1", {"example.com/accelerator": "a", "example.com/billing": "research"}))
    api.create(node("gpu-2", {"example.com/accelerator": "a", "example.com/billing": "other"}))
    for zone in "ab":
        api.create(node(f"pool-{zone}2", tier, zone=zone))
    api.create(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": "web", "name": "traefik"}}
    )
    spec = {"nodeName": "worker-1", "containers": [{"name": "app", "image": "app"}]}
    api.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "web", "name": "app"}, "spec": spec}
    )
    operator.settle()

    traefik = {"type": "traefik", "serviceAccountName": "traefik"}
    manifests = [
        *manifests_of(folder),
        load_balancer("web/anywhere", replicas=2, proxy=traefik),
        load_balancer(
            "web/pooled", selector={"matchLabels": tier}, replicas=1, failoverAfter="1h", proxy=traefik
        ),
    ]
    # In the order of a list, so that their ages are in the same order when they are made again.
    for manifest in sorted(manifests, key=ref_of):
        api.apply(manifest)
    for kind in _SOURCES:
        eventually(lambda: all("status" in one for one in api.items(kind)))  # noqa: B023
    operator.settle()
    # A pool that chose afresh would take these.
    for zone in "ab":
        api.create(node(f"pool-{zone}1", tier, zone=zone))
    operator.settle()


def _stored(cluster: ControlPlane) -> list[Json]:
    return [
        cluster.api.get(kind, ref_of(item))
        for kind in _KINDS
        for item in cluster.api.items(kind)
        if item["metadata"].get("namespace", "") in _NAMESPACES and item["metadata"]["name"] not in _BUILT_IN
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hack.record_release", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    with ControlPlane() as cluster:
        chart.install_access(cluster.api, *AGENT_VALUES)
        chart.install_crds(cluster.api, filter(None, yaml.safe_load_all(run_cli("crds").stdout)))
        cluster.api.ensure_namespace("web")
        operator = Operator(
            cluster.api, cluster.kubeconfig, cluster.folder / "operator.log", flags_of(folder)
        )
        operator.start()
        _populate(cluster, operator, folder)
        series = series_of(operator.metrics())
        operator.close()
        lines = (json.dumps(one, separators=(",", ":")) for one in _stored(cluster))
        (folder / "stored.jsonl").write_text("\n".join(lines) + "\n")
        (folder / "outputs.json").write_text(json.dumps(outputs_of(cluster, folder), indent=1) + "\n")
        (folder / "metrics.txt").write_text("\n".join(sorted(series)) + "\n")


if __name__ == "__main__":
    main()
