"""One load balancer whose addresses are on several members at once: by BGP, or on one segment."""

import contextlib
import http.client
import http.server
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from hack.cluster import Json, eventually
from hack.cluster.kinds import BGP_NEIGHBOR, DAEMON_SET, LOAD_BALANCER
from hack.cluster.objects import bgp_neighbor, load_balancer

from .floating import AGENTS, Connections, answering
from .load import fetch
from .network import VIP_RANGES, Host, vip, vip6
from .racks import RACK_RANGES, ROUTED_RANGES, Racks, routed_vip, routed_vip6
from .routers import Bird, Peers, Router
from .site import NAMESPACE, Site

REF = f"{NAMESPACE}/public"
VALUES = ("--set=agent.enabled=true", f"--set=agent.allowedRanges={{{','.join(VIP_RANGES + ROUTED_RANGES)}}}")
PEERS = Peers(RACK_RANGES[0])
PATIENCE = 90
_BLOCK = bytes(1 << 16)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "HostServer"

    def do_GET(self) -> None:
        blocks = [_BLOCK] * 2**14 if self.path == "/bulk" else [self.server.server_name.encode()]
        self.send_response(200)
        self.send_header("Content-Length", str(sum(map(len, blocks))))
        self.end_headers()
        for block in blocks:
            self.wfile.write(block)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])) + self.server.server_name.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


class HostServer(http.server.ThreadingHTTPServer):
    """On a port of a host. It answers with what was posted and the host's name, or /bulk with 1 GiB.

    It closes no connection.
    """

    address_family = socket.AF_INET6
    request_queue_size = 256

    def __init__(self, host: Host, port: int = 80):
        with host.entered():
            super().__init__(("::", port), _Handler)
        self.server_name = host.name
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_bind(self) -> None:
        # The base class would look its own name up.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)

    def close(self) -> None:
        self.shutdown()
        self.server_close()


def download(address: str, until: float, port: int = 80) -> int:
    """The bytes that a HostServer sends until that time, by `time.monotonic`."""
    size, block = 0, bytearray(1 << 18)
    while time.monotonic() < until:
        with socket.create_connection((address, port), 10) as connection:
            connection.sendall(b"GET /bulk HTTP/1.0\r\n\r\n")
            while time.monotonic() < until and (received := connection.recv_into(block)):
                size += received
    return size


class Transfers(Connections):
    """Connections to a HostServer, on which each request and each answer fills many packets."""

    @staticmethod
    def _ask(connection: http.client.HTTPConnection) -> str:
        with contextlib.suppress(OSError, http.client.HTTPException):
            connection.request("POST", "/", _BLOCK)
            return connection.getresponse().read().removeprefix(_BLOCK).decode()
        return ""


class Spread:
    """ActiveActive on the site's own segment."""

    vips = (vip(), vip6())
    settings: ClassVar[Json] = {"haMode": "ActiveActive"}

    def __init__(self, site: Site):
        self.site, self.api = site, site.api
        self._stack = contextlib.ExitStack()
        self._servers = self._stack.enter_context(contextlib.ExitStack())

    def close(self) -> None:
        self._stack.close()

    def add_nodes(self, *names: str, servers: bool = True) -> None:
        """Without `servers`, port 80 is left to a proxy."""
        for name in names:
            host = self._add_node(name)
            if servers:
                self._servers.callback(HostServer(host).close)

    def stop_servers(self) -> None:
        self._servers.close()

    def announcers(self, address: str) -> list[str]:
        return answering(self.site.network, address)

    def apply(self, *members: str, proxy: Json | None = None, **settings: object) -> Json:
        providers = {"floating": {"vips": self.vips, **self.settings, **settings}}
        return self.api.apply(load_balancer(REF, names=members, proxy=proxy, providers=providers))

    def shares(self, address: str, requests: int) -> Counter[str]:
        """How many new connections each host answered. Those that failed count under their error."""
        return Counter(fetch(address, timeout=1)[1] for _ in range(requests))

    def wait_spread_over(self, *members: str) -> None:
        """Waits until the HostServers of just these answer new connections."""

        def spread() -> bool:
            for address in self.vips:
                assert fetch(address, timeout=0.3)[0] == 200, address
                shares = self.shares(address, 20 * len(members))
                assert sorted(shares) == sorted(members), (address, shares)
            return True

        eventually(spread, f"connections to be spread over {', '.join(members)}", PATIENCE)

    def wait_ready(self) -> None:
        def ready() -> bool:
            balancer = self.api.get(LOAD_BALANCER, REF)
            (condition,) = (one for one in balancer["status"]["conditions"] if one["type"] == "Ready")
            assert condition["status"] == "True", condition
            return bool(condition["observedGeneration"] == balancer["metadata"]["generation"])

        eventually(ready, f"{REF} to be Ready", PATIENCE)

    def roll(self, daemon_set: str, change: Callable[[], object]) -> None:
        """Makes a change to the DaemonSet's pods, and waits until all are new and available."""
        before = self.api.get(DAEMON_SET, daemon_set)["metadata"]["generation"]
        change()

        def rolled() -> bool:
            status = self.api.get(DAEMON_SET, daemon_set)["status"]
            counts = ("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable")
            return bool(status["observedGeneration"] > before and len({status[one] for one in counts}) == 1)

        eventually(rolled, f"{daemon_set} to be rolled", 4 * PATIENCE)

    def upgrade_agents(self) -> None:
        labels = {"spec": {"template": {"metadata": {"labels": {"release": str(time.time_ns())}}}}}
        self.roll(AGENTS, lambda: self.api.patch(DAEMON_SET, AGENTS, labels))

    def _add_node(self, name: str) -> Host:
        return self.site.add_node(name, dual_stack=True)


class RoutedSpread(Spread):
    """BGP, with each node in a rack of its own."""

    vips = (routed_vip(), routed_vip6())
    settings: ClassVar[Json] = {"announce": "BGP"}

    def __init__(
        self,
        site: Site,
        folder: Path,
        daemon: Callable[[Racks, Path, Peers], Router] = Bird,
        peers: Peers = PEERS,
    ):
        super().__init__(site)
        self.racks = self._stack.enter_context(contextlib.closing(Racks(site.network)))
        self.router = self._stack.enter_context(
            contextlib.closing(daemon(self.racks, folder / "router", peers))
        )
        self._peers = peers

    def add_neighbor(self, **spec: object) -> Json:
        defaults = {
            "address": "gateway",
            "asn": self._peers.router_asn,
            "localASN": self._peers.asn,
            "bfd": {},
        }
        return self.api.apply(bgp_neighbor("router", **{**defaults, **spec}))

    def announcers(self, address: str) -> list[str]:
        return self.racks.next_hops(address)

    def wait_bfd(self, *members: str) -> None:
        def up() -> bool:
            sessions = self.api.get(BGP_NEIGHBOR, "router")["status"]["sessions"]
            return {one["node"] for one in sessions if one.get("bfd") == "Up"} >= set(members)

        eventually(up, f"BFD to be up on {', '.join(members)}", PATIENCE)

    def wait_next_hops(self, *members: str) -> None:
        def routed() -> bool:
            for address in self.vips:
                assert self.racks.next_hops(address) == sorted(members), (
                    address,
                    self.racks.next_hops(address),
                )
            return True

        eventually(routed, f"routes to just {members}", PATIENCE)

    def _add_node(self, name: str) -> Host:
        return self.site.add_node(name, dual_stack=True, segment=self.racks.add_rack())
