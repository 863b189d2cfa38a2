"""The pod provides what Traefik's options need: ports, addresses, files and folders."""

import socket
import socketserver
import threading

import pytest

from hack.cluster import eventually
from hack.cluster.objects import config_map
from hack.hosts import GATEWAY, fetch

from helpers import apply_ready, wait_condition, wait_equal
from proxy_helpers import REF, proxy_ready, serving_traefik

OWN_ROUTES = """
http:
  routers:
    own: {rule: "Host(`own.example`)", service: web-backend-80@kubernetes}
"""


class Greeter(socketserver.BaseRequestHandler):
    """Speaks first, as MySQL does."""

    def handle(self):
        self.request.sendall(b"hello")


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        data, sender = self.request
        sender.sendto(data.upper(), self.client_address)


@pytest.fixture
def backend_ports(site):
    with (
        socketserver.TCPServer((GATEWAY, 0), Greeter) as tcp,
        socketserver.UDPServer((GATEWAY, 0), Echo) as udp,
    ):
        for server in (tcp, udp):
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield tcp.server_address[1], udp.server_address[1]
        for server in (tcp, udp):
            server.shutdown()


def exchange(address, port, kind):
    with socket.socket(type=kind) as connection:
        connection.settimeout(2)
        try:
            connection.connect((address, port))
            if kind == socket.SOCK_DGRAM:
                connection.send(b"query")
            return connection.recv(100)
        except OSError as error:
            return repr(error)


def mounting(**mounts):
    """A template that mounts each of these ConfigMaps."""
    volumes = [{"name": name, "configMap": {"name": name}} for name in mounts]
    container = {"name": "traefik", "volumeMounts": [{"name": name, **mounts[name]} for name in mounts]}
    return {"spec": {"volumes": volumes, "containers": [container]}}


def test_ports_reach_their_services_beside_a_file_provider_of_the_users(site, api, operator, backend_ports):
    tcp, udp = backend_ports
    ports = [
        {"name": "postgres", "port": 5432, "service": {"name": "db", "port": tcp}},
        {"name": "dns", "port": 53, "protocol": "UDP", "service": {"name": "dns", "port": udp}},
    ]
    for one in ports:
        spec = {"ports": [{"port": one["service"]["port"], "protocol": one.get("protocol", "TCP")}]}
        metadata = {"namespace": "web", "name": one["service"]["name"]}
        api.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    # The test hosts have neither cluster DNS nor cluster IPs.
    api.create(config_map("web/names", {"hosts": f"{GATEWAY} db.web.svc dns.web.svc\n"}))
    api.create(config_map("web/own", {"own.yaml": OWN_ROUTES}))
    template = mounting(names={"mountPath": "/etc/hosts", "subPath": "hosts"}, own={"mountPath": "/own"})
    configs = {
        "alone": {},
        "folder": {"providers.file.directory": "/own"},
        "file": {"providers.file.filename": "/own/own.yaml"},
    }
    hosts, sources = {}, {}
    for name, config in configs.items():
        hosts[name] = site.add_node(name)
        site.route(f"web/{name}", f"{name}.example")
        source = serving_traefik(
            f"web/{name}", {"names": [name]}, ports=ports, config=config, template=template
        )
        sources[name] = api.apply(source)

    for name, host in hosts.items():
        assert "only that the port is open" not in proxy_ready(api, sources[name], "PodsReady")
        wait_equal(lambda host=host: exchange(host.ip, 5432, socket.SOCK_STREAM), b"hello")
        wait_equal(lambda host=host: exchange(host.ip, 53, socket.SOCK_DGRAM), b"QUERY")
        assert fetch(host.ip, host="own.example")[0] == (200 if configs[name] else 404)

    api.apply(config_map("web/own", {"own.yaml": OWN_ROUTES.replace("own.example", "new.example")}))
    for name in ("folder", "file"):
        wait_equal(lambda name=name: fetch(hosts[name].ip, host="new.example")[0], 200)

    rival = serving_traefik("web/rival", {"names": ["alone"]}, httpPort=81, httpsPort=444, ports=ports[1:])
    assert "53/UDP" in proxy_ready(api, api.apply(rival), "PortConflict")


def test_two_proxies_share_a_nodes_ports_on_different_addresses(site, api, operator):
    host = site.add_node("edge-1")
    addresses = {"public": "198.51.100.201", "internal": "198.51.100.202"}
    sources = []
    for name, address in addresses.items():
        host.configure(f"address add {address}/24 dev eth0")
        site.route(f"web/{name}", f"{name}.example")
        config = {
            "entrypoints.web.address": f"{address}:80",
            "entrypoints.websecure.address": f"{address}:443",
        }
        sources.append(api.apply(serving_traefik(f"web/{name}", config=config)))
    for source in sources:
        wait_condition(api, source)
    for name, address in addresses.items():
        served = [other for other in addresses if fetch(address, host=f"{other}.example")[0] == 200]
        assert served == [name]


def test_off_the_host_network_the_nodes_ports_lead_to_the_pod(site, api, operator):
    container = {"name": "traefik", "ports": [{"containerPort": 80, "hostPort": 8000}]}
    templates = {80: {"hostNetwork": False}, 8000: {"hostNetwork": False, "containers": [container]}}
    running = []
    for port, spec in templates.items():
        name = f"on-{port}"
        site.route(f"web/{name}", f"{name}.example")
        source = serving_traefik(f"web/{name}", {"names": [name]}, template={"spec": spec})
        running.append((site.add_node(name), port, api.apply(source)))
    for host, port, source in running:
        wait_condition(api, source)
        assert fetch(host.ip, host=f"{host.name}.example", port=port)[0] == 200


def test_metrics_logs_and_certificates_have_a_port_and_folders(site, api, operator):
    host = site.add_node("edge-1")
    site.route(REF)
    config = {
        "log.level": "INFO",
        "accesslog.filepath": "/var/log/traefik/access.log",
        "certificatesResolvers.LE.acme.caServer": f"https://{GATEWAY}:1/directory",
        "certificatesResolvers.LE.acme.tlsChallenge": "true",
        "entrypoints.websecure.http3": "true",
    }
    apply_ready(api, serving_traefik(metricsPort=9100, config=config))
    assert fetch(host.ip, "/logged")[0] == 200
    eventually(lambda: 'code="200",method="GET"' in fetch(host.ip, "/metrics", port=9100)[1])
    assert fetch(host.ip, port=9100)[0] == 404

    container = site.container("edge-1")
    assert "read-only" not in container.log()
    assert "*acme.Provider" in container.log()
