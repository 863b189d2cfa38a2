"""What the nodes should carry, worked out from the documented rules alone.

It shares no code with the operator. A pool's choice depends on history, so the model is told the members and
judges them by what must hold for any choice.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import TypeVar

from hack.cluster.kinds import GROUP

T = TypeVar("T")
Labels = Mapping[str, str]

NAMESPACE = "web"
EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"


@dataclass(frozen=True)
class Node:
    """With only what others have put on it. Taints are in kubectl's notation."""

    labels: Labels
    taints: tuple[str, ...] = ()
    ready: bool = True
    cordoned: bool = False

    @property
    def healthy(self) -> bool:
        return self.ready and not self.cordoned and EXCLUDED not in self.labels


@dataclass(frozen=True)
class Choice:
    """By names, or else by `key in (values)`."""

    names: tuple[str, ...] = ()
    key: str = ""
    values: tuple[str, ...] = ()

    def takes(self, name: str, labels: Labels) -> bool:
        return name in self.names if self.names else labels.get(self.key) in self.values


@dataclass(frozen=True)
class Inventory:
    hosts: Mapping[str, Labels]


@dataclass(frozen=True)
class Profile:
    nodes: Choice
    labels: Labels
    taints: tuple[str, ...] = ()


@dataclass(frozen=True)
class Balancer:
    nodes: Choice
    # Lower is older.
    birth: int
    effect: str = ""
    replicas: int = 0
    proxy: bool = False


Thing = Node | Inventory | Profile | Balancer
# By name, which is unique across the kinds.
World = Mapping[str, Thing]


@dataclass
class Marks:
    labels: dict[str, str]
    # Values by key and effect.
    taints: dict[tuple[str, str], str] = field(default_factory=dict)

    def add_taints(self, taints: Sequence[str]) -> None:
        for text in taints:
            pair, _, effect = text.rpartition(":")
            key, _, value = pair.partition("=")
            self.taints[key, effect] = value

    def texts(self) -> set[str]:
        labels = {f"label {key}={value}" for key, value in self.labels.items()}
        return labels | {f"taint {key}={value}:{effect}" for (key, effect), value in self.taints.items()}


def all_of(world: World, kind: type[T]) -> dict[str, T]:
    return {name: thing for name, thing in sorted(world.items()) if isinstance(thing, kind)}


def pools_of(world: World) -> dict[str, Balancer]:
    return {name: balancer for name, balancer in all_of(world, Balancer).items() if balancer.replicas}


def label_of(balancer: str) -> str:
    return f"{GROUP}/{NAMESPACE}.{balancer}"


def _before_balancers(world: World, name: str) -> Marks:
    """Inventories by name, then profiles by name; each sees what came before, and the later one wins."""
    node = all_of(world, Node)[name]
    marks = Marks(dict(node.labels))
    marks.add_taints(node.taints)
    for inventory in all_of(world, Inventory).values():
        marks.labels |= inventory.hosts.get(name, {})
    for profile in all_of(world, Profile).values():
        if profile.nodes.takes(name, marks.labels):
            marks.labels |= profile.labels
            marks.add_taints(profile.taints)
    return marks


def wanted(world: World, name: str, pools: Set[str]) -> Marks:
    """Every label and taint of a node that is a member of these pools."""
    marks = _before_balancers(world, name)
    for key, balancer in sorted(all_of(world, Balancer).items(), key=lambda item: item[1].birth):
        if key in pools if balancer.replicas else balancer.nodes.takes(name, marks.labels):
            marks.labels[label_of(key)] = "true"
            if balancer.effect:
                marks.taints.setdefault((f"{GROUP}/dedicated", balancer.effect), f"{NAMESPACE}.{key}")
    return marks


def _matches(world: World, pool: Balancer) -> dict[str, Node]:
    nodes = all_of(world, Node).items()
    return {
        name: node for name, node in nodes if pool.nodes.takes(name, _before_balancers(world, name).labels)
    }


def _healthy_matches(world: World, pool: Balancer) -> set[str]:
    return {name for name, node in _matches(world, pool).items() if node.healthy}


def pool_problems(world: World, pool: Balancer, members: Set[str]) -> Iterator[str]:
    healthy = _healthy_matches(world, pool)
    if strangers := members - _matches(world, pool).keys():
        yield f"holds {sorted(strangers)}, which do not match"
    if len(members) > pool.replicas:
        yield f"holds {sorted(members)}, more than {pool.replicas}"
    if len(members & healthy) < min(pool.replicas, len(healthy)):
        yield f"holds {sorted(members)}, though it wants {pool.replicas} and {sorted(healthy)} are healthy"


def _views(history: Sequence[World]) -> list[World]:
    """Watches lag apart, so the operator may see any version of one object beside any of another."""
    names = sorted({name for world in history for name in world})
    versions = [
        [thing for thing, _ in itertools.groupby(world.get(name) for world in history)] for name in names
    ]
    return [
        {name: thing for name, thing in zip(names, things, strict=True) if thing}
        for things in itertools.product(*versions)
    ]


def never_unwanted(history: Sequence[World], members: Mapping[str, Set[str]]) -> dict[str, set[str]]:
    """By node, the marks that nothing in this history gives a reason to remove.

    `members` are the pools' at its start. A pool whose spec and members stayed sound may drop none of them.
    """
    views = _views(history)
    steady = {
        key
        for key, pool in pools_of(history[0]).items()
        if all(view.get(key) == pool and members[key] <= _healthy_matches(view, pool) for view in views)
    }
    kept: dict[str, set[str]] = {}
    for view in views:
        for name in all_of(view, Node):
            surely = {key for key in steady if name in members[key]}
            # Joining an older pool takes the shared taint from a younger load balancer.
            marks = wanted(view, name, surely).texts() & wanted(view, name, pools_of(view).keys()).texts()
            kept[name] = kept.get(name, marks) & marks
    return kept
