"""Measures Services of type LoadBalancer on two test hosts. The table goes to stdout, progress to stderr."""

import argparse
import contextlib
import itertools
import sys
import time
from collections.abc import Iterator

from hack.cluster import Operator, eventually, run_cli
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import LEASE, SERVICE
from hack.cluster.objects import cordon, load_balancer
from hack.cluster.services import addresses_of, service
from hack.hosts import Network, Site, control_plane, fetch, sandbox
from hack.hosts.floating import Connections, orders
from hack.hosts.kube_proxy import translate
from hack.hosts.spread import REF, HostServer
from hack.procfs import cpu_seconds

from .many_addresses import RANGE, VALUES, at_rest, route_to_segment, times_announced
from .report import hardware
from .targets import Row, Samples, Table
from .wire import Writers, encode

_PATIENCE = 900
_CONNECTIONS = 50
_NEW_SERVICES = 10
# The most that each figure may be, by the number of Services.
_TARGETS: dict[int, dict[str, float]] = {
    1: {"dies": 400},
    1000: {"dies": 500, "agent": 24, "agent-cpu": 1, "operator": 32, "new": 300},
}


class Stage:
    def __init__(self, site: Site, operator: Operator):
        self.site, self.api, self.operator = site, site.api, operator
        self.count = 0
        self._names = (f"web/s{number}" for number in itertools.count())

    def row(self, name: str, unit: str, key: str = "") -> Row:
        return Row(f"With {self.count:,}: {name}", _TARGETS.get(self.count, {}).get(key), unit)

    def held(self) -> dict[str, list[str]]:
        """The addresses by holder, as the orders have them."""
        held: dict[str, list[str]] = {name: [] for name in self.site.hosts}
        for group in orders(self.api, REF).get("groups", []):
            assert "moveTo" not in group and len(group["holders"]) == 1
            held[group["holders"][0]] += group["addresses"].split(",")
        return held

    def wait_held(self) -> dict[str, list[str]]:
        def all_held() -> dict[str, list[str]] | None:
            held = self.held()
            return held if sum(map(len, held.values())) == self.count else None

        return eventually(all_held, "every address to be held", _PATIENCE)

    def grow_to(self, count: int) -> Samples:
        more = count - self.count
        requests = [
            encode(self.api, "POST", SERVICE.path("web/"), service(next(self._names), REF))
            for _ in range(more)
        ]
        began, self.count = time.monotonic(), count
        cpu_before = cpu_seconds(self.operator.process.pid)
        with contextlib.closing(Writers(self.api)) as writers:
            writers.send_all(requests)
        created = time.monotonic()
        self.wait_held()
        if more > 1:
            cpu = cpu_seconds(self.operator.process.pid) - cpu_before
            for name, seconds in [
                ("until the API server has created all", created - began),
                ("from then until all are held", time.monotonic() - created),
                ("the operator's CPU", cpu),
            ]:
                yield self.row(f"{name}, for each new Service", "ms"), 1000 * seconds / more
        self.operator.settle(_PATIENCE)

    def first_answer(self) -> float:
        """Milliseconds from creating one more Service until it answers. It is deleted again."""
        ref, began = next(self._names), time.monotonic()
        self.api.create(service(ref, REF))
        while not (addresses := addresses_of(self.api, ref)) or fetch(addresses[0], timeout=0.02)[0] != 200:
            if time.monotonic() > began + 60:
                raise TimeoutError(f"{ref} has not answered")
        took = 1000 * (time.monotonic() - began)
        self.api.delete(SERVICE, ref)
        self.wait_held()
        return took


def rest(stage: Stage) -> Samples:
    agents = {name: [stage.site.container(name, "agent").run.pid] for name in stage.site.hosts}
    eventually(
        lambda: '"draining"' not in str(stage.api.items(LEASE, OPERATOR_NAMESPACE)),
        "the former holder to have drained",
        _PATIENCE,
    )
    stage.operator.settle(_PATIENCE)
    mark = stage.site.cluster.audit.mark()
    memory, cpu = at_rest({**agents, "operator": [stage.operator.process.pid]})
    writes = stage.site.cluster.audit.writes(mark)
    for write in writes:
        print(f"written at rest: {write}", file=sys.stderr)
    yield Row(f"With {stage.count:,}: API writes in 10 s at rest", 0), len(writes)
    yield stage.row("an agent's memory", "MiB", "agent"), max(memory[name] for name in agents)
    yield stage.row("an agent's CPU", "% of a core", "agent-cpu"), max(cpu[name] for name in agents)
    yield stage.row("the operator's memory", "MiB", "operator"), memory["operator"]


def new_service(stage: Stage) -> Samples:
    for _ in range(_NEW_SERVICES):
        yield stage.row("from a new Service to its first answer", "ms", "new"), stage.first_answer()


def planned_move(stage: Stage) -> Samples:
    """It leaves every address on one host."""
    name, addresses = max(stage.wait_held().items(), key=lambda item: len(item[1]))
    some = addresses[:_CONNECTIONS]
    with Connections(some, each=_CONNECTIONS // len(some)) as connections:
        cordon(stage.api, name)
        eventually(lambda: not stage.held()[name], "the addresses to move", _PATIENCE)
        yield (
            Row(f"With {stage.count:,}: of {_CONNECTIONS} connections, broken by a planned move", 0),
            connections.ask().count(""),
        )


def host_dies(stage: Stage) -> Samples:
    """The holder has every address. The other host is cordoned, and takes over since nobody else can."""
    victim, successor = (
        stage.site.hosts[name]
        for name, _ in sorted(stage.wait_held().items(), key=lambda item: -len(item[1]))
    )
    addresses = stage.held()[victim.name]
    times = times_announced(addresses, successor, victim.cut)
    if fetch(max(times, key=times.__getitem__), timeout=1) != (200, successor.name):
        raise RuntimeError("the address that was announced last does not answer")
    yield (
        stage.row("the holder's host dies, until the last address is announced", "ms", "dies"),
        max(times.values()),
    )
    victim.heal()
    eventually(lambda: len(stage.held()[victim.name]) == stage.count, "the addresses to come back", _PATIENCE)
    # Until then the host is still announcing them.
    time.sleep(2)


@contextlib.contextmanager
def _stage() -> Iterator[Stage]:
    network = Network()
    route_to_segment(network)
    with control_plane() as cluster, contextlib.ExitStack() as stack:
        site = stack.enter_context(contextlib.closing(Site(network, cluster, cluster.folder)))
        for name in ("edge-1", "edge-2"):
            host = site.add_node(name)
            translate(host, [RANGE], {80: 80})
            stack.callback(HostServer(host).close)
        operator = stack.enter_context(contextlib.closing(site.start_operator(*VALUES)))
        floating = {"interface": "eth0", "services": {"addresses": [RANGE]}}
        site.api.apply(load_balancer(REF, names=list(site.hosts), providers={"floating": floating}))
        yield Stage(site, operator)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m hack.bench.services", description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1, 1000, 10_000], help="numbers of Services")
    parser.add_argument("--rounds", type=int, default=3, help="how often the host dies")
    arguments = parser.parse_args()
    sandbox.enter()

    table, began = Table("Services", ["Ours"]), time.monotonic()
    try:
        with _stage() as stage:
            for count in sorted(arguments.counts):
                table.add("Ours", stage.grow_to(count))
                for scenario in (new_service, planned_move, *[host_dies] * arguments.rounds, rest):
                    table.add("Ours", scenario(stage))
                    print(
                        f"[{time.monotonic() - began:3.0f}s] {count}: {scenario.__name__}",
                        file=sys.stderr,
                        flush=True,
                    )
                for name in stage.site.hosts:
                    cordon(stage.api, name, False)
    finally:
        print(table, end="\n\n")
    print(
        f"One DNAT rule stands in for kube-proxy, whose own delay comes on top. "
        f"{run_cli('--version').stdout.strip()} on {hardware()}."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
