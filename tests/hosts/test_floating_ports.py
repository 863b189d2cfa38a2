"""What answers on a floating address, and from where."""

import itertools
import socket

import pytest

from hack.hosts import GATEWAY, GATEWAY6, VIP_RANGES, vip, vip6
from hack.hosts.echo import ask_once, ping
from hack.hosts.floating import wait_holder

from floating_helpers import BOTH, REF, floating, holder, serve, start_site
from helpers import wait_condition

TCP, UDP = socket.SOCK_STREAM, socket.SOCK_DGRAM


def test_only_declared_ports_answer_and_two_load_balancers_share_one(site, api, start_operator, echo):
    start_site(site, start_operator, 2)
    echo(22, 5353, 8443, 9443)
    for host in site.hosts.values():
        host.sysctl("net.ipv4.conf.all.rp_filter", "1")
    others = [vip(1), vip6(1)]
    other = api.apply(floating(others, "web/other", ports=[{"port": 443, "targetPort": 9443}]))
    ports = [{"port": 443, "targetPort": 8443}, {"port": 53, "targetPort": 5353, "protocol": "UDP"}]
    serve(site, BOTH, proxy=None, ports=ports)
    wait_condition(api, other, "ProvidersReady")

    for address, neighbor, client in zip(BOTH, others, (GATEWAY, GATEWAY6), strict=True):
        for kind, port, target in ((TCP, 443, 8443), (UDP, 53, 5353)):
            reply = ask_once(address, port, kind)
            assert (reply.port, reply.client) == (target, client)
        assert ask_once(neighbor, 443).port == 9443
        assert ping(address)
        # 9476 has the agent's metrics.
        for kind, port in [(TCP, 53), (UDP, 443), *itertools.product((TCP, UDP), (22, 8443, 9476))]:
            with pytest.raises(ConnectionRefusedError):
                ask_once(address, port, kind)

    for host, address in itertools.product(site.hosts.values(), BOTH):
        with host.entered():
            assert ask_once(address, 443).port == 8443
            assert ask_once(address, 53, UDP).port == 5353
            with pytest.raises(ConnectionRefusedError):
                ask_once(address, 22)


def test_an_address_outside_the_nodes_subnet_or_on_a_second_link_is_served(site, api, start_operator, echo):
    outside, public = "192.0.2.10", "198.18.0.10"
    ranges = ",".join([*VIP_RANGES, "192.0.2.0/24", "198.18.0.0/24"])
    start_site(site, start_operator, 2, f"--set=agent.allowedRanges={{{ranges}}}")
    echo(80)
    site.network.configure(
        f"route replace {outside} dev br0",
        "link add name public up type bridge",
        "address add 198.18.0.1/24 dev public",
    )
    for host in site.hosts.values():
        site.network.configure(
            f"link add name public{host.number} master public up type veth peer name eth1 netns {host.path}"
        )
        host.configure(
            "link add name br-public up type bridge",
            "link set eth1 master br-public up",
            f"address add 198.18.0.{101 + host.number}/24 dev br-public",
        )
    try:
        serve(site, [outside], proxy=None, interface="default")
        assert ask_once(outside).host == holder(site, outside)

        balancer = api.apply(floating([public], interface="eth1"))
        refusal = wait_condition(api, balancer, "ProvidersReady", "False", "NoInterface")
        assert "interface to br-public" in refusal["message"]
        wait_condition(api, api.apply(floating([public])), "ProvidersReady")
        reply = ask_once(public, kind=TCP)
        assert (reply.host, reply.client) == (wait_holder(api, REF, public), "198.18.0.1")
    finally:
        ports = (f"link delete public{host.number}" for host in site.hosts.values())
        site.network.configure(f"route delete {outside}", "link delete public", *ports)
