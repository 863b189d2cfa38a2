"""What a network plug-in does for a pod that is not on the host network. IPv4 only."""

import threading

from hack.cluster import Json

from .network import Host, Namespace

_SUBNET_SIZE = 16
_lock = threading.Lock()
_taken: set[str] = set()


class PodNetwork(Namespace):
    """A routed namespace behind the host, with the pod's sysctls and host ports."""

    def __init__(self, host: Host, spec: Json):
        super().__init__(Namespace.create())
        first = host.number * _SUBNET_SIZE
        gateway, *addresses = (f"203.0.113.{first + offset}" for offset in range(1, _SUBNET_SIZE - 1))
        with _lock:
            self.ip = next(address for address in addresses if address not in _taken)
            _taken.add(self.ip)
        self._host, self._name = host, f"pod{self.ip.rpartition('.')[2]}"
        host.network.sysctl("net.ipv4.ip_forward", "1")
        host.network.configure(f"route replace 203.0.113.{first}/28 via {host.ip}")
        host.configure(
            f"link add name {self._name} type veth peer name eth0 netns {self.path}",
            f"address add {gateway} peer {self.ip} dev {self._name}",
            f"link set {self._name} up",
        )
        self.configure(
            f"address add {self.ip} peer {gateway} dev eth0",
            "link set eth0 up",
            f"route add default via {gateway}",
        )
        for setting in spec.get("securityContext", {}).get("sysctls", []):
            self.sysctl(setting["name"], setting["value"])
        ports = [port for one in spec["containers"] for port in one.get("ports", []) if "hostPort" in port]
        self._has_host_ports = bool(ports)
        if ports:
            host.run("nft", "-f", "-", stdin=self._host_port_table(ports))

    def close(self) -> None:
        if self._has_host_ports:
            self._host.run("nft", "delete", "table", "ip", self._name)
        self._host.configure(f"link delete {self._name}")
        super().close()
        _taken.remove(self.ip)

    def _host_port_table(self, ports: list[Json]) -> str:
        rules = "".join(map(self._host_port_rule, ports))
        chains = (
            f"chain {hook} {{\ntype nat hook {hook} priority -100\n{rules}}}\n"
            for hook in ("prerouting", "output")
        )
        return f"table ip {self._name} {{\n{''.join(chains)}}}\n"

    def _host_port_rule(self, port: Json) -> str:
        address = port.get("hostIP", "0.0.0.0")
        destination = "fib daddr type local" if address == "0.0.0.0" else f"ip daddr {address}"
        match = f"{destination} {port['protocol'].lower()} dport {port['hostPort']}"
        return f"{match} dnat to {self.ip}:{port['containerPort']}\n"
