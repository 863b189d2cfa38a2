"""Probes and scrapes get through, whatever other clients do on those ports."""

import contextlib
import resource
import select
import socket
from pathlib import Path

import pytest

from hack.cluster import eventually, free_port, run_cli
from hack.cluster.operator import http_get

MAX_WAITING = 128


@pytest.fixture
def connect():
    with contextlib.ExitStack() as stack:
        yield lambda port: stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=30))


def descriptors(operator):
    return {int(path.name) for path in Path(f"/proc/{operator.process.pid}/fd").iterdir()}


def limit_descriptors(operator, limit):
    hard = resource.prlimit(operator.process.pid, resource.RLIMIT_NOFILE)[1]
    resource.prlimit(operator.process.pid, resource.RLIMIT_NOFILE, (limit, hard))


def test_many_idle_clients_lock_no_scrape_out_and_cost_few_descriptors(operator, connect):
    before = len(descriptors(operator))
    for _ in range(4 * MAX_WAITING):
        connect(operator.metrics_port).sendall(b"GET /metr")
    assert http_get(operator.metrics_port, "/metrics")[0] == 200
    assert len(descriptors(operator)) <= before + MAX_WAITING + 2


def test_a_client_that_trickles_is_dropped_while_probes_go_on(operator, connect):
    slow = connect(operator.health_port)
    slow.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")

    def dropped():
        if select.select([slow], [], [], 0)[0]:
            return True
        with contextlib.suppress(ConnectionError):
            slow.sendall(b"a")
        statuses.add(operator.probe("/healthz"))
        return False

    statuses = set()
    eventually(dropped, timeout=15)
    assert statuses == {200}


def test_an_oversized_header_gets_its_refusal(operator, connect):
    client = connect(operator.metrics_port)
    client.sendall(b"GET /metrics HTTP/1.1\r\nX-Large: " + b"a" * (1 << 20))
    assert client.recv(100).startswith(b"HTTP/1.1 431")


def test_idle_clients_give_way_when_descriptors_run_short(operator, connect):
    limit_descriptors(operator, max(descriptors(operator)) + 10)
    for _ in range(50):
        connect(operator.health_port)
    assert operator.probe("/healthz") == 200
    limit_descriptors(operator, 512)


def test_one_free_descriptor_is_enough_for_a_probe(operator):
    operator.settle()
    limit_descriptors(operator, min(set(range(512)) - descriptors(operator)) + 1)
    assert operator.probe("/healthz") == 200
    limit_descriptors(operator, 512)


def test_with_no_descriptor_left_it_says_so_and_recovers(operator, connect):
    limit_descriptors(operator, 3)
    waiting = connect(operator.metrics_port)
    waiting.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
    eventually(lambda: "cannot accept a probe or scrape: Too many open files" in operator.log())
    limit_descriptors(operator, 512)
    assert waiting.recv(100).startswith(b"HTTP/1.1 200")


def test_a_port_in_use_ends_the_operator_with_one_line(cluster):
    with socket.create_server(("127.0.0.1", free_port())) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        result = run_cli(
            f"--kubeconfig={cluster.kubeconfig}",
            f"--metrics-bind-address={address}",
            "--health-probe-bind-address=0",
        )
    (line,) = result.stderr.splitlines()
    assert result.returncode > 0
    assert f"cannot listen on {address}: Address already in use" in line
