"""Two hosts with Traefik, where the agent and two keepaliveds each hold an address and meet one fault."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from hack.cluster import eventually
from hack.cluster.objects import load_balancer
from hack.hosts import Host, Load, Network, Site, control_plane, fetch, vip
from hack.hosts.floating import answering, wait_peers
from hack.hosts.keepalived import Keepalived

from .many_addresses import VALUES, route_to_segment

REF = "web/public"
OURS, DEFAULT, TUNED = "Ours, by default", "keepalived by default", "keepalived at 100 ms"
ADDRESSES = {OURS: vip(0), DEFAULT: vip(20), TUNED: vip(21)}
REQUESTS_A_SECOND = 100
# The time between adverts.
_INTERVALS = {DEFAULT: 1.0, TUNED: 0.1}
_LONGEST_RECOVERY = 60


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    at_most: float | None = None
    # Ours must also be within a factor of tuned keepalived.
    against_tuned: bool = False
    at_least: float | None = None


# A value for each contender.
Samples = Iterator[tuple[Row, Mapping[str, float]]]


@dataclass
class Rig:
    site: Site
    # By contender, then host.
    keepaliveds: dict[str, dict[str, Keepalived]] = field(default_factory=dict)

    def hold(self, *vips: str) -> None:
        proxy = {"type": "traefik", "serviceAccountName": "traefik"}
        providers = {"floating": {"vips": vips}}
        self.site.api.apply(load_balancer(REF, names=list(self.site.hosts), proxy=proxy, providers=providers))
        wait_peers(self.site.api, REF, len(self.site.hosts))

    def answering(self, contender: str, listen: float = 0.05) -> list[str]:
        return answering(self.site.network, ADDRESSES[contender], listen)

    def sole_holder(self, contender: str) -> str:
        def one() -> str | None:
            names = self.answering(contender)
            return names[0] if len(names) == 1 else None

        return eventually(one, f"one holder for {contender}", _LONGEST_RECOVERY)

    def line_up(self) -> Host:
        """Brings all three addresses to one host, with a backup that is ready, and returns that host."""
        wait_peers(self.site.api, REF, len(self.site.hosts))
        victim = self.sole_holder(OURS)
        for contender, by_host in self.keepaliveds.items():
            while (holder := self.sole_holder(contender)) != victim:
                by_host[holder].restart()
        # A backup that has just started takes longer.
        time.sleep(1.2)
        self.site.network.run("ip", "neighbour", "flush", "all")
        for address in ADDRESSES.values():
            _wait_fetch(address)
        return self.site.hosts[victim]

    def under_load(self, fault: Callable[[], object], timeout: float = 0.2) -> dict[str, Load]:
        """Sends requests to all three from just before the fault until each is served by another host."""
        before = self.sole_holder(OURS)
        with contextlib.ExitStack() as stack:
            loads = {
                contender: stack.enter_context(Load([address], rate=REQUESTS_A_SECOND, timeout=timeout))
                for contender, address in ADDRESSES.items()
            }
            for load in loads.values():
                load.wait_answers(5)
            fault()
            (survivor,) = (host for name, host in self.site.hosts.items() if name != before)
            for contender, load in loads.items():
                _wait_served_by(survivor, load, contender)
        return loads


def _wait_fetch(address: str) -> None:
    eventually(lambda: fetch(address, timeout=1)[0] == 200, f"an answer at {address}")


def _wait_served_by(host: Host, load: Load, contender: str) -> None:
    eventually(
        lambda: sum(one.text.endswith(f"from {host.ip}") for one in load.results[-50:]) >= 20,
        f"{host.name} to serve for {contender}",
        _LONGEST_RECOVERY,
    )


@contextlib.contextmanager
def rig() -> Iterator[Rig]:
    """Enter the sandbox first."""
    network = Network()
    route_to_segment(network)
    with control_plane(audit=False) as cluster, contextlib.ExitStack() as stack:
        made = Rig(stack.enter_context(contextlib.closing(Site(network, cluster, cluster.folder))))
        hosts = [made.site.add_node(name) for name in ("edge-1", "edge-2")]
        made.site.route(REF)
        stack.callback(made.site.start_operator(*VALUES).close)
        made.hold(ADDRESSES[OURS])
        for contender, interval in _INTERVALS.items():
            vrids = {ADDRESSES[contender]: int(ADDRESSES[contender].rpartition(".")[2])}
            for host, peer in (hosts, hosts[::-1]):
                folder = cluster.folder / f"keepalived-{interval}-{host.name}"
                one = Keepalived(
                    host, [peer], vrids, folder, ["nopreempt", f"advert_int {interval}"], check_proxy=True
                )
                stack.callback(one.close)
                made.keepaliveds.setdefault(contender, {})[host.name] = one
        yield made
