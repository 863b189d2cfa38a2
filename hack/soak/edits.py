"""Random changes to the model's world. They depend on the seed alone, never on the cluster."""

import dataclasses
import itertools
import random
from collections.abc import Sequence

from hack.cluster.objects import HOSTNAME, ZONE
from hack.faults.catalog import TARGET

from .model import EXCLUDED, Balancer, Choice, Inventory, Node, Profile, Thing, World

ANCHOR = "anchor"
# Each round removes the next of these. Removing one label again and again would count as a fight.
CANARIES = [f"example.com/canary-{number}" for number in range(64)]
_NODES = [f"node-{number}" for number in range(10)]
_GROUP, _RACK, _TIER, _PRESET = (f"example.com/{key}" for key in ("group", "rack", "tier", "preset"))
_VALUES = ("a", "b", "c")
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


def _fixed_nodes() -> dict[str, Node]:
    """A healthy node for each value that an inventory can give, which no inventory lists.

    A document that would leave a load balancer with no nodes is frozen, and the model has no freezing.
    """
    labels = {f"{key.partition('/')[2]}-{value}": {key: value} for key in (_RACK, _TIER) for value in _VALUES}
    return {name: Node({HOSTNAME: name, **own}) for name, own in labels.items()}


class Editor:
    def __init__(self, chance: random.Random):
        self._chance = chance
        self._births = itertools.count(1)
        self._makers = {
            **dict.fromkeys(_NODES, self._node),
            **dict.fromkeys(("inventory-a", "inventory-b"), self._inventory),
            **dict.fromkeys(("profile-a", "profile-b"), self._profile),
            **dict.fromkeys(("balancer-a", "balancer-b", "balancer-c"), self._balancer),
        }

    def first_world(self) -> World:
        """The fixed nodes, the proxy's node, the faults' node and their two sources are never edited."""
        return {
            **_fixed_nodes(),
            "proxy-node": Node({HOSTNAME: "proxy-node"}),
            ANCHOR: Balancer(Choice(("proxy-node",)), birth=0, effect="NoSchedule", proxy=True),
            TARGET: Node({HOSTNAME: TARGET}, ("theirs=kept:NoSchedule",)),
            "canary": Profile(Choice((TARGET,)), dict.fromkeys(CANARIES, "alive")),
            **{name: make(name) for name, make in self._makers.items()},
        }

    def edit(self, world: World) -> tuple[str, Thing | None]:
        """An object's name and its next version; None deletes it."""
        name = self._chance.choice(list(self._makers))
        old = world.get(name)
        if old and self._chance.random() < 0.2:
            return name, None
        if isinstance(old, Node):
            return name, self._churn(old)
        new = self._makers[name](name)
        if isinstance(old, Balancer) and isinstance(new, Balancer):
            new = dataclasses.replace(new, birth=old.birth)
        return name, new

    def _some(self, items: Sequence[str], least: int, most: int) -> tuple[str, ...]:
        return tuple(sorted(self._chance.sample(items, self._chance.randint(least, most))))

    def _labels(self, *keys: str) -> dict[str, str]:
        return {key: self._chance.choice(_VALUES) for key in keys}

    def _choice(self, *keys: str) -> Choice:
        if self._chance.random() < 0.3:
            return Choice(self._some(_NODES, 1, 5))
        return Choice(key=self._chance.choice(keys), values=self._some(_VALUES, 1, 3))

    def _foreign_taints(self) -> tuple[str, ...]:
        return self._some([f"theirs=kept:{effect}" for effect in _EFFECTS], 0, 3)

    def _node(self, name: str) -> Thing:
        # Profiles claim this very label too; where it was there first, it must outlive them.
        preset = {_PRESET: "yes"} if self._chance.random() < 0.5 else {}
        return Node({HOSTNAME: name, **self._labels(_GROUP, ZONE), **preset}, self._foreign_taints())

    def _churn(self, node: Node) -> Node:
        # Sickness is rarer than recovery, or the pools would have little to choose from.
        sick = self._chance.random() < 0.5 and node.healthy
        included = {key: value for key, value in node.labels.items() if key != EXCLUDED}
        return self._chance.choice(
            [
                dataclasses.replace(node, labels={**node.labels, **self._labels(_GROUP)}),
                dataclasses.replace(node, labels=included | ({EXCLUDED: ""} if sick else {})),
                dataclasses.replace(node, taints=self._foreign_taints()),
                dataclasses.replace(node, ready=not sick),
                dataclasses.replace(node, cordoned=sick),
            ]
        )

    def _inventory(self, _: str) -> Thing:
        hosts = self._some(_NODES, 3, len(_NODES))
        return Inventory({host: self._labels(*self._some((_RACK, _TIER), 1, 2)) for host in hosts})

    def _profile(self, name: str) -> Thing:
        offered = {_PRESET: "yes", **self._labels(_TIER, f"example.com/{name}")}
        labels = {key: offered[key] for key in self._some(list(offered), 1, 3)}
        taints = tuple(f"example.com/shared={name}:{effect}" for effect in self._some(_EFFECTS, 0, 2))
        return Profile(self._choice(_GROUP, _RACK), labels, taints)

    def _balancer(self, _: str) -> Thing:
        nodes = self._choice(_GROUP, _RACK, _TIER)
        replicas = 0 if nodes.names else self._chance.randint(0, 3)
        return Balancer(nodes, next(self._births), self._chance.choice(("", *_EFFECTS[:2])), replicas)
