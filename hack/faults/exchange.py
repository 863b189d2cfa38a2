"""One request on its way through the proxy, and what can be done with it."""

import http.client
import re
import socket
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

_PATH = re.compile(r"/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/[^/]+)?/([^/]+)(?:/([^/]+))?")
_WRITE_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_FRAMING = ("content-length", "transfer-encoding", "connection")


@dataclass
class Call:
    """A fault may edit it before it is forwarded."""

    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def resource(self) -> str:
        return self._path_part(1)

    @property
    def name(self) -> str:
        return self._path_part(2)

    @property
    def verb(self) -> str:
        reading = "watch" if "watch" in self.query else "get" if self.name else "list"
        return _WRITE_VERBS.get(self.method, reading)

    def _path_part(self, group: int) -> str:
        found = _PATH.match(urlsplit(self.target).path)
        return (found[group] or "") if found else ""


class HangUp(ConnectionError):
    """Raised by a fault to drop the operator's connection where it stands."""


@dataclass
class Exchange:
    call: Call
    client: socket.socket
    upstream: http.client.HTTPSConnection
    # A fault calls it at the moment it takes effect, which is the proof that a test has tested something.
    strike: Callable[[], None] = lambda: None

    def forward(self) -> http.client.HTTPResponse:
        self.upstream.request(self.call.method, self.call.target, self.call.body or None, self.call.headers)
        return self.upstream.getresponse()

    def relay(self, response: http.client.HTTPResponse, body: Iterable[bytes] | None = None) -> None:
        """Passes the server's reply on, or only its header with another body."""
        headers = {name: value for name, value in response.getheaders() if name.lower() not in _FRAMING}
        self.reply(response.status, pieces(response) if body is None else body, headers)

    def reply(self, status: int, body: Iterable[bytes], headers: Mapping[str, str] | None = None) -> None:
        """Each piece of the body is a chunk and a TLS record of its own."""
        fields = {"Content-Type": "application/json", **(headers or {}), "Transfer-Encoding": "chunked"}
        lines = [f"HTTP/1.1 {status} {http.HTTPStatus(status).phrase}", *map(": ".join, fields.items())]
        self.client.sendall("\r\n".join([*lines, "", ""]).encode())
        for piece in filter(None, body):
            self.client.sendall(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.client.sendall(b"0\r\n\r\n")


def pieces(response: http.client.HTTPResponse) -> Iterator[bytes]:
    """The body as it arrives. Unlike readline, this raises if the server dies before the last chunk."""
    while piece := response.read1(1 << 16):
        yield piece
    response.close()


Fault = Callable[[Exchange], None]


def pass_on(exchange: Exchange) -> None:
    exchange.relay(exchange.forward())
