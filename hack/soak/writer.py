"""Makes the cluster follow the model's world, as users and kubelets would."""

import json

from hack.cluster import Api, Json, eventually, objects
from hack.cluster.api import kind_of, ref_of
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import LOAD_BALANCER

from .model import NAMESPACE, Balancer, Choice, Inventory, Node, Profile, Thing


def _nodes_field(choice: Choice) -> Json:
    if choice.names:
        return {"names": choice.names}
    requirement = {"key": choice.key, "operator": "In", "values": choice.values}
    return {"selector": {"matchExpressions": [requirement]}, "limit": "100%"}


def _manifest(name: str, thing: Thing) -> Json:
    match thing:
        case Node():
            return objects.node(name, thing.labels, taints=thing.taints)
        case Inventory():
            source = {"configMap": {"name": name, "key": "hosts"}}
            return objects.host_inventory(name, source=source, format="json", maxRemovals="100%")
        case Profile():
            return objects.node_profile(
                name, _nodes_field(thing.nodes), labels=thing.labels, taints=thing.taints
            )
        case Balancer():
            taint: Json = {"taintEffect": thing.effect} if thing.effect else {}
            pool: Json = {"replicas": thing.replicas, "failoverAfter": "1s"} if thing.replicas else {}
            return objects.load_balancer(
                f"{NAMESPACE}/{name}",
                proxy={"type": "traefik"} if thing.proxy else None,
                **_nodes_field(thing.nodes),
                **taint,
                **pool,
            )


def _update_node(api: Api, name: str, old: Node, new: Node) -> None:
    if old.labels != new.labels:
        objects.set_labels(api, name, {**dict.fromkeys(old.labels), **new.labels})
    if old.taints != new.taints:
        objects.edit_taints(api, name, add=new.taints, remove=old.taints)
    if old.ready != new.ready:
        objects.set_ready(api, name, new.ready)
    if old.cordoned != new.cordoned:
        objects.cordon(api, name, new.cordoned)


def _wait_until_younger_than_all(api: Api) -> None:
    """Creation times count whole seconds, and the model knows no tie."""
    newest = max((one["metadata"]["creationTimestamp"] for one in api.items(LOAD_BALANCER)), default="")
    eventually(lambda: objects.now() > newest)


def write(api: Api, name: str, old: Thing | None, new: Thing | None) -> None:
    match old, new:
        case Node(), Node():
            _update_node(api, name, old, new)
        case None, Node():
            api.create(_manifest(name, new))
        case _, Inventory():
            hosts = json.dumps([{"hostname": host, "labels": labels} for host, labels in new.hosts.items()])
            api.apply(objects.config_map(f"{OPERATOR_NAMESPACE}/{name}", {"hosts": hosts}))
            api.apply(_manifest(name, new))
        case None, Balancer():
            _wait_until_younger_than_all(api)
            api.apply(_manifest(name, new))
        case _, Profile() | Balancer():
            api.apply(_manifest(name, new))
        case _, None if old:
            manifest = _manifest(name, old)
            api.delete(kind_of(manifest), ref_of(manifest))
