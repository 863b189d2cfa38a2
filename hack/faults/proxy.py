"""A TLS proxy on loopback that hands chosen requests to a fault, and the rest to the API server."""

import contextlib
import http.client
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from hack.cluster import ControlPlane, eventually

from .exchange import Call, Exchange, Fault, pass_on

Match = Callable[[Call], bool]


def calls(verbs: str, resource: str = "") -> Match:
    """`verbs` are separated by spaces. Without a resource it matches all but the Lease."""

    def match(call: Call) -> bool:
        ours = call.resource == resource if resource else call.resource != "leases"
        return ours and call.verb in verbs.split()

    return match


@dataclass
class Injection:
    fault: Fault
    match: Match
    # How many more requests it takes; None for all.
    remaining: int | None
    struck: list[Call] = field(default_factory=list)

    def wait_struck(self, times: int = 1, match: Match = lambda _: True) -> None:
        what = f"{self.fault.__qualname__} to strike {times} times"
        eventually(lambda: sum(map(match, self.struck)) >= times, what, timeout=60)


@dataclass(eq=False)
class _Link:
    client: ssl.SSLSocket
    upstream: http.client.HTTPSConnection
    call: Call | None = None
    since: float = 0

    def cut(self) -> None:
        for end in filter(None, (self.client, self.upstream.sock)):
            with contextlib.suppress(OSError):
                # The plain socket's shutdown: the TLS one would pull its state from under the serving thread.
                socket.socket.shutdown(end, socket.SHUT_RDWR)


def _read_call(reader: BinaryIO) -> Call | None:
    if not (line := reader.readline()):
        return None
    method, target, _ = line.decode().split()
    headers = dict(http.client.parse_headers(reader))
    return Call(method, target, headers, reader.read(int(headers.get("Content-Length", 0))))


class FaultProxy:
    def __init__(self, cluster: ControlPlane):
        self._api = cluster.api
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(cluster.serving.cert, cluster.serving.key)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"https://127.0.0.1:{self._listener.getsockname()[1]}"
        self._lock = threading.Lock()
        self._links: set[_Link] = set()
        self._injections: list[Injection] = []
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.cut()

    @contextlib.contextmanager
    def inject(self, fault: Fault, match: Match, times: int | None = None) -> Iterator[Injection]:
        """For requests that begin inside the block. Of several that match, the innermost takes a request."""
        injection = Injection(fault, match, times)
        with self._lock:
            self._injections.insert(0, injection)
        try:
            yield injection
        finally:
            with self._lock:
                self._injections = [one for one in self._injections if one is not injection]

    def cut(self, match: Match | None = None) -> None:
        """Drops the connections with a matching request under way, or else all of them."""
        with self._lock:
            for link in self._links:
                if match is None or (link.call and match(link.call)):
                    link.cut()

    def calls_older_than(self, seconds: float) -> list[Call]:
        """Of those under way."""
        with self._lock:
            return [
                link.call for link in self._links if link.call and link.since < time.monotonic() - seconds
            ]

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, plain: socket.socket) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException), plain:
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client = self._tls.wrap_socket(plain, server_side=True)
            with client, client.makefile("rb") as reader, self._linked(client) as link:
                while call := _read_call(reader):
                    self._handle(link, call)

    @contextlib.contextmanager
    def _linked(self, client: ssl.SSLSocket) -> Iterator[_Link]:
        link = _Link(client, self._api.connect(timeout=None))
        with self._lock:
            self._links.add(link)
        try:
            yield link
        finally:
            with self._lock:
                self._links.remove(link)
            link.upstream.close()

    def _handle(self, link: _Link, call: Call) -> None:
        # In one step, so that a request either meets an injection or is there for the cut that follows it.
        with self._lock:
            link.call, link.since = call, time.monotonic()
            chosen = next((one for one in self._injections if one.remaining != 0 and one.match(call)), None)
            if chosen and chosen.remaining:
                chosen.remaining -= 1
        if chosen:
            chosen.fault(Exchange(call, link.client, link.upstream, lambda: chosen.struck.append(call)))
        else:
            pass_on(Exchange(call, link.client, link.upstream))
        link.call = None
