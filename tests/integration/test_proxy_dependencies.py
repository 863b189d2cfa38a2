"""What a proxy's condition says about objects that are not ours."""

from hack.cluster import eventually
from hack.cluster.kinds import INGRESS_CLASS

from proxy_helpers import proxy_ready, run_proxy, traefik


def test_a_port_that_leads_to_no_service_is_not_ready_until_there_is_one(api, operator):
    source = traefik(ports=[{"name": "db", "port": 5432, "service": {"name": "db", "port": 5432}}])
    api.apply(source)
    assert "Service web/db does not exist" in proxy_ready(api, source, "BackendMissing")

    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "web", "name": "db"}}
    api.apply({**service, "spec": {"ports": [{"port": 5433}]}})
    eventually(lambda: "has no port 5432/TCP" in proxy_ready(api, source, "BackendMissing"))
    api.apply({**service, "spec": {"ports": [{"port": 5432}]}})
    proxy_ready(api, source, "Progressing")


def test_another_traefiks_class_is_named_while_it_exists(api, operator):
    run_proxy(api, traefik())
    run_proxy(api, traefik("web/second", {"replicas": 1}))
    for name, controller in (("k3s", "traefik.io/ingress-controller"), ("nginx", "k8s.io/ingress-nginx")):
        kind = {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass"}
        api.create({**kind, "metadata": {"name": name}, "spec": {"controller": controller}})
    eventually(lambda: "IngressClass k3s belongs to another" in proxy_ready(api, traefik(), "Progressing"))
    api.delete(INGRESS_CLASS, "k3s")
    eventually(lambda: "IngressClass" not in proxy_ready(api, traefik(), "Progressing"))
