"""A second load balancer on the rig's hosts: 250 addresses, and what the way through an address costs."""

import contextlib
import itertools
import select
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

from hack.cluster import eventually
from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.objects import cordon, load_balancer
from hack.hosts import Host, fetch
from hack.hosts.floating import answering, floating_status, wait_peers
from hack.hosts.keepalived import Keepalived
from hack.hosts.spread import HostServer, download

from .floating_rig import ADDRESSES, OURS, TUNED, Rig, Row, Samples
from .many_addresses import at_rest, block, receive_stamped, stamped, times_announced

_REF = "web/many"
_COUNT = 250
_PORT = 8000
_HEARTBEAT = 0.1
_VRRP, _ADVERT = 112, 0x31
_TURNS, _TURN_SECONDS = 6, 0.5


def _hold(stage: Rig, addresses: list[str], holder: Host) -> None:
    """All on one host, with the other as their backup."""
    api = stage.site.api
    floating = {"vips": addresses, "interface": "eth0", "ports": [{"port": _PORT}]}
    api.apply(load_balancer(_REF, names=list(stage.site.hosts), providers={"floating": floating}))
    expected = sorted((address, holder.name) for address in addresses)
    eventually(
        lambda: (
            sorted((one["vip"], one["node"]) for one in floating_status(api, _REF)["holders"]) == expected
        ),
        "one holder of all",
    )


@contextlib.contextmanager
def _one_sided(stage: Rig) -> Iterator[tuple[Host, Host]]:
    """A holder and its backup. The backup is cordoned, so that no address is spread to it."""
    holder = stage.line_up()
    (backup,) = (host for host in stage.site.hosts.values() if host is not holder)
    cordon(stage.site.api, backup.name)
    yield holder, backup
    stage.site.api.delete(LOAD_BALANCER, _REF)
    cordon(stage.site.api, backup.name, False)
    wait_peers(stage.site.api, "web/public", 2)


def _longest_delay(backup: Host, change: Callable[[], object]) -> float:
    """Of the adverts for the rig's own address, as the backup gets them, in milliseconds."""
    address, done, times = socket.inet_aton(ADDRESSES[OURS]), Event(), []
    with backup.entered():
        link = stamped(socket.socket(socket.AF_INET, socket.SOCK_RAW, _VRRP))

    def listen() -> None:
        while not done.is_set():
            if select.select([link], [], [], _HEARTBEAT)[0]:
                packet, at = receive_stamped(link)
                if packet[20] == _ADVERT and packet[28:32] == address:
                    times.append(at)

    with link, ThreadPoolExecutor(1) as thread:
        listening = thread.submit(listen)
        try:
            change()
        finally:
            done.set()
        listening.result()
    return 1000 * (max(later - earlier for earlier, later in itertools.pairwise(times)) - _HEARTBEAT)


def many_addresses(stage: Rig) -> Samples:
    """keepalived has its addresses in one instance, which is its quickest arrangement."""
    ours, (first, *followers) = block(1, _COUNT), block(2, _COUNT)
    with _one_sided(stage) as (holder, backup), contextlib.ExitStack() as stack:

        def come_and_go() -> None:
            for addresses in (ours, ours[:1], ours):
                _hold(stage, addresses, holder)

        yield (
            Row(f"The longest delay of a heartbeat while {_COUNT} addresses come and go", "ms", 50),
            {OURS: _longest_delay(backup, come_and_go)},
        )

        def start_keepalived(host: Host, peer: Host) -> Keepalived:
            folder = stage.site.cluster.folder / f"keepalived-many-{host.name}"
            one = Keepalived(
                host, [peer], {first: 1}, folder, ["nopreempt", "advert_int 0.1"], followers=followers
            )
            return stack.enter_context(contextlib.closing(one))

        keepalived = start_keepalived(holder, backup)
        eventually(
            lambda: answering(stage.site.network, followers[-1]) == [holder.name], "keepalived to hold"
        )
        start_keepalived(backup, holder)
        memory, cpu = at_rest(
            {OURS: [stage.site.container(holder.name, "agent").run.pid], TUNED: keepalived.pids()}
        )
        yield Row(f"Holding {_COUNT} addresses: memory", "MiB", 20), memory
        yield Row(f"Holding {_COUNT} addresses: CPU", "% of a core", 1), cpu

        times = times_announced([*ours, first, *followers], backup, holder.cut)
        holder.heal()
        last = {OURS: max(map(times.__getitem__, ours)), TUNED: max(map(times.__getitem__, followers))}
        yield Row(f"The holder's host dies: until the last of {_COUNT} is announced", "ms", 400), last


def _requests(address: str, until: float) -> int:
    count = 0
    while time.monotonic() < until:
        count += fetch(address, port=_PORT, timeout=1)[0] == 200
    return count


def throughput(stage: Rig) -> Samples:
    """The two addresses take turns, so that both meet the same noise."""
    (address,) = block(3, 1)
    with _one_sided(stage) as (holder, _), contextlib.closing(HostServer(holder, _PORT)):
        _hold(stage, [address], holder)
        clients: dict[str, Callable[[str, float], int]] = {
            "Requests a second, each on a new connection": _requests,
            "Bulk throughput": partial(download, port=_PORT),
        }
        for name, client in clients.items():
            totals = dict.fromkeys((address, holder.ip), 0)
            for target in [*totals] * _TURNS:
                totals[target] += client(target, time.monotonic() + _TURN_SECONDS)
            yield (
                Row(f"{name}, against the node's own address", "times", at_least=0.9),
                {OURS: totals[address] / totals[holder.ip]},
            )
