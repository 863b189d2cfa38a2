"""Compares the cluster with the model."""

import json
from collections.abc import Iterator, Mapping, Sequence

from hack.cluster import Api, Json
from hack.cluster.api import ref_of
from hack.cluster.kinds import HOST_INVENTORY, LOAD_BALANCER, NODE, NODE_PROFILE
from hack.cluster.objects import LEDGER
from hack.faults.vigil import ALIVE, Loss, marks_of

from . import model
from .model import Marks, Node, World

Members = Mapping[str, set[str]]


def members_in(world: World, nodes: Sequence[Json]) -> Members:
    return {
        pool: {ref_of(node) for node in nodes if model.label_of(pool) in node["metadata"]["labels"]}
        for pool in model.pools_of(world)
    }


def _ledger_keys(node: Json) -> set[str]:
    ledger = json.loads(node["metadata"].get("annotations", {}).get(LEDGER, '{"sources":{}}'))
    return {key for entry in ledger["sources"].values() for keys in entry.values() for key in keys}


def _owned_keys(marks: Marks, node: Node) -> set[str]:
    foreign = Marks({})
    foreign.add_taints(node.taints)
    return (marks.labels.keys() - node.labels.keys()) | set(
        map(":".join, marks.taints.keys() - foreign.taints)
    )


def _mismatch(what: str, found: set[str], wanted: set[str]) -> Iterator[str]:
    if found != wanted:
        yield f"{what} lacks {sorted(wanted - found)} and should not have {sorted(found - wanted)}"


def differences(api: Api, world: World) -> Iterator[str]:
    nodes = api.items(NODE)
    members = members_in(world, nodes)
    for key, pool in model.pools_of(world).items():
        yield from (f"the pool {key} {problem}" for problem in model.pool_problems(world, pool, members[key]))
    for node in nodes:
        name = ref_of(node)
        marks = model.wanted(world, name, {pool for pool in members if name in members[pool]})
        yield from _mismatch(name, marks_of(node), marks.texts())
        owned = _owned_keys(marks, model.all_of(world, Node)[name])
        yield from _mismatch(f"the ledger of {name}", _ledger_keys(node), owned)
    for source in (one for kind in (LOAD_BALANCER, NODE_PROFILE, HOST_INVENTORY) for one in api.items(kind)):
        if source.get("status", {}).get("observedGeneration") != source["metadata"]["generation"]:
            yield f"the status of {ref_of(source)} is out of date"


def wrongful(losses: Sequence[Loss], history: Sequence[World], members: Members) -> list[Loss]:
    kept = model.never_unwanted(history, members)
    return [loss for loss in losses if loss.what == ALIVE or loss.what in kept[loss.subject]]
