"""Benchmarks $LB_OPERATOR on a throwaway control plane. Markdown goes to stdout, progress to stderr."""

import argparse
import json
import sys
import time

from hack.cluster import ControlPlane, run_cli
from hack.cluster.kinds import NODE

from .population import node_name
from .report import Figure, figures_table, growth_table, hardware
from .scenarios import SCENARIOS
from .stage import Stage
from .wire import CONNECTIONS

_FEWEST_NODES = 20
_FLOOR = (
    "A floor is the time that the same writes take with no operator: the write to the LoadBalancer, then the "
    f"operator's node patches, ready-made, as its ServiceAccount, on {CONNECTIONS} open connections. Both "
    "sides are timed until a watch shows the last node changed, and take turns. In a fan-out, the CPU time "
    "of the floor's own client is taken off the floor."
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m hack.bench", description=__doc__)
    parser.add_argument(
        "--nodes", type=int, nargs="+", default=[500, 5000], metavar="N", help="cluster sizes"
    )
    names = list(SCENARIOS)
    parser.add_argument(
        "--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names)
    )
    parser.add_argument(
        "--rounds", type=int, default=4, help="turns that the operator and the floor each get"
    )
    arguments = parser.parse_args()
    if min(arguments.nodes) < _FEWEST_NODES or arguments.rounds < 1:
        parser.error(f"--nodes must be at least {_FEWEST_NODES}, and --rounds at least 1")
    return arguments


def measure(nodes: int, names: list[str], rounds: int) -> list[Figure]:
    began = time.monotonic()

    def progress(step: str) -> None:
        print(f"[{nodes} nodes, {time.monotonic() - began:3.0f}s] {step}", file=sys.stderr, flush=True)

    with ControlPlane(audit=False) as cluster:
        stage = Stage(cluster, nodes, rounds)
        progress(f"loading kube-apiserver {cluster.api.request('GET', '/version')['gitVersion']}")
        stage.populate()
        size = len(json.dumps(cluster.api.get(NODE, node_name(0)), separators=(",", ":")))
        progress(f"loaded; a node is {size / 1000:.1f} kB")
        figures: list[Figure] = []
        for name in filter(names.__contains__, SCENARIOS):
            figures += SCENARIOS[name](stage)
            progress(f"measured {name}")
    return figures


def main() -> None:
    arguments = parse_arguments()
    results = {}
    for nodes in arguments.nodes:
        results[nodes] = measure(nodes, arguments.only, arguments.rounds)
        print(figures_table(nodes, results[nodes]), end="\n\n", flush=True)
    if len(results) > 1:
        print(growth_table(results), end="\n\n")
    print(_FLOOR, end="\n\n")
    print(f"{run_cli('--version').stdout.strip()} on {hardware()}, shared with etcd and kube-apiserver.")


if __name__ == "__main__":
    main()
