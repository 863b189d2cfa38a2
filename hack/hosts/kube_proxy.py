"""Stands in for kube-proxy on a test host. The real one runs only on the emulated nodes."""

from collections.abc import Mapping, Sequence

from .network import Host

_TABLE = "inet kube-proxy"


def translate(host: Host, ranges: Sequence[str], ports: Mapping[int, int], has_endpoint: bool = True) -> None:
    """DNAT of these TCP and UDP ports to the host itself. With no endpoint it drops, as with `Local`."""
    rules = []
    for addresses in ranges:
        family, target = ("ip6", f"[{host.ip6}]") if ":" in addresses else ("ip", host.ip)
        for port, target_port in ports.items():
            action = f"dnat {family} to {target}:{target_port}" if has_endpoint else "drop"
            rules.append(f"{family} daddr {addresses} meta l4proto {{ tcp, udp }} th dport {port} {action};")
    chain = f"chain services {{ type nat hook prerouting priority dstnat; {' '.join(rules)} }}"
    host.run("nft", "-f", "-", stdin=f"table {_TABLE}\nflush table {_TABLE}\ntable {_TABLE} {{ {chain}\n}}\n")
