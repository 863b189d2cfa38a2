"""Services' addresses under real requests. A DNAT rule stands in for kube-proxy."""

import socket

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.objects import cordon, load_balancer
from hack.cluster.services import ANNOUNCED, endpoint_slice, service, wait_addresses, wait_reason
from hack.hosts import GATEWAY, GATEWAY6, VIP_RANGES, Load
from hack.hosts.echo import NoMisrouting, Uploads, ask, ask_once, connect, wait_answer
from hack.hosts.kube_proxy import translate
from hack.hosts.spread import HostServer

from floating_helpers import REF, start_site, wait_answering, wait_clean
from helpers import wait_condition

RANGES = ["198.51.100.208/28", "2001:db8::f80/124"]


def serve_services(site, start_operator, count, **settings):
    start_site(site, start_operator, count)
    for host in site.hosts.values():
        translate(host, VIP_RANGES, {80: 8080})
    providers = {"floating": {"services": {"addresses": RANGES}, **settings}}
    return site.api.apply(load_balancer(REF, names=list(site.hosts), providers=providers))


@pytest.mark.parametrize("mode", ["ActivePassive", "ActiveActive"])
def test_a_service_answers_through_a_move_and_a_dead_host(site, api, start_operator, echo, mode):
    balancer = serve_services(site, start_operator, 3, haMode=mode)
    echo(22, 8080)
    api.apply(service("web/db", REF, protocols=["TCP", "UDP"], ipFamilyPolicy="RequireDualStack"))
    addresses = wait_addresses(api, "web/db")
    wait_reason(api, "web/db", ANNOUNCED, "Announced")
    wait_condition(api, balancer, "BackupReady")
    for address, client in zip(addresses, (GATEWAY, GATEWAY6), strict=True):
        assert wait_answer(address).client == client
        assert ask_once(address, kind=socket.SOCK_DGRAM).port == 8080
        with pytest.raises(TimeoutError):
            connect(address, 22, timeout=0.5)

    with NoMisrouting(), Uploads(addresses), connect(addresses[0]) as idle:
        first = ask(idle).host
        cordon(api, first)
        for address in addresses:
            eventually(lambda address=address: first not in {ask_once(address).host for _ in range(20)})
        assert ask(idle).host == first

    second = ask_once(addresses[0]).host
    site.hosts[second].cut()
    for address in addresses:
        wait_answer(address, lambda reply: reply.host not in (first, second))
    site.hosts[second].heal()

    api.delete(LOAD_BALANCER, REF)
    wait_answering(site, addresses[0])
    wait_clean(*site.hosts.values())


def test_a_local_address_follows_its_pods_through_a_rollout_with_no_failed_request(site, api, start_operator):
    serve_services(site, start_operator, 3)
    servers = [HostServer(host, 8080) for host in site.hosts.values()]

    def set_endpoints(ready, terminating=()):
        for name, host in site.hosts.items():
            translate(host, VIP_RANGES, {80: 8080}, has_endpoint=name in (ready, *terminating))
        ips = [{name: site.hosts[name].ip for name in names} for names in ([ready], terminating)]
        api.apply(endpoint_slice("web/app", *ips))

    api.apply(service("web/app", REF, externalTrafficPolicy="Local"))
    (address,) = wait_addresses(api, "web/app")
    wait_reason(api, "web/app", ANNOUNCED, "NoLocalEndpoint")
    set_endpoints("edge-2")
    wait_answering(site, address, "edge-2")

    with Load([address], rate=50) as load:
        for old, new in (("edge-2", "edge-3"), ("edge-3", "edge-1")):
            load.wait_answers()
            set_endpoints(new, terminating=[old])
            wait_answering(site, address, new)
            set_endpoints(new)
        load.wait_answers()
    assert not load.failures, load.summary()
    assert {one.text for one in load.results} == set(site.hosts)
    for server in servers:
        server.close()
