"""A server that says who it is and whom it sees, and clients of several kinds for it."""

import contextlib
import select
import selectors
import socket
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from hack.cluster import eventually

from .floating import received
from .load import require_test_address
from .network import Host

_ICMP_ECHO = {socket.AF_INET: (8, 0), socket.AF_INET6: (128, 129)}
# Time exceeded, and redirect.
_ICMP_MISROUTED = {socket.AF_INET: (11, 5), socket.AF_INET6: (3, 137)}
_LONGEST_UPLOAD = 300


@dataclass(frozen=True)
class Reply:
    host: str
    port: int
    client: str
    # The bytes that the connection has brought so far.
    received: int


class Echo:
    """On these TCP and UDP ports of all of a host's addresses. It answers each line and each datagram."""

    def __init__(self, host: Host, *ports: int):
        self._name = host.name
        self._selector = selectors.DefaultSelector()
        self._received: dict[socket.socket, int] = {}
        self._closed = threading.Event()
        with host.entered():
            for port in ports:
                listener = socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
                self._selector.register(listener, selectors.EVENT_READ, self._accept)
                datagrams = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
                datagrams.bind(("::", port))
                self._selector.register(datagrams, selectors.EVENT_READ, self._answer_datagram)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        for key in list(self._selector.get_map().values()):
            assert isinstance(key.fileobj, socket.socket)
            key.fileobj.close()
        self._selector.close()

    def _serve(self) -> None:
        while not self._closed.is_set():
            for key, _ in self._selector.select(0.05):
                with contextlib.suppress(OSError):
                    key.data(key.fileobj)

    def _reply(self, own: socket.socket, client: str, count: int) -> bytes:
        return f"{self._name} {own.getsockname()[1]} {client.removeprefix('::ffff:')} {count}\n".encode()

    def _accept(self, listener: socket.socket) -> None:
        connection = listener.accept()[0]
        self._received[connection] = 0
        self._selector.register(connection, selectors.EVENT_READ, self._read)

    def _read(self, connection: socket.socket) -> None:
        data = b""
        with contextlib.suppress(OSError):
            data = connection.recv(1 << 16)
        self._received[connection] += len(data)
        if data.endswith(b"\n"):
            connection.sendall(
                self._reply(connection, connection.getpeername()[0], self._received[connection])
            )
        if not data:
            self._selector.unregister(connection)
            del self._received[connection]
            connection.close()

    def _answer_datagram(self, own: socket.socket) -> None:
        data, client = own.recvfrom(2048)
        own.sendto(self._reply(own, client[0], len(data)), client)


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def connect(
    address: str, port: int = 80, kind: socket.SocketKind = socket.SOCK_STREAM, timeout: float = 5
) -> socket.socket:
    """A UDP socket is connected too, so that it takes no reply from another address."""
    require_test_address(address)
    with contextlib.ExitStack() as on_failure:
        client = on_failure.enter_context(socket.socket(_family(address), kind))
        client.settimeout(timeout)
        client.connect((address, port))
        on_failure.pop_all()
    return client


def ask(client: socket.socket) -> Reply:
    client.sendall(b"\n")
    if not (line := client.recv(256).decode()):
        raise ConnectionError("the server closed the connection")
    host, port, seen, count = line.split()
    return Reply(host, int(port), seen, int(count))


def ask_once(
    address: str, port: int = 80, kind: socket.SocketKind = socket.SOCK_STREAM, timeout: float = 5
) -> Reply:
    with connect(address, port, kind, timeout) as client:
        return ask(client)


def wait_answer(address: str, accepts: Callable[[Reply], bool] = lambda _: True, port: int = 80) -> Reply:
    def answer() -> Reply | None:
        with contextlib.suppress(OSError):
            return reply if accepts(reply := ask_once(address, port, timeout=0.5)) else None
        return None

    return eventually(answer, f"the expected answer at {address}")


class Uploads:
    """`with Uploads(addresses):` sends a byte every 2 ms on each connection, and fails if one is lost."""

    def __init__(self, addresses: Sequence[str], each: int = 2, port: int = 80):
        self._open = [connect(one, port, timeout=10) for one in addresses for _ in range(each)]
        for client in self._open:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._sent = 0
        self._failure: OSError | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._send, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self._stopped.set()
        self._thread.join()
        with contextlib.ExitStack() as stack:
            for client in self._open:
                stack.enter_context(client)
            if error_type:
                return
            if self._failure:
                raise AssertionError("an upload broke") from self._failure
            arrived = [ask(client).received - 1 for client in self._open]
            assert arrived == [self._sent] * len(self._open), f"sent {self._sent}, but {arrived} arrived"

    def _send(self) -> None:
        deadline = time.monotonic() + _LONGEST_UPLOAD
        try:
            while not self._stopped.wait(0.002):
                if time.monotonic() > deadline:
                    raise TimeoutError("the uploads reached their limit")
                for client in self._open:
                    client.sendall(b"x")
                self._sent += 1
        except OSError as error:
            self._failure = error


def _icmp_socket(family: socket.AddressFamily) -> socket.socket:
    protocol = socket.IPPROTO_ICMPV6 if family == socket.AF_INET6 else socket.IPPROTO_ICMP
    return socket.socket(family, socket.SOCK_RAW, protocol)


def _icmp_type(family: socket.AddressFamily, packet: bytes) -> int:
    return packet[0 if family == socket.AF_INET6 else 20]


def ping(address: str, timeout: float = 5) -> bool:
    """Whether the address itself answers."""
    require_test_address(address)
    family = _family(address)
    request, reply = _ICMP_ECHO[family]
    with _icmp_socket(family) as link:
        link.connect((address, 0))
        link.send(bytes([request, 0, 0xFF - request, 0xFF, 0, 0, 0, 0]))
        deadline = time.monotonic() + timeout
        while select.select([link], [], [], max(deadline - time.monotonic(), 0))[0]:
            if _icmp_type(family, link.recv(2048)) == reply:
                return True
    return False


class NoMisrouting:
    """`with NoMisrouting():` fails if this host gets an ICMP time exceeded or redirect meanwhile."""

    def __enter__(self) -> None:
        self._links = [_icmp_socket(family) for family in _ICMP_MISROUTED]

    def __exit__(self, error_type: object, *_: object) -> None:
        found = []
        for link in self._links:
            with link:
                types = (_icmp_type(link.family, packet) for packet in received(link, 0))
                found += [one for one in types if one in _ICMP_MISROUTED[link.family]]
        assert error_type or not found, f"the client got ICMP of types {found}"
