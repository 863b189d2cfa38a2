"""The real Traefik binary, started with what the operator rendered."""

import contextlib
import http.client
import http.server
import re
import ssl
import threading
from pathlib import Path

import pytest

from hack.cluster import ROOT, Process, chart, eventually, free_port, tool
from hack.cluster.kinds import DAEMON_SET

from helpers import add_nodes
from proxy_helpers import WORKLOAD, pod_spec, proxy_ready, run_on_edge, traefik

TRAEFIK_ACCOUNT = (
    "--set=traefik.serviceAccount.create=true",
    "--set=traefik.serviceAccount.namespaces={web}",
)


class Backend(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"backend saw {self.path}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def backend_port():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


@contextlib.contextmanager
def running(command, folder, **env):
    process = Process(command, folder / "traefik.log", {"HOME": str(folder), **env})
    try:
        yield process
    finally:
        process.kill()
        process.log_path.unlink()


def fetch(port, host, path="/", tls=False):
    # Traefik's default certificate is self-signed.
    connection = (
        http.client.HTTPSConnection("127.0.0.1", port, timeout=10, context=ssl._create_unverified_context())
        if tls
        else http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    )
    with contextlib.closing(connection), contextlib.suppress(ConnectionError):
        connection.request("GET", path, headers={"Host": host})
        response = connection.getresponse()
        return response.status, response.read().decode()
    return 0, ""


def listening_ports(process):
    sockets = set()
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(str(descriptor.readlink()))
    tables = Path(f"/proc/{process.pid}/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {
        int(row[1].rpartition(":")[2], 16)
        for row in rows
        if row[3] == "0A" and f"socket:[{row[9]}]" in sockets
    }


def ingress(host, class_name, port):
    backend = {"service": {"name": "backend", "port": {"number": port}}}
    rule = {"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"namespace": "web", "name": host},
        "spec": {"ingressClassName": class_name, "rules": [rule]},
    }


def test_traefik_serves_the_ingresses_of_its_class_and_no_others(
    cluster, api, operator, backend_port, tmp_path
):
    chart.install_access(api, *TRAEFIK_ACCOUNT)
    add_nodes(api, "edge-1", "edge-2")
    cluster.kubectl("apply", "-f", ROOT / "examples/traefik.yaml")
    proxy_ready(api, traefik(), "Progressing")
    # Its class has the same controller, so only the name tells them apart.
    proxy_ready(api, api.apply(traefik("web/other", {"replicas": 0})), "ScaledToZero")

    spec = pod_spec(api.get(DAEMON_SET, WORKLOAD))
    ports = {"80": free_port(), "443": free_port()}
    arguments = [
        re.sub(r"address=:(\d+)$", lambda match: f"address=127.0.0.1:{ports[match[1]]}", argument)
        for argument in spec["containers"][0]["args"]
    ]
    # Endpoints may not be on loopback.
    arguments.append("--providers.kubernetesingress.allowexternalnameservices=true")
    service = {"type": "ExternalName", "externalName": "localhost", "ports": [{"port": backend_port}]}
    api.create(
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"namespace": "web", "name": "backend"},
            "spec": service,
        }
    )
    api.create(ingress("theirs.example", "web.other", backend_port))
    api.create(ingress("ours.example", "web.public", backend_port))

    kubeconfig = cluster.write_kubeconfig(api.token_for(f"web/{spec['serviceAccountName']}"))
    with running([tool("traefik"), *arguments], tmp_path, KUBECONFIG=str(kubeconfig)) as process:
        process.wait_until(
            lambda: fetch(ports["80"], "ours.example") == (200, "backend saw /"), "the backend's answer", 30
        )
        assert fetch(ports["443"], "ours.example", "/ping", tls=True) == (200, "backend saw /ping")
        assert fetch(ports["80"], "theirs.example")[0] == 404
        assert listening_ports(process) == set(ports.values())
        assert "forbidden" not in process.log()
        # The preset may run a later patch release than the one that is packaged for the tests.
        minor, patch = re.search(r"Traefik version v?(\d+\.\d+)\.(\d+)", process.log()).groups()
        series, _, preset_patch = spec["containers"][0]["image"].rpartition(".")
        assert series == f"docker.io/library/traefik:v{minor}"
        assert int(preset_patch) >= int(patch)


def as_a_runtime_would(container, root):
    """In a network namespace of its own, with the container's capabilities and no ambient ones.

    A user namespace maps only one user, so `noroot` stands in for another: exec then grants it nothing.
    """
    security = container["securityContext"]
    assert (security["capabilities"]["drop"], security["allowPrivilegeEscalation"]) == (["ALL"], False)
    bounding = ",".join(["-all", *(f"+{name.lower()}" for name in security["capabilities"]["add"])])
    limits = ["--no-new-privs", "--inh-caps=-all", f"--bounding-set={bounding}"]
    user = [] if root else ["--securebits=+noroot"]
    return [
        "unshare",
        "--map-root-user",
        "--net",
        "setpriv",
        *limits,
        *user,
        tool("traefik"),
        *container["args"],
    ]


def test_the_security_context_binds_80_and_443_and_a_non_root_user_could_not(api, operator, tmp_path):
    container = pod_spec(run_on_edge(api))["containers"][0]
    with running(
        as_a_runtime_would(container, container["securityContext"]["runAsUser"] == 0), tmp_path
    ) as process:
        process.wait_until(lambda: listening_ports(process) == {80, 443}, "ports 80 and 443", 30)
    with running(as_a_runtime_would(container, root=False), tmp_path) as process:
        eventually(lambda: "bind: permission denied" in process.log())
