"""Builders for manifests, and the edits that kubelets and administrators make to nodes."""

import zlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from .api import Api, ApiError, Json
from .kinds import API_VERSION, GROUP, NODE

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
LEDGER = f"{GROUP}/claims"
DEDICATED = f"{GROUP}/dedicated"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def taint(text: str) -> Json:
    """From kubectl's notation, KEY[=VALUE]:EFFECT."""
    pair, _, effect = text.rpartition(":")
    key, _, value = pair.partition("=")
    return {"key": key, "effect": effect, **({"value": value} if value else {})}


def taint_text(one: Json) -> str:
    value = f"={one['value']}" if one.get("value") else ""
    return f"{one['key']}{value}:{one['effect']}"


def node_ip(name: str) -> str:
    """The address that `node` gives by default; from the range reserved for benchmarks."""
    high, low = divmod(zlib.crc32(name.encode()) % 65536, 256)
    return f"198.18.{high}.{low}"


def ready_condition(ready: bool | None) -> Json:
    """None is Unknown, the state of a node whose kubelet has gone silent."""
    status = "Unknown" if ready is None else str(ready)
    return {"type": "Ready", "status": status, "lastHeartbeatTime": now(), "lastTransitionTime": now()}


def node(
    name: str,
    labels: Mapping[str, str] | None = None,
    *,
    taints: Iterable[str | Json] = (),
    annotations: Mapping[str, str] | None = None,
    ready: bool | None = True,
    zone: str = "",
    ip: str = "",
) -> Json:
    """A node as a kubelet registers it."""
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": {HOSTNAME: name[:63], **({ZONE: zone} if zone else {}), **(labels or {})},
            "annotations": dict(annotations or {}),
        },
        "spec": {"taints": [taint(one) if isinstance(one, str) else one for one in taints]},
        "status": {
            "conditions": [ready_condition(ready)],
            "addresses": [
                {"type": "InternalIP", "address": ip or node_ip(name)},
                {"type": "Hostname", "address": name},
            ],
        },
    }


def load_balancer(
    ref: str, *, proxy: Json | None = None, providers: Json | None = None, **nodes: object
) -> Json:
    """`ref` is "namespace/name"; the other keywords are the fields of spec.nodes."""
    namespace, name = ref.split("/")
    spec = {"nodes": nodes, "proxy": proxy, "providers": providers}
    return _source(
        "LoadBalancer", {key: value for key, value in spec.items() if value}, name, namespace=namespace
    )


def node_profile(name: str, nodes: Json, *, taints: Iterable[str] = (), **spec: object) -> Json:
    parsed = [taint(one) for one in taints]
    return _source("NodeProfile", {"nodes": nodes, **spec, **({"taints": parsed} if parsed else {})}, name)


def host_inventory(name: str, **spec: object) -> Json:
    return _source("HostInventory", spec, name)


def bgp_neighbor(name: str, **spec: object) -> Json:
    """A field that is None is left out."""
    return _source("BGPNeighbor", {key: value for key, value in spec.items() if value is not None}, name)


def config_map(ref: str, data: Mapping[str, str]) -> Json:
    namespace, name = ref.split("/")
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": dict(data)}


def _source(kind: str, spec: Mapping[str, object], name: str, **metadata: str) -> Json:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def set_labels(api: Api, name: str, labels: Mapping[str, str | None]) -> None:
    api.patch(NODE, name, {"metadata": {"labels": labels}})


def set_ready(api: Api, name: str, ready: bool | None) -> None:
    api.patch(NODE, name, {"status": {"conditions": [ready_condition(ready)]}}, "status")


def heartbeat(api: Api, name: str, at: str = "") -> None:
    """Changes lastHeartbeatTime and nothing else."""
    operation = {"op": "replace", "path": "/status/conditions/0/lastHeartbeatTime", "value": at or now()}
    api.request("PATCH", f"{NODE.path(name)}/status", [operation], "application/json-patch+json")


def cordon(api: Api, name: str, cordoned: bool = True) -> None:
    api.patch(NODE, name, {"spec": {"unschedulable": cordoned}})


def edit_taints(api: Api, name: str, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    """As a well-behaved client does it: guarded by the resource version, and again on a conflict."""
    added, removed = [taint(one) for one in add], set(remove)
    while True:
        current = api.get(NODE, name)
        kept = [one for one in current["spec"].get("taints", []) if taint_text(one) not in removed]
        guard = {"resourceVersion": current["metadata"]["resourceVersion"]}
        try:
            api.patch(NODE, name, {"metadata": guard, "spec": {"taints": kept + added}})
            return
        except ApiError as error:
            if error.code != 409:
                raise
