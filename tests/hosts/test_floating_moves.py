"""Floating addresses under real requests: planned moves, failures, and what is left afterwards."""

import contextlib
import itertools
import signal
import socket

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import DAEMON_SET, LEASE, LOAD_BALANCER, POD
from hack.cluster.objects import cordon, set_labels
from hack.hosts import GATEWAY, GATEWAY6, Load, vip, vip6
from hack.hosts.echo import NoMisrouting, Uploads, ask, ask_once, connect
from hack.hosts.floating import (
    AGENTS,
    Connections,
    answering,
    floating_status,
    traces,
    wait_peers,
)

from floating_helpers import (
    BOTH,
    REF,
    TRAEFIK,
    floating,
    holder,
    serve,
    start_site,
    upgrade_agents,
    wait_answering,
    wait_clean,
    wait_fetch,
    wait_rolled,
    wait_spread,
)
from helpers import members, status, wait_condition, wait_equal, wait_event


def agent_pods(api):
    return api.items(POD, "lb-system", labelSelector="app.kubernetes.io/component=agent")


def test_a_cordon_and_a_rollout_fail_no_request_and_leave_the_old_node_clean(site, api, start_operator):
    operator = start_site(site, start_operator, 3)
    balancer = serve(site, BOTH, {**TRAEFIK, "drainFor": "6s"})
    wait_spread(api)
    first = holder(site, vip())
    assert status(api, balancer)["accessIPs"] == BOTH
    assert {pod["spec"]["nodeName"] for pod in agent_pods(api)} == members(api, REF)
    assert vip() not in site.hosts[first].run("ip", "address")

    with NoMisrouting(), Load(BOTH, slow_rate=2) as load:
        with Connections([vip()]) as connections:
            cordon(api, first)
            holder(site, vip(), other_than=first)
            assert connections.ask() == connections.first_answers
        wait_clean(site.hosts[first])
        wait_equal(lambda: {pod["spec"]["nodeName"] for pod in agent_pods(api)}, members(api, REF))
        wait_peers(api, REF, 2)
        assert api.find(LEASE, f"lb-system/lb-operator-agent.{first}") is None

        wait_spread(api)
        labels = {"namespace": "web", "name": "public", "vip": vip()}
        assert (
            operator.metrics().value(
                "lb_operator_floating_address_holder", node=holder(site, vip()), **labels
            )
            == 1
        )
        assert operator.metrics().value("lb_operator_floating_address_holders", **labels) == 1
        wait_event(api, "public", "AddressMoved")
        assert f"{vip()} moved from {first} to " in operator.log()

        wait_condition(api, api.apply(floating(BOTH, proxy={**TRAEFIK, "config": {"log.level": "WARN"}})))
        wait_rolled(api, "web/public-proxy")
        load.wait_answers()
    assert not load.failures, load.summary()

    api.delete(LOAD_BALANCER, REF)
    wait_clean(*site.hosts.values())
    wait_equal(lambda: agent_pods(api), [])


def test_a_rebalance_breaks_no_connection(site, api, start_operator):
    start_site(site, start_operator, 3)
    for name, zone in zip(site.hosts, "aab", strict=True):
        set_labels(api, name, {"topology.kubernetes.io/zone": zone})
    cordon(api, "edge-3")
    serve(site, BOTH, {**TRAEFIK, "drainFor": "20s"})
    wait_spread(api)
    (moving,) = eventually(lambda: [one for one in BOTH if holder(site, one) == "edge-2"])
    api.patch(LOAD_BALANCER, REF, {"spec": {"nodes": {"rebalanceAfter": "1s"}}})

    with Load(BOTH, slow_rate=2) as load, Connections(BOTH) as connections:
        cordon(api, "edge-3", False)
        wait_equal(lambda: members(api, REF), {"edge-1", "edge-3"})
        holder(site, moving, other_than="edge-2")
        assert connections.ask() == connections.first_answers
        load.wait_answers()
    assert not load.failures, load.summary()


@pytest.mark.parametrize("mode", ["ActivePassive", "ActiveActive"])
def test_every_kind_of_client_outlives_an_upgrade_of_the_agents(site, api, start_operator, echo, mode):
    operator = start_site(site, start_operator, 3)
    echo(80)
    ports = [{"port": 80}, {"port": 80, "protocol": "UDP"}]
    serve(site, BOTH, proxy=None, replicas=3, haMode=mode, ports=ports)
    wait_spread(api)

    def new_clients_are_served():
        for address, kind in itertools.product(BOTH, (socket.SOCK_STREAM, socket.SOCK_DGRAM)):
            assert ask_once(address, kind=kind).client in (GATEWAY, GATEWAY6)

    with NoMisrouting(), contextlib.ExitStack() as stack:
        stack.enter_context(Uploads(BOTH, each=2))
        idle = [stack.enter_context(connect(address)) for address in BOTH * 20]
        for host in site.hosts.values():
            with host.entered():
                idle += [stack.enter_context(connect(address)) for address in BOTH]
        servers = [ask(client).host for client in idle]
        assert (len(set(servers[:40:2])) > 1) == (mode == "ActiveActive"), servers

        # Two moves in a row, so that the third holder has to pass packets to both of the others.
        first = holder(site, vip())
        site.container(first, "agent").run.send_signal(signal.SIGTERM)
        holder(site, vip(), other_than=first)
        new_clients_are_served()
        wait_rolled(api, AGENTS)
        stack.enter_context(Uploads(BOTH, each=1))
        upgrade_agents(api)
        new_clients_are_served()
        assert [ask(client).host for client in idle] == servers

    operator.stop()
    api.delete(DAEMON_SET, AGENTS)
    wait_clean(*site.hosts.values())


def test_addresses_that_come_and_go_disturb_no_other_load_balancer(site, api, start_operator, echo):
    start_site(site, start_operator, 2)
    echo(80)
    serve(site, [vip()], proxy=None)
    first = holder(site, vip())
    many = [vip6(number) for number in range(8, 256)]
    with Uploads([vip()], each=5):
        wait_condition(api, api.apply(floating(many, "web/many")), "ProvidersReady")
        assert {ask_once(address).port for address in many} == {80}
        api.delete(LOAD_BALANCER, "web/many")
        wait_answering(site, many[-1])
    assert holder(site, vip()) == first
    assert "no longer holding " + vip() not in site.container(first, "agent").log()


def test_the_connections_of_a_former_holder_that_is_powered_off_are_reset(site, api, start_operator, echo):
    start_site(site, start_operator, 2)
    echo(80)
    serve(site, [vip()], proxy=None)
    first = holder(site, vip())
    with connect(vip(), timeout=10) as client:
        cordon(api, first)
        holder(site, vip(), other_than=first)
        assert ask(client).host == first
        site.hosts[first].cut()
        with pytest.raises(ConnectionResetError):
            ask(client)


def test_a_connection_is_passed_on_though_the_new_holder_remembers_its_ports(site, start_operator):
    start_site(site, start_operator, 2)
    serve(site, [vip()])
    first = holder(site, vip())

    def from_one_port():
        client = socket.socket()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        client.settimeout(10)
        client.bind((GATEWAY, 999))
        client.connect((vip(), 80))
        return client

    def ask_and_hear_the_end(client):
        client.sendall(b"GET / HTTP/1.0\r\nHost: app.example\r\n\r\n")
        with client.makefile() as reply:
            return reply.read()

    def move_from(name):
        agent = site.container(name, "agent")
        agent.run.send_signal(signal.SIGTERM)
        successor = holder(site, vip(), other_than=name)
        eventually(lambda: agent.log().rpartition("stopping")[2].count(" serves"))
        return successor

    with from_one_port() as client:
        ask_and_hear_the_end(client)
    eventually(lambda: ":999" in site.hosts[first].run("ss", "-tn", "state", "time-wait"))
    second = move_from(first)
    with from_one_port() as client:
        assert move_from(second) == first
        assert ask_and_hear_the_end(client).endswith(site.hosts[second].ip)


def test_an_address_leaves_a_dead_proxy_agent_or_host_and_does_not_fail_back(site, api, start_operator):
    start_site(site, start_operator, 2)
    serve(site, [vip()])
    first = holder(site, vip())

    # A killed agent leaves its table, and still its node says nothing of the address.
    agent = site.container(first, "agent")
    agent.crash()
    second = holder(site, vip(), other_than=first)
    wait_fetch(vip())
    assert traces(site.hosts[first])
    agent.revive()
    wait_equal(lambda: floating_status(api, REF)["backups"], 1)
    assert holder(site, vip()) == second

    # From here on only the nodes' own checks can tell.
    proxies = {name: site.container(name) for name in (first, second)}
    site.stop_apiserver()
    site.hosts[second].cut()
    wait_answering(site, vip(), first)
    with Load([vip()], timeout=1) as load:
        load.wait_answers()
        site.hosts[second].heal()
        wait_answering(site, vip(), first)
        load.wait_answers()

    def proxy_serves(name):
        return site.container(name, "agent").log().rpartition("the proxy at")[2].split()[1] == "serves"

    proxies[first].run.send_signal(signal.SIGSTOP)
    wait_answering(site, vip(), second)
    proxies[first].run.send_signal(signal.SIGCONT)
    eventually(lambda: proxy_serves(first))
    proxies[second].crash()
    wait_answering(site, vip(), first)
    for host in site.hosts.values():
        with host.entered():
            wait_fetch(vip())
    proxies[first].crash()
    eventually(lambda: not proxy_serves(first))
    assert answering(site.network, vip(), listen=1) == [first]


def test_with_no_proxy_a_sole_member_holds_on_until_the_next_can_take_over(site, api, start_operator):
    start_site(site, start_operator, 2)
    serve(site, [vip6()], proxy=None, replicas=1)
    first = site.hosts[holder(site, vip6())]
    with first.entered():
        server = socket.create_server(("::", 80), family=socket.AF_INET6)
    with server, socket.create_connection((vip6(), 80), timeout=10) as client, server.accept()[0] as served:
        image = site.kubelet.images.pop("lb-operator")
        cordon(api, first.name)
        wait_equal(lambda: len(members(api, REF)), 2)
        assert answering(site.network, vip6(), listen=3) == answering(site.network, vip6()) == [first.name]

        site.kubelet.images["lb-operator"] = image
        holder(site, vip6(), other_than=first.name)
        # Past the time for which it would stay with no connection.
        assert first.name not in answering(site.network, vip6(), listen=4)
        client.sendall(b"x")
        served.settimeout(10)
        assert served.recv(1) == b"x"
    wait_clean(first)


def test_addresses_are_spread_once_and_what_others_remove_is_put_back(site, api, start_operator, echo):
    start_site(site, start_operator, 2)
    echo(80)
    vips = [vip(0), vip(1), vip6(0), vip6(1)]
    serve(site, vips, proxy=None, replicas=1)
    serve(site, vips, proxy=None)

    def shares():
        held = [one["node"] for one in floating_status(api, REF)["holders"]]
        return [held.count(name) for name in site.hosts]

    wait_equal(shares, [2, 2])
    wait_spread(api)
    one, other = site.hosts.values()
    one.configure("link set eth0 down")
    wait_equal(shares, [0, 4])
    one.configure("link set eth0 up", f"address add {one.ip6}/64 dev eth0 nodad")
    wait_equal(lambda: floating_status(api, REF)["backups"], 1)
    assert [holder(site, address) for address in vips] == [other.name] * 4

    assert ask_once(vip()).host == other.name
    other.run("nft", "flush", "ruleset")
    eventually(lambda: "putting it back" in site.container(other.name, "agent").log())
    for address in vips:
        assert ask_once(address).host == other.name
