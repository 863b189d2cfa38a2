"""Floating addresses on the test hosts: who holds them, by the status and on the wire."""

import contextlib
import http.client
import json
import select
import socket
import time
from collections.abc import Sequence
from typing import Self

from hack.cluster import Api, Json, eventually
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import CONFIG_MAP, GROUP, LOAD_BALANCER

from .backend import SITE_NAME
from .network import BRIDGE, VIP_RANGES, Host, Network

AGENT_VALUES = ("--set=agent.enabled=true", f"--set=agent.allowedRanges={{{','.join(VIP_RANGES)}}}")
AGENTS = f"{OPERATOR_NAMESPACE}/lb-operator-agent"
ARP = 0x0806
_BRIDGE_MAC = bytes.fromhex("020000000001")
_SOLICITATION, _ADVERTISEMENT = 135, 136


def floating_status(api: Api, ref: str) -> Json:
    status: Json = api.get(LOAD_BALANCER, ref)["status"]["providersStatuses"]["floating"]
    return status


def holders(api: Api, ref: str, address: str) -> list[str]:
    return [one["node"] for one in floating_status(api, ref)["holders"] if one["vip"] == address]


def orders(api: Api, ref: str) -> Json:
    """What the operator tells the agents about the load balancer."""
    selector = f"{GROUP}/agent-orders={ref.replace('/', '.')}"
    (stored,) = api.items(CONFIG_MAP, OPERATOR_NAMESPACE, labelSelector=selector)
    (text,) = stored["data"].values()
    found: Json = json.loads(text)
    return found


def wait_holder(api: Api, ref: str, address: str, other_than: str = "") -> str:
    def sole_holder() -> str | None:
        found = holders(api, ref, address)
        return found[0] if len(found) == 1 and found != [other_than] else None

    return eventually(sole_holder, f"one holder of {address}, other than '{other_than}'", 60)


def wait_peers(api: Api, ref: str, count: int) -> None:
    """Waits until each address has so many peers, all of which serve and have an agent."""

    def ready() -> bool:
        return all(
            [(peer["state"], "mac" in peer) for peer in one["peers"]] == [("Serving", True)] * count
            for one in floating_status(api, ref)["addresses"]
        )

    eventually(ready, f"{count} serving peers", 90)


def answering(network: Network, address: str, listen: float = 0.3) -> list[str]:
    """The hosts that answer one ARP probe or neighbor solicitation within so many seconds."""
    ask = _solicit if ":" in address else _probe
    macs = {mac.hex(":") for mac in ask(address, listen)}
    return sorted(name for name, host in network.hosts.items() if host.mac in macs)


def traces(host: Host) -> str:
    """The agent's tables and tunnel on a host, and the routes of release 0.1.0; empty if it is clean."""
    routes = (
        host.run("ip", family, "route", "show", "table", "all", "proto", "112") for family in ("-4", "-6")
    )
    listing = host.run("nft", "list", "tables") + host.run("ip", "-brief", "link")
    return "".join([*routes, *(line for line in listing.splitlines() if "lb-operator" in line)])


class Connections:
    """Connections that stay open, each of which has had one answer."""

    def __init__(self, addresses: Sequence[str], each: int = 5, timeout: float = 5):
        self._open = [http.client.HTTPConnection(one, 80, timeout) for one in addresses for _ in range(each)]
        self.first_answers = self.ask()
        if not all(self.first_answers):
            raise AssertionError(f"cannot open connections to {addresses}")
        for connection in self._open:
            connection.auto_open = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._open:
            connection.close()

    def ask(self) -> list[str]:
        """A request on each. The answer names the proxy's host, and is empty if the connection broke."""
        return [self._ask(connection) for connection in self._open]

    @staticmethod
    def _ask(connection: http.client.HTTPConnection) -> str:
        with contextlib.suppress(OSError, http.client.HTTPException):
            connection.request("GET", "/", headers={"Host": SITE_NAME})
            return connection.getresponse().read().decode()
        return ""


def received(link: socket.socket, seconds: float) -> list[bytes]:
    """What arrives within so many seconds, or has arrived."""
    deadline = time.monotonic() + seconds
    packets: list[bytes] = []
    while select.select([link], [], [], max(deadline - time.monotonic(), 0))[0] and len(packets) < 10_000:
        packets.append(link.recv(2048))
    return packets


def arp_socket() -> socket.socket:
    """On the bridge. Packets come without their Ethernet header."""
    link = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
    link.bind((BRIDGE, ARP))
    return link


def _probe(address: str, listen: float) -> list[bytes]:
    target = socket.inet_aton(address)
    with arp_socket() as link:
        request = bytes([0, 1, 8, 0, 6, 4, 0, 1]) + _BRIDGE_MAC + bytes(10) + target
        link.sendto(request, (BRIDGE, ARP, 0, 0, b"\xff" * 6))
        return [one[8:14] for one in received(link, listen) if one[14:18] == target]


def _solicit(address: str, listen: float) -> list[bytes]:
    target = socket.inet_pton(socket.AF_INET6, address)
    group = socket.inet_ntop(socket.AF_INET6, bytes.fromhex("ff02" + "00" * 9 + "01ff") + target[-3:])
    with socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as link:
        link.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255)
        request = bytes([_SOLICITATION]) + bytes(7) + target + bytes([1, 1]) + _BRIDGE_MAC
        link.sendto(request, (group, 0, 0, socket.if_nametoindex(BRIDGE)))
        return [
            one[26:32] for one in received(link, listen) if one[0] == _ADVERTISEMENT and one[8:24] == target
        ]
