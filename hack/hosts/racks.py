"""Racks, each a subnet behind one router. The client and the control plane are on its uplink."""

import json

from .network import BRIDGE, GATEWAY, GATEWAY6, Namespace, Network, Segment

RACK_RANGES = ("198.18.0.0/16", "2001:db8:100::/48")
# They are on no segment, so only a route leads to them.
ROUTED_RANGES = ("192.0.2.0/24", "198.19.128.0/20", "2001:db8:f00::/64")
# The router's own, on no segment either.
LOOPBACK = "198.19.0.1"
_UPLINK, _UPLINK6 = "198.51.100.2", "2001:db8::2"


def routed_vip(number: int = 0) -> str:
    return f"192.0.2.{10 + number}"


def routed_vip6(number: int = 0) -> str:
    return f"2001:db8:f00::{10 + number}"


class Racks(Namespace):
    """The router's namespace. It hashes flows over a route's next hops by their ports too."""

    def __init__(self, network: Network):
        super().__init__(Namespace.create())
        self._network = network
        self._count = 0
        self.forward_ip()
        for family in ("ipv4", "ipv6"):
            self.sysctl(f"net.{family}.fib_multipath_hash_policy", "1")
        # A router's link-local addresses are long settled when a host comes.
        self.sysctl("net.ipv6.conf.default.accept_dad", "0")
        network.configure(
            f"link add name racks type veth peer name uplink netns {self.path}",
            f"link set racks master {BRIDGE} up",
            *(
                f"route add {one} via {_UPLINK6 if ':' in one else _UPLINK}"
                for one in RACK_RANGES + ROUTED_RANGES
            ),
        )
        self.configure(
            f"address add {LOOPBACK}/32 dev lo",
            f"address add {_UPLINK}/24 dev uplink",
            f"address add {_UPLINK6}/64 dev uplink nodad",
            "link set uplink up",
            f"route add default via {GATEWAY}",
            f"route add default via {GATEWAY6}",
            *(f"route add blackhole {one}" for one in ROUTED_RANGES),
        )

    def close(self) -> None:
        self._network.configure(
            "link delete racks", *(f"route delete {one}" for one in RACK_RANGES + ROUTED_RANGES)
        )
        super().close()

    def add_rack(self) -> Segment:
        self._count += 1
        number = self._count
        return Segment(
            self,
            f"rack{number}",
            f"02:00:00:00:03:{number:02x}",
            f"198.18.{number}.",
            f"2001:db8:100:{number}::",
        )

    def next_hops(self, address: str) -> list[str]:
        """The hosts to whose racks the router sends the address."""
        routes = json.loads(
            self.run("ip", "-6" if ":" in address else "-4", "-json", "route", "show", address)
        )
        racks = {hop.get("dev") for route in routes for hop in route.get("nexthops", [route])}
        return sorted(name for name, host in self._network.hosts.items() if host.segment.bridge in racks)
