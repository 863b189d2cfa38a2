"""Measuring more addresses than a client can ask for, since the kernel's neighbor table holds 1,024."""

import select
import socket
import struct
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from ipaddress import IPv4Network

from hack.hosts import VIP_RANGES, Host, Network
from hack.hosts.floating import ARP
from hack.hosts.network import BRIDGE
from hack.procfs import MIB, cpu_seconds, resident

RANGE = "198.19.0.0/18"
VALUES = ("--set=agent.enabled=true", f"--set=agent.allowedRanges={{{','.join([*VIP_RANGES, RANGE])}}}")
_IDLE_WATCH = 10.0
_PATIENCE = 30
_SO_TIMESTAMPNS = 35


def route_to_segment(network: Network) -> None:
    network.configure(f"route add {RANGE} dev {BRIDGE}")


def block(number: int, count: int) -> list[str]:
    """The first addresses of one /24 of the range."""
    return [str(one) for one in list(IPv4Network(RANGE).subnets(new_prefix=24))[number].hosts()][:count]


def stamped(link: socket.socket) -> socket.socket:
    link.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 24)
    return link


def receive_stamped(link: socket.socket) -> tuple[bytes, float]:
    """A packet, and when the kernel got it, by `time.time`."""
    packet, ((_, _, stamp),), _, _ = link.recvmsg(2048, 64)
    seconds, nanoseconds = struct.unpack("qq", stamp)
    return packet, seconds + nanoseconds / 1e9


def times_announced(
    addresses: Iterable[str], successor: Host, fault: Callable[[], object]
) -> dict[str, float]:
    """Causes the fault. Gives the milliseconds until the successor has announced each address by ARP."""
    waiting, times = {socket.inet_aton(one) for one in addresses}, {}
    mac = bytes.fromhex(successor.mac.replace(":", ""))
    with stamped(socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)) as link:
        link.bind((BRIDGE, ARP))
        began = time.time()
        fault()
        while waiting:
            if not select.select([link], [], [], max(began + _PATIENCE - time.time(), 0))[0]:
                raise TimeoutError(f"{successor.name} has not announced {len(waiting)} addresses")
            packet, at = receive_stamped(link)
            if packet[8:14] == mac and packet[14:18] in waiting:
                waiting.remove(packet[14:18])
                times[socket.inet_ntoa(packet[14:18])] = 1000 * (at - began)
    return times


def at_rest(pids: Mapping[str, Sequence[int]]) -> tuple[dict[str, float], dict[str, float]]:
    """Watches each set of processes for 10 s. Gives their MiB, and their percent of a core."""
    before = {name: sum(map(cpu_seconds, own)) for name, own in pids.items()}
    time.sleep(_IDLE_WATCH)
    cpu = {
        name: 100 * (sum(map(cpu_seconds, own)) - before[name]) / _IDLE_WATCH for name, own in pids.items()
    }
    return {name: sum(map(resident, own)) / MIB for name, own in pids.items()}, cpu
