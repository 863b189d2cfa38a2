"""A client that sends requests at a steady rate, never retries, and counts what fails."""

import contextlib
import http.client
import ipaddress
import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

from hack.cluster import Api, eventually
from hack.cluster.kinds import LOAD_BALANCER

from .backend import SITE_NAME
from .pod import API_FAILURES

_TEST_RANGES = [
    ipaddress.ip_network(one)
    for one in ("192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32")
]
SLOW_SECONDS = 2


def require_test_address(address: str) -> None:
    if not any(ipaddress.ip_address(address) in one for one in _TEST_RANGES):
        raise ValueError(f"{address} is not an address of the test hosts")


def fetch(
    address: str, path: str = "/", host: str = SITE_NAME, port: int = 80, timeout: float = 5
) -> tuple[int, str]:
    """The status and the body, on a new connection. Status 0, and the error, if there is no answer."""
    require_test_address(address)
    try:
        with contextlib.closing(http.client.HTTPConnection(address, port, timeout=timeout)) as connection:
            connection.request("GET", path, headers={"Host": host})
            response = connection.getresponse()
            return response.status, response.read().decode()
    except (OSError, http.client.HTTPException) as error:
        return 0, repr(error)


class AccessIPs:
    """A load balancer's `status.accessIPs` as they were `lag` seconds ago, as DNS would give them."""

    def __init__(self, api: Api, ref: str, lag: float = 2):
        self._api, self._ref, self._lag = api, ref, lag
        self._history = [(float("-inf"), self._read())]
        self._read_at = time.monotonic()

    def __call__(self) -> Sequence[str]:
        if time.monotonic() > self._read_at + 0.1:
            self._read_at = time.monotonic()
            # DNS goes on answering while the API server is away.
            with contextlib.suppress(*API_FAILURES):
                self._history.append((self._read_at, self._read()))
        then = time.monotonic() - self._lag
        return next(addresses for at, addresses in reversed(self._history) if at <= then)

    def _read(self) -> list[str]:
        return list(self._api.get(LOAD_BALANCER, self._ref).get("status", {}).get("accessIPs", []))


@dataclass(frozen=True)
class Result:
    address: str
    slow: bool
    # By time.monotonic().
    began: float
    ended: float
    status: int
    text: str


class Load:
    """`with Load([address]) as load:` sends until the block ends, then waits for what is in flight.

    Requests go to the addresses in turn, each on a new connection. `slow_rate` more a second take 2 s each.
    It stops by itself after `limit` seconds, and then fails, since the rest of the block saw no load.
    """

    def __init__(
        self,
        addresses: Sequence[str] | Callable[[], Sequence[str]],
        *,
        rate: float = 20,
        slow_rate: float = 0,
        port: int = 80,
        host: str = SITE_NAME,
        timeout: float = 5,
        limit: float = 180,
    ):
        self.results: list[Result] = []
        self._addresses = addresses if callable(addresses) else lambda: addresses
        self._rate, self._slow_rate, self._limit = rate, slow_rate, limit
        self._port, self._host, self._timeout = port, host, timeout
        self._stopped = threading.Event()
        self._threads = ThreadPoolExecutor(max_workers=512)

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        self._pacer = self._threads.submit(self._pace)
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self._ended = time.monotonic()
        self._stopped.set()
        failure = self._pacer.exception()
        self._threads.shutdown()
        if failure and not error_type:
            raise failure

    @property
    def failures(self) -> list[Result]:
        return [one for one in self.results if one.status != 200]

    @property
    def longest_gap(self) -> float:
        """The longest time, in seconds, in which no quick request was answered. Read it after the block."""
        answers = (one.ended for one in self.results if one.status == 200 and not one.slow)
        times = sorted([self._began, *(one for one in answers if one < self._ended), self._ended])
        return max(later - earlier for earlier, later in itertools.pairwise(times))

    def wait_answers(self, count: int = 20, timeout: float = 60) -> None:
        """Waits until this many requests that begin from now on have been answered."""
        since = time.monotonic()
        eventually(
            lambda: sum(one.began > since and one.status == 200 for one in self.results) >= count,
            f"{count} more answers",
            timeout,
        )

    def summary(self) -> str:
        causes = Counter(f"{one.address}: {one.status or one.text}" for one in self.failures)
        details = "".join(f"\n  {count} x {cause}" for cause, count in causes.items())
        return f"{len(self.failures)} of {len(self.results)} requests failed{details}"

    def _pace(self) -> None:
        turns = {False: itertools.count(), True: itertools.count()}
        due = self._began
        slow_owed = 0.0
        while not self._stopped.wait(max(due - time.monotonic(), 0)):
            if due > self._began + self._limit:
                raise AssertionError(f"the load reached its limit of {self._limit:g}s")
            due = max(due + 1 / self._rate, time.monotonic())
            addresses = self._addresses()
            slow_owed += self._slow_rate / self._rate
            for slow in [False, *[True] * int(slow_owed)]:
                address = addresses[next(turns[slow]) % len(addresses)] if addresses else ""
                self._threads.submit(self._send, address, slow)
            slow_owed %= 1

    def _send(self, address: str, slow: bool) -> None:
        began = time.monotonic()
        path, timeout = (
            (f"/?seconds={SLOW_SECONDS}", self._timeout + SLOW_SECONDS) if slow else ("/", self._timeout)
        )
        try:
            status, text = fetch(address, path, self._host, self._port, timeout)
        except ValueError as error:
            status, text = 0, str(error) if address else "there is no address to send to"
        self.results.append(Result(address, slow, began, time.monotonic(), status, text))
