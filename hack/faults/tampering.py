"""What the proxy can do to one request."""

import itertools
import json
import re
import signal
from collections.abc import Iterable, Iterator, Mapping

from hack.cluster import Process

from .exchange import Exchange, Fault, HangUp, pass_on, pieces

_REASONS = {409: "Conflict", 410: "Expired", 500: "InternalError"}


def _status(code: int) -> dict[str, object]:
    return {
        "kind": "Status",
        "status": "Failure",
        "code": code,
        "reason": _REASONS[code],
        "message": "injected",
    }


def answer(status: int, body: bytes, headers: Mapping[str, str] | None = None) -> Fault:
    """The server never sees the request."""

    def fault(exchange: Exchange) -> None:
        exchange.strike()
        exchange.reply(status, [body], headers)

    return fault


def refuse(code: int) -> Fault:
    if code == 429:
        return answer(429, b"Too many requests\n", {"Content-Type": "text/plain", "Retry-After": "1"})
    return answer(code, json.dumps(_status(code)).encode())


def expire_watch() -> Fault:
    """As the server does it: 200, then an ERROR event."""
    return answer(200, json.dumps({"type": "ERROR", "object": _status(410)}).encode() + b"\n")


def send_raw(parts: Iterable[bytes]) -> Fault:
    """Bytes in place of a reply, and then the end of the connection."""

    def fault(exchange: Exchange) -> None:
        exchange.strike()
        for part in parts:
            exchange.client.sendall(part)
        raise HangUp

    return fault


def hang_up(exchange: Exchange) -> None:
    exchange.strike()
    raise HangUp


def lose_reply(exchange: Exchange) -> None:
    """Strikes only if the write has landed."""
    response = exchange.forward()
    response.read()
    if response.status < 300:
        exchange.strike()
    raise HangUp


def kill(process: Process, lands: bool) -> Fault:
    """SIGKILL with this write under way, just after it has reached the server or just before."""

    def fault(exchange: Exchange) -> None:
        if lands:
            exchange.forward().read()
        process.send_signal(signal.SIGKILL)
        hang_up(exchange)

    return fault


def go_silent(exchange: Exchange) -> None:
    """Sends a header and then nothing. Strikes when the operator gives the connection up."""

    def nothing() -> Iterator[bytes]:
        try:
            yield exchange.client.recv(1)
        finally:
            exchange.strike()

    exchange.reply(200, nothing())


def cut_midway(exchange: Exchange) -> None:
    """Sends half of the first event, or of a list, and drops the connection."""
    response = exchange.forward()

    def half() -> Iterator[bytes]:
        if line := response.readline():
            yield line[: len(line) // 2]
            exchange.strike()
        raise HangUp

    exchange.relay(response, half())


def trickle(exchange: Exchange) -> None:
    """Strikes for each event that has been sent whole."""
    response = exchange.forward()

    def single_bytes() -> Iterator[bytes]:
        for byte in itertools.chain.from_iterable(pieces(response)):
            yield bytes([byte])
            if byte == ord("\n"):
                exchange.strike()

    exchange.relay(response, single_bytes())


def shrink_pages(exchange: Exchange) -> None:
    """Has the server page even a short list."""
    exchange.call.target = re.sub(r"limit=\d+", "limit=2", exchange.call.target)
    pass_on(exchange)


def witness(code: int) -> Fault:
    """Changes nothing, and strikes when the server itself answers with this status."""

    def fault(exchange: Exchange) -> None:
        response = exchange.forward()
        if response.status == code:
            exchange.strike()
        exchange.relay(response)

    return fault


def void_token(exchange: Exchange) -> None:
    """Spoils the token, since the server would honour a revoked one from its cache for ten seconds more."""
    exchange.call.headers["Authorization"] += "-void"
    witness(401)(exchange)
