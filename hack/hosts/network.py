"""Layer-2 segments, which are bridges, and hosts, which are network namespaces with a cable to one."""

import contextlib
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from hack.cluster import Process

from . import sandbox

BRIDGE = "br0"
# The bridge's own addresses, which the control plane, the backend and the client have.
GATEWAY, GATEWAY6 = "198.51.100.1", "2001:db8::1"
# No host is given an address from these.
VIP_RANGES = ("198.51.100.192/26", "2001:db8::f00/120")
# Each host has a /28 of 203.0.113.0/24 for its pods.
_MOST_HOSTS = 16
_OWN_NAMESPACE = "/proc/thread-self/ns/net"


def vip(number: int = 0) -> str:
    return f"198.51.100.{200 + number}"


def vip6(number: int = 0) -> str:
    return f"2001:db8::f{number:02x}"


class Namespace:
    """A network namespace, which lasts until it is closed and its last process has ended."""

    def __init__(self, descriptor: int):
        self._descriptor = descriptor
        self.path = f"/proc/{os.getpid()}/fd/{descriptor}"

    @staticmethod
    def unshare() -> int:
        """Moves this thread into a new namespace, and opens that."""
        os.unshare(os.CLONE_NEWNET)
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return os.open(_OWN_NAMESPACE, os.O_RDONLY)

    @staticmethod
    def create() -> int:
        with _coming_back():
            return Namespace.unshare()

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Sockets, threads and processes that this thread makes inside the block stay in the namespace."""
        with _coming_back():
            os.setns(self._descriptor, os.CLONE_NEWNET)
            yield

    def run(self, *command: str | Path, stdin: str = "") -> str:
        """The output of a command that must succeed."""
        with self.entered():
            result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60)
        if result.returncode != 0:
            raise RuntimeError(f"{' '.join(map(str, command))}: {stdin} {result.stderr}")
        return result.stdout

    def start(self, *command: str | Path, log: Path, env: Mapping[str, str] | None = None) -> Process:
        with self.entered():
            return Process(command, log, env)

    def configure(self, *lines: str) -> None:
        """Runs each line as the arguments of `ip`."""
        self.run("ip", "-batch", "-", stdin="\n".join(lines) + "\n")

    def sysctl(self, name: str, value: str) -> None:
        if not name.startswith("net."):
            raise ValueError(f"{name} is not a setting of a network namespace")
        with self.entered():
            Path("/proc/sys", *name.split(".")).write_text(value)

    def forward_ip(self) -> None:
        self.sysctl("net.ipv4.ip_forward", "1")
        self.sysctl("net.ipv6.conf.all.forwarding", "1")

    def close(self) -> None:
        os.close(self._descriptor)


@contextlib.contextmanager
def _coming_back() -> Iterator[None]:
    with Path(_OWN_NAMESPACE).open("rb") as home:
        try:
            yield
        finally:
            os.setns(home, os.CLONE_NEWNET)


class Segment:
    """A bridge in the namespace `switch`. Addresses are a prefix and a number, and the bridge's own is 1."""

    def __init__(self, switch: Namespace, bridge: str, mac: str, prefix: str, prefix6: str):
        self.switch, self.bridge, self.prefix, self.prefix6 = switch, bridge, prefix, prefix6
        switch.configure(
            # Without an address of its own, a bridge takes a new one as its ports come and go.
            f"link add name {bridge} address {mac} type bridge",
            # With no port it would lose its carrier.
            f"link add name {bridge}-anchor type veth peer name {bridge}-end",
            f"link set {bridge}-anchor master {bridge} up",
            f"link set {bridge}-end up",
            f"address add {prefix}1/24 dev {bridge}",
            f"address add {prefix6}1/64 dev {bridge} nodad",
            f"link set {bridge} up",
        )


class Host(Namespace):
    """Its interface is eth0. It forwards IP, as every Kubernetes node does."""

    def __init__(self, network: "Network", name: str, number: int, segment: Segment):
        super().__init__(Namespace.create())
        self.network, self.name, self.number, self.segment = network, name, number, segment
        self.ip, self.ip6 = f"{segment.prefix}{11 + number}", f"{segment.prefix6}{11 + number}"
        self.mac = f"02:00:00:00:01:{number:02x}"
        self.port = f"port{number}"
        self.connected = True
        self.forward_ip()
        segment.switch.configure(
            f"link add name {self.port} type veth peer name eth0 address {self.mac} netns {self.path}",
            f"link set {self.port} master {segment.bridge} up",
        )
        self.configure(
            f"address add {self.ip}/24 dev eth0",
            f"address add {self.ip6}/64 dev eth0 nodad",
            "link set eth0 up",
            f"route add default via {segment.prefix}1",
        )
        if segment is not network.segment:
            self.configure(f"route add default via {segment.prefix6}1")

    def cut(self) -> None:
        """Nothing passes any more, but the host keeps its carrier, and so is not told."""
        self.connected = False
        self.segment.switch.configure(f"link set {self.port} nomaster")

    def heal(self) -> None:
        self.segment.switch.configure(f"link set {self.port} master {self.segment.bridge}")
        self.connected = True


class Network(Namespace):
    """Moves the calling thread, for good, into a namespace with the bridge. Each test worker has its own."""

    def __init__(self) -> None:
        if not sandbox.is_inside():
            raise RuntimeError("test hosts are made only inside the sandbox: call sandbox.enter() first")
        super().__init__(Namespace.unshare())
        self.hosts: dict[str, Host] = {}
        self.segment = Segment(self, BRIDGE, "02:00:00:00:00:01", "198.51.100.", "2001:db8::")

    def add_host(self, name: str, segment: Segment | None = None) -> Host:
        if name in self.hosts or len(self.hosts) == _MOST_HOSTS:
            raise ValueError(f"cannot add {name}: names are unique, and {_MOST_HOSTS} hosts are the most")
        self.hosts[name] = Host(self, name, len(self.hosts), segment or self.segment)
        return self.hosts[name]

    def remove_hosts(self) -> None:
        """Also forgets what was learnt of them, so that the next ones start afresh."""
        for host in self.hosts.values():
            # A cable goes by itself, and at any moment, once a rack's switch has been closed.
            with contextlib.suppress(RuntimeError):
                host.configure("link delete eth0")
            host.close()
        self.hosts.clear()
        self.configure(f"neighbour flush dev {BRIDGE}", "route flush root 203.0.113.0/24")
