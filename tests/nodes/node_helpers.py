"""What the cases on real nodes share."""

import contextlib
import http.client
import json
import re
import socket
import subprocess

from hack.cluster import ROOT, clean_environment, eventually, tool
from hack.cluster.kinds import LOAD_BALANCER, NODE

# An emulated processor is some twenty times slower than a real one.
PATIENCE = 60
HEARTBEAT = "500ms"
PUBLIC, PUBLIC_VIP, SITE = "default/public", "192.0.2.10", "whoami.example.com"
_MODULES = "/lib/modules/*/kernel/net"


def commands_in(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def follow_walk_through(nodes):
    _build, *steps = commands_in("docs/getting-started.md")
    environment = clean_environment(
        {"KUBECONFIG": str(nodes.control_plane.kubeconfig), "HOME": str(nodes.control_plane.folder)}
    )
    environment["PATH"] = f"{tool('kubectl').parent}:{environment['PATH']}"
    for step in steps:
        script = step.replace("REGISTRY", "registry.example")
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=ROOT,
            env=environment,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        assert done.returncode == 0, f"{script}{done.stdout}{done.stderr}"
        if "kind: LoadBalancer" in step:
            edit_floating(nodes, PUBLIC, heartbeat=HEARTBEAT)
    return done.stdout


def hide_modules_that_talos_lacks(nodes):
    for machine in nodes.machines.values():
        machine.run(f"cd {_MODULES}; for m in */*/nft_dup_ipv?.ko */nft_socket.ko; do mv $m $m.off; done")


def restore_nft_dup(nodes):
    """No case needs nft_socket."""
    for machine in nodes.machines.values():
        machine.run(f"cd {_MODULES}; for m in */netfilter/nft_dup_ipv?.ko.off; do cp $m ${{m%.off}}; done")


def edit_floating(nodes, ref, **settings):
    nodes.api.patch(LOAD_BALANCER, ref, {"spec": {"providers": {"floating": settings}}})


def fields(answer):
    """Those of whoami's answer, with the client's address as "client"."""
    found = dict(line.split(": ", 1) for line in answer.splitlines() if ": " in line)
    return {**found, "client": found["RemoteAddr"].rpartition(":")[0]}


def ask(connection):
    """whoami's fields, or nothing."""
    with contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("GET", "/", headers={"Host": SITE})
        response = connection.getresponse()
        body = response.read().decode()
        return fields(body) if response.status == 200 else None
    return None


def get(address, port=80, source=None, timeout=3):
    connection = http.client.HTTPConnection(address, port, timeout, source and (source, 0))
    with contextlib.closing(connection):
        return ask(connection)


def wait_get(address, **options):
    return eventually(lambda: get(address, **options), f"an answer at {address}", PATIENCE)


def wait_udp(address, port):
    """The socket is connected, so an answer from any other address does not count."""

    def query():
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as client:
            client.settimeout(3)
            client.connect((address, port))
            client.send(b"who\n")
            return fields(client.recv(2048).decode())
        return None

    return eventually(query, f"an answer at UDP {address}:{port}", PATIENCE)


def connect(address, port):
    """How an attempt ends: "accepted", "refused" or "dropped"."""
    try:
        socket.create_connection((address, port), 2).close()
    except TimeoutError:
        return "dropped"
    except OSError:
        return "refused"
    return "accepted"


def pings(address):
    with (
        contextlib.suppress(OSError),
        socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP) as client,
    ):
        client.settimeout(3)
        client.connect((address, 0))
        client.send(bytes.fromhex("0800f7ff00000000"))
        return client.recv(2048)[20] == 0
    return False


def holder(nodes, address):
    """The machine that the client's ARP cache has for the address."""
    (entry,) = json.loads(nodes.network.run("ip", "-json", "neighbour", "show", address))
    return next(name for name, machine in nodes.machines.items() if machine.mac == entry["lladdr"])


@contextlib.contextmanager
def open_connections(address, count=6):
    """Gives a function that asks on each of them, and lists the answers."""
    connections = [http.client.HTTPConnection(address, 80, 10) for _ in range(count)]
    try:
        assert all(map(ask, connections))
        for connection in connections:
            connection.auto_open = False
        yield lambda: [ask(connection) for connection in connections]
    finally:
        for connection in connections:
            connection.close()


@contextlib.contextmanager
def cordoned(nodes, name):
    nodes.api.patch(NODE, name, {"spec": {"unschedulable": True}})
    try:
        yield
    finally:
        nodes.api.patch(NODE, name, {"spec": {"unschedulable": None}})
