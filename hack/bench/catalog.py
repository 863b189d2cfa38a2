"""Every scenario, by the cluster that it needs, in the order in which they run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from hack.cluster import Json

from . import against_floor, costs, ingresses, population, scenarios
from .report import Figure
from .stage import Stage


@dataclass(frozen=True)
class Setting:
    """Its scenarios share one control plane for each size."""

    make_node: Callable[[int], Json]
    pods_per_node: int
    scenarios: Mapping[str, Callable[[Stage], Iterator[Figure]]]


EVERYDAY = [
    Setting(
        population.kubelet_node,
        2,
        {
            "memory": scenarios.memory,
            "latency": against_floor.latency,
            "fan-out": against_floor.fan_out,
            "start-up": scenarios.start_up,
            "heartbeats": scenarios.heartbeats,
            "overtaking": scenarios.overtaking,
            "failover": scenarios.failover,
            "balancers": scenarios.many_balancers,
            "pools": costs.pools,
            "inventory": scenarios.inventory,
        },
    ),
    Setting(population.lean_node, 0, {"addresses": costs.addresses, "ingresses": ingresses.ingresses}),
]
MANY_SOURCES = [
    Setting(
        population.lean_node,
        0,
        {"pools": costs.pools, "large-inventory": costs.large_inventory, "sharing": costs.sharing},
    ),
    Setting(costs.node_with_large_ledger, 0, {"ledgers": costs.ledgers}),
]
NAMES = list({name: None for setting in (*EVERYDAY, *MANY_SOURCES) for name in setting.scenarios})
