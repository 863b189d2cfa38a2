"""With no option set, Traefik serves its own routes, rightly, and no others."""

import base64
import contextlib
import http.client
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hack.cluster import eventually
from hack.cluster.objects import config_map
from hack.hosts import AccessIPs, backend, fetch

from helpers import apply_ready, wait_condition, wait_equal
from proxy_helpers import REF, live_names, proxy_ready, serving_traefik


def prefixes(name, class_name, services):
    """An Ingress for <name>.example that leads each prefix to its Service."""
    manifest = backend.ingress(f"web/{name}", class_name, f"{name}.example")
    manifest["spec"]["rules"][0]["http"]["paths"] = [
        {
            "path": path,
            "pathType": "Prefix",
            "backend": {"service": {"name": service, "port": {"number": 80}}},
        }
        for path, service in services.items()
    ]
    return manifest


def test_prefixes_match_whole_elements_and_a_service_with_no_pod_gives_503(site, api, operator):
    host = site.add_node("edge-1")
    api.apply(backend.service("web/empty", 80, 1)[0])
    api.apply(prefixes("paths", "web.public", {"/aaa": "backend", "/bbb/ccc/": "backend"}))
    api.apply(prefixes("shared", "web.public", {"/": "backend", "/shop": "empty"}))
    apply_ready(api, serving_traefik())

    expected = {"/aaa": 200, "/aaa/": 200, "/aaa/x": 200, "/aaaccc": 404, "/bbb/ccc": 200, "/bbb/cccx": 404}
    assert {path: fetch(host.ip, path, "paths.example")[0] for path in expected} == expected
    assert [fetch(host.ip, path, "shared.example")[0] for path in ("/", "/shop/cart")] == [200, 503]
    # It starts on a node that has no inotify instance to spare.
    opened = " ".join(
        str(one.resolve()) for one in Path(f"/proc/{site.container('edge-1').run.pid}/fd").iterdir()
    )
    assert "socket" in opened
    assert "inotify" not in opened


def test_the_nginx_provider_serves_only_the_class_that_it_is_given(site, api, operator):
    for name in ("nginx", "internal"):
        spec = {"controller": "k8s.io/ingress-nginx"}
        api.apply(
            {
                "apiVersion": "networking.k8s.io/v1",
                "kind": "IngressClass",
                "metadata": {"name": name},
                "spec": spec,
            }
        )
        api.apply(prefixes(name, name, {"/": "backend"}))
    provider = "providers.kubernetesingressnginx"
    configs = {"bare": {provider: "true"}, "named": {f"{provider}.ingressclass": "nginx"}}
    hosts = {name: site.add_node(name) for name in configs}
    sources = {
        name: api.apply(serving_traefik(f"web/{name}", {"names": [name]}, config=config, metricsPort=9101))
        for name, config in configs.items()
    }
    assert "serves no class yet" in proxy_ready(api, sources["bare"], "PodsReady")
    wait_equal(lambda: fetch(hosts["named"].ip, host="nginx.example")[0], 200)
    assert fetch(hosts["named"].ip, host="internal.example")[0] == 404
    assert fetch(hosts["named"].ip, host="nginx.example", port=9101)[0] == 404
    assert fetch(hosts["bare"].ip, host="nginx.example")[0] == 404


def issue(cluster):
    """Stores a new certificate in the Secret web/wildcard, and returns it."""
    pair = cluster.authority.server("DNS:*.example")
    data = {"tls.crt": pair.cert, "tls.key": pair.key}
    cluster.api.apply(
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": "web", "name": "wildcard"},
            "type": "kubernetes.io/tls",
            "data": {key: base64.b64encode(path.read_bytes()).decode() for key, path in data.items()},
        }
    )
    return ssl.PEM_cert_to_DER_cert(pair.cert.read_text())


def certificate_of(host):
    return ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate((host.ip, 443), timeout=5))


def test_the_default_certificate_is_served_and_renewed_with_no_restart(site, cluster, api, operator):
    first = issue(cluster)
    routes = 'http: {routers: {own: {rule: "Host(`own.example`)", service: web-backend-80@kubernetes}}}'
    api.create(config_map("web/own", {"own.yaml": routes}))
    container = {"name": "traefik", "volumeMounts": [{"name": "own", "mountPath": "/own"}]}
    template = {
        "spec": {"volumes": [{"name": "own", "configMap": {"name": "own"}}], "containers": [container]}
    }
    configs = {"alone": {}, "folder": {"providers.file.directory": "/own"}}
    hosts = {name: site.add_node(name) for name in configs}
    site.route("web/folder")
    members = {"defaultCertificate": {"secretName": "wildcard"}, "template": template}
    for source in [
        api.apply(serving_traefik(f"web/{name}", {"names": [name]}, config=config, **members))
        for name, config in configs.items()
    ]:
        wait_condition(api, source)
    assert [certificate_of(host) for host in hosts.values()] == [first, first]
    assert fetch(hosts["folder"].ip, host="own.example")[0] == 200

    running = [site.container(name) for name in hosts]
    second = issue(cluster)
    wait_equal(lambda: [certificate_of(host) for host in hosts.values()], [second, second])
    assert all(one.running for one in running)


class KeepAliveClient:
    """Keeps a connection while the proxy lets it, looks the address up only to connect, and never retries."""

    def __init__(self, addresses, index):
        self._addresses, self._index = addresses, index
        self.answers, self.connections, self.failures = 0, 0, []

    def run(self, stopped):
        while not stopped.is_set():
            listed = self._addresses()
            self.connections += 1
            address = listed[self._index % len(listed)]
            with contextlib.closing(http.client.HTTPConnection(address, timeout=10)) as connection:
                try:
                    while not stopped.wait(0.02) and self._ask(connection):
                        pass
                except (OSError, http.client.HTTPException) as error:
                    self.failures.append(f"{address}: {error!r}")

    def _ask(self, connection):
        connection.request("GET", "/", headers={"Host": backend.SITE_NAME})
        response = connection.getresponse()
        response.read()
        self.answers += 1
        if response.status != 200:
            self.failures.append(response.status)
        return not response.will_close


def test_a_rollout_fails_no_request_of_keep_alive_clients(site, api, operator):
    both = {"names": [site.add_node(name).name for name in ("edge-1", "edge-2")]}
    site.route(REF)
    apply_ready(api, serving_traefik(nodes=both, drainFor="9s"))
    old = live_names(api)
    clients = [KeepAliveClient(AccessIPs(api, REF), index) for index in range(4)]
    stopped = threading.Event()
    with ThreadPoolExecutor(len(clients)) as threads:
        running = [threads.submit(one.run, stopped) for one in clients]
        try:
            eventually(lambda: all(one.answers for one in clients))
            source = api.apply(serving_traefik(nodes=both, drainFor="9s", config={"log.level": "INFO"}))
            eventually(lambda: len(live_names(api) - old) == 2, "both pods to be replaced", 120)
            wait_condition(api, source)
        finally:
            stopped.set()
    for one in running:
        one.result()
    assert [one.failures for one in clients] == [[]] * len(clients)
    assert all(one.answers > 5 * one.connections for one in clients)
