"""Measures one address on four members, by BGP on routed racks and as ActiveActive on one segment."""

import argparse
import contextlib
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address

from hack import procfs
from hack.cluster import eventually, run_cli
from hack.cluster.kinds import DAEMON_SET, LOAD_BALANCER, SERVICE
from hack.hosts import Load, Network, Site, control_plane, fetch, sandbox
from hack.hosts.floating import Connections
from hack.hosts.spread import PATIENCE, REF, VALUES, RoutedSpread, Spread, download

from .report import hardware
from .targets import Row, Samples, Table

_BGP, _SEGMENT = "BGP with BFD", "ActiveActive on one segment"
_MEMBERS = ("a", "b", "c", "d")
_SPARE = "e"
_CONNECTIONS = 150
_NEW_CONNECTIONS = 2000
_DOWNLOADS, _DOWNLOAD_SECONDS = 40, 3
_SHAPE = "qdisc add dev eth0 root tbf rate 100mbit burst 128kb latency 50ms\n"
_ADDRESSES = 1000
_SERVICE_RANGE = "198.19.128.0/20"


def _broken(what: str) -> Row:
    return Row(f"Of {_CONNECTIONS} connections, broken {what}", 0)


def _settle(spread: Spread, *members: str) -> None:
    spread.apply(*members)
    spread.wait_spread_over(*members)
    spread.wait_ready()


def _open(spread: Spread) -> Connections:
    return Connections(spread.vips, each=_CONNECTIONS // len(spread.vips), timeout=1)


def planned_changes(spread: Spread) -> Samples:
    for what, members in [
        ("when a member joins", (*_MEMBERS, _SPARE)),
        ("when a member drains", _MEMBERS[1:]),
    ]:
        _settle(spread, *_MEMBERS)
        with _open(spread) as connections:
            _settle(spread, *members)
            yield _broken(what), connections.ask().count("")
    _settle(spread, *_MEMBERS)
    with _open(spread) as connections:
        spread.upgrade_agents()
        yield _broken("in an upgrade of the agents"), connections.ask().count("")


def dead_host(spread: Spread) -> Samples:
    """On a segment the victim is the holder, through which every packet comes."""
    _settle(spread, *_MEMBERS)
    if isinstance(spread, RoutedSpread):
        spread.wait_bfd(*_MEMBERS)
    address = spread.vips[0]
    holders = spread.api.get(LOAD_BALANCER, REF)["status"]["providersStatuses"]["floating"]["holders"]
    victim = spread.site.hosts[next(one["node"] for one in holders if one["vip"] == address)]
    with _open(spread) as connections:
        with Load([address], rate=400, timeout=0.1) as load:
            load.wait_answers()
            cut_at = time.monotonic()
            victim.cut()
            load.wait_answers(800)
        # A request that began before the cut, and was still under way, fails too.
        last_failure = max((one.began for one in load.failures), default=cut_at)
        yield (
            Row("A member's host dies: until no new request fails", 400, "ms"),
            (last_failure - cut_at) * 1000,
        )
        answers = zip(connections.first_answers, connections.ask(), strict=True)
        yield (
            Row("The other members' connections broken then", 0),
            sum(old not in (victim.name, new) for old, new in answers),
        )
    victim.heal()


def evenness(spread: Spread) -> Samples:
    _settle(spread, *_MEMBERS)
    fullest = max(max(spread.shares(address, _NEW_CONNECTIONS).values()) for address in spread.vips)
    yield (
        Row("The fullest member's share, against an even one", 1.25, "times"),
        fullest * len(_MEMBERS) / _NEW_CONNECTIONS,
    )


def _downloaded(address: str) -> int:
    until = time.monotonic() + _DOWNLOAD_SECONDS
    with ThreadPoolExecutor(_DOWNLOADS) as threads:
        return sum(threads.map(lambda _: download(address, until), range(_DOWNLOADS)))


def bulk(spread: Spread) -> Samples:
    _settle(spread, *_MEMBERS)
    with contextlib.ExitStack() as stack:
        for host in spread.site.hosts.values():
            host.run("tc", "-batch", "-", stdin=_SHAPE)
            stack.callback(host.run, "tc", "qdisc", "delete", "dev", "eth0", "root")
        one_member = _downloaded(spread.site.hosts[_MEMBERS[0]].ip)
        all_members = _downloaded(spread.vips[0])
    yield (
        Row("Bulk downloads on links of 100 Mbit/s, against one member", 3.4, "times", True),
        all_members / one_member,
    )


def footprint(spread: Spread) -> Samples:
    """The addresses are those of Services, which no kube-proxy translates here."""
    first, last = (ip_address(_SERVICE_RANGE.partition("/")[0]) + offset for offset in (1, _ADDRESSES))
    spread.apply(*_MEMBERS, services={"addresses": [_SERVICE_RANGE], "default": True}, interface="eth0")
    for number in range(_ADDRESSES):
        spec = {"type": "LoadBalancer", "allocateLoadBalancerNodePorts": False, "ports": [{"port": 80}]}
        spec["loadBalancerIP"] = str(first + number)
        metadata = {"namespace": "web", "name": f"service-{number}"}
        spread.api.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    eventually(lambda: spread.announcers(str(last)), "the last address to be announced", PATIENCE)
    spread.wait_ready()
    agents = [spread.site.container(name, "agent").run.pid for name in _MEMBERS]
    fullest = max(sum(map(procfs.resident, [agent, *procfs.children(agent)])) for agent in agents)
    yield Row(f"The agent and BIRD together, with {_ADDRESSES:,} addresses", 32, "MiB"), fullest / procfs.MIB
    spread.api.request("DELETE", SERVICE.path("web/") + "?fieldSelector=spec.type=LoadBalancer")


def rollout(spread: Spread) -> Samples:
    """A proxy closes its own idle connections as it stops, so these are requests that take 2 s each."""
    spread.stop_servers()
    spread.site.route(REF)
    proxy = {"type": "traefik", "serviceAccountName": "traefik", "drainFor": "3s"}
    spread.apply(*_MEMBERS, proxy=proxy)
    spread.wait_ready()
    eventually(
        lambda: all(fetch(address, timeout=1)[0] == 200 for address in spread.vips * 20), "Traefik's answers"
    )
    (daemon_set,) = spread.api.items(DAEMON_SET, "web")
    with Load(spread.vips, slow_rate=_CONNECTIONS / 2, limit=4 * PATIENCE) as load:
        load.wait_answers(_CONNECTIONS)
        changed = {**proxy, "config": {"log.level": "ERROR"}}
        spread.roll(f"web/{daemon_set['metadata']['name']}", lambda: spread.apply(*_MEMBERS, proxy=changed))
    yield Row(f"Requests failed in a rollout of Traefik, {_CONNECTIONS} in flight", 0), len(load.failures)


_REPEATED = {"dead-host": dead_host, "evenness": evenness}
# The last two leave the load balancer changed.
_ONCE = {"bulk": bulk, "planned": planned_changes, "footprint": footprint, "rollout": rollout}


@contextlib.contextmanager
def _stage(network: Network, mode: str) -> Iterator[Spread]:
    with control_plane(audit=False) as cluster, contextlib.ExitStack() as stack:
        site = stack.enter_context(contextlib.closing(Site(network, cluster, cluster.folder)))
        spread = RoutedSpread(site, cluster.folder) if mode == _BGP else Spread(site)
        stack.callback(spread.close)
        if isinstance(spread, RoutedSpread):
            spread.add_neighbor()
        spread.add_nodes(*_MEMBERS, _SPARE)
        stack.callback(site.start_operator(*VALUES).close)
        yield spread


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m hack.bench.bgp", description=__doc__)
    names = [*_REPEATED, *_ONCE]
    modes = {"bgp": _BGP, "segment": _SEGMENT}
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"{', '.join(names)}; by default all")
    parser.add_argument("--mode", choices=list(modes), help="by default both")
    parser.add_argument("--rounds", type=int, default=3, help=f"how often to run {', '.join(_REPEATED)}")
    arguments = parser.parse_args()
    if set(arguments.only) - set(names) or arguments.rounds < 1:
        parser.error(f"choose from {', '.join(names)}, and at least one round")
    sandbox.enter()

    scenarios = [*(one for one in _REPEATED.items() for _ in range(arguments.rounds)), *_ONCE.items()]
    table = Table("Four members", [_BGP, _SEGMENT])
    network, began = Network(), time.monotonic()
    try:
        for mode in [modes[arguments.mode]] if arguments.mode else modes.values():
            with _stage(network, mode) as spread:
                for name, scenario in scenarios:
                    if name not in (arguments.only or names):
                        continue
                    table.add(mode, scenario(spread))
                    print(f"[{time.monotonic() - began:3.0f}s] {mode}: {name}", file=sys.stderr, flush=True)
    finally:
        print(table, end="\n\n")
    print(
        f"A figure with a range is the median of {arguments.rounds} rounds, and each must meet the target. "
        f"Half of the connections are IPv6. {run_cli('--version').stdout.strip()} on {hardware()}."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
