"""BGP on routed racks, with Debian's BIRD and FRR as the router. `make bgp-test` runs it."""

import base64
import contextlib
import json
import os
import signal
import socket
import struct
from dataclasses import replace

import pytest

from hack import procfs
from hack.cluster import eventually, run_cli
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import BGP_NEIGHBOR, CONFIG_MAP, LEASE
from hack.cluster.objects import bgp_neighbor
from hack.hosts import Load, fetch
from hack.hosts.floating import Connections, received
from hack.hosts.network import GATEWAY, GATEWAY6
from hack.hosts.racks import LOOPBACK, RACK_RANGES, routed_vip
from hack.hosts.routers import Bird, Frr, Peers
from hack.hosts.spread import PEERS, VALUES, RoutedSpread, Transfers

from helpers import status, wait_condition, wait_equal

TRAEFIK = {"type": "traefik", "serviceAccountName": "traefik", "drainFor": "3s"}
# A sanitized agent on a busy machine can miss three packets at the default 100 ms.
PATIENT_BFD = {"interval": "300ms"}
PASSWORD = "a;b}c{d\\#/*"


@pytest.fixture
def routed(site, start_operator, tmp_path):
    """routed(daemon, peers) starts the operator, and gives racks with that router."""
    with contextlib.ExitStack() as stack:

        def make(daemon=Bird, peers=PEERS):
            spread = stack.enter_context(contextlib.closing(RoutedSpread(site, tmp_path, daemon, peers)))
            spread.operator = start_operator(*site.install_chart(*VALUES))
            return spread

        yield make


def sessions(api, neighbor):
    return {one["node"]: one for one in status(api, neighbor).get("sessions", [])}


def states(api, neighbor):
    return {
        node: (one["state"], one.get("bfd"), one["prefixes"]) for node, one in sessions(api, neighbor).items()
    }


def birds_of(site, name):
    return procfs.children(site.container(name, "agent").run.pid)


def answered(address):
    return eventually(lambda: fetch(address, timeout=1)[0] == 200, f"an answer at {address}")


@pytest.mark.parametrize("daemon", [Bird, Frr])
def test_a_join_a_drain_and_a_dead_host_break_no_other_connection(site, api, routed, daemon):
    spread = routed(daemon, Peers(RACK_RANGES[0], 4200000000, 4200000001, PASSWORD))
    spread.add_nodes("a", "b", "c")
    metadata = {"namespace": OPERATOR_NAMESPACE, "name": "bgp"}
    api.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": PASSWORD}}
    )
    neighbor = spread.add_neighbor(passwordSecretRef={"name": "bgp"}, bfd=PATIENT_BFD, holdTime="3m")
    spread.apply("a", "b")
    spread.wait_spread_over("a", "b")
    spread.wait_ready()
    wait_equal(lambda: states(api, neighbor), dict.fromkeys("ab", ("Established", "Up", 2)))
    first_sessions = spread.router.connections()
    shown = json.loads(run_cli("--kubeconfig", site.cluster.kubeconfig, "status", "-o", "json").stdout)
    assert [(one["node"], one["state"]) for one in shown["sessions"]] == [
        (one, "Established") for one in "ab"
    ]
    metrics = spread.operator.metrics()
    assert [one.value for one in metrics.series("lb_operator_bgp_session_up")] == [1, 1]
    # The split-brain alert fires above 1.
    assert [one.value for one in metrics.series("lb_operator_floating_address_holders")] == [1, 1]

    with Connections(spread.vips, each=15) as connections:
        spread.apply("a", "b", "c")
        spread.wait_spread_over("a", "b", "c")
        assert connections.ask() == connections.first_answers
        spread.apply("b", "c")
        spread.wait_next_hops("b", "c")
        assert connections.ask() == connections.first_answers
        assert first_sessions < spread.router.connections()

    wait_equal(lambda: states(api, neighbor)["c"], ("Established", "Up", 2))
    with Connections(spread.vips, each=8, timeout=2) as connections:
        site.hosts["c"].cut()
        # Only BFD can do this before the hold time.
        spread.wait_next_hops("b")
        spread.wait_spread_over("b")
        assert connections.ask().count("b") == connections.first_answers.count("b")

    public = [*site.logs().values(), spread.operator.log(), status(api, neighbor)]
    public += [api.items(kind, OPERATOR_NAMESPACE) for kind in (CONFIG_MAP, LEASE)]
    for secret in (PASSWORD[:6], base64.b64encode(PASSWORD.encode()).decode()):
        assert secret not in str(public)


def harden(host):
    host.sysctl("net.ipv4.conf.all.rp_filter", "1")
    # Every handshake goes as it does in a SYN flood.
    host.sysctl("net.ipv4.tcp_syncookies", "2")
    chain = "chain forward { type filter hook forward priority 0; policy drop; }"
    host.run("nft", "-f", "-", stdin=f"table inet firewall {{\n{chain}\n}}\n")


def is_ping_answered_through_tunnel(sender, member, address):
    """`sender` wraps a ping of the client's for `member`'s tunnel."""

    def summed(packet, at):
        total = 0xFFFF - int.from_bytes(packet) % 0xFFFF
        return packet[:at] + total.to_bytes(2) + packet[at + 2 :]

    (tunnel,) = json.loads(member.run("ip", "-json", "-details", "link", "show", "lb-operator"))
    vxlan = tunnel["linkinfo"]["info_data"]
    ends = socket.inet_aton(GATEWAY) + socket.inet_aton(address)
    packet = summed(struct.pack("!BxH4xBB2x", 0x45, 28, 64, socket.IPPROTO_ICMP) + ends, 10)
    packet += summed(struct.pack("!B3xHH", 8, 1, sender.number), 2)
    frame = bytes.fromhex(tunnel["address"].replace(":", "") + "020000000099" + "0800") + packet
    with sender.entered():
        wire = socket.socket(type=socket.SOCK_DGRAM)
    with wire, socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP) as client:
        client.connect((address, 0))
        wire.sendto(struct.pack("!B3xI", 8, vxlan["id"] << 8) + frame, (member.ip, vxlan["port"]))
        return bool(received(client, 0.5))


def test_connections_are_passed_on_between_hardened_members_of_three_subnets(site, routed):
    spread = routed()
    spread.add_nodes("a", "b", "c", "outsider")
    for host in site.hosts.values():
        harden(host)
    spread.add_neighbor(bfd=PATIENT_BFD)
    spread.apply("c")
    spread.wait_spread_over("c")

    with Transfers(spread.vips, each=4) as connections:
        spread.apply("a", "b")
        spread.wait_next_hops("a", "b")
        assert connections.ask() == connections.first_answers
        # The router now sends its too-big messages to a and b, which have none of the connections.
        spread.racks.configure(*(f"route add {one} dev uplink mtu lock 1280" for one in (GATEWAY, GATEWAY6)))
        assert connections.ask() == connections.first_answers

    a, b, _, outsider = site.hosts.values()
    assert is_ping_answered_through_tunnel(b, a, routed_vip())
    assert not is_ping_answered_through_tunnel(outsider, a, routed_vip())

    spread.wait_spread_over("a", "b")
    with Transfers(spread.vips, each=8) as connections, Load(spread.vips) as load:
        spread.upgrade_agents()
        assert connections.ask() == connections.first_answers
    assert not load.failures, load.summary()


def test_a_member_announces_only_while_its_proxy_serves(site, api, routed):
    spread = routed()
    spread.add_nodes("a", "b", servers=False)
    site.route("web/public")
    spread.add_neighbor(bfd=PATIENT_BFD)
    spread.apply("a", "b", proxy=TRAEFIK, communities=["64512:100", "65535:65281", "4200000000:1:2"])
    spread.wait_next_hops("a", "b")
    for community in ("(64512,100)", "(65535,65281)", "(4200000000, 1, 2)"):
        assert spread.router.route(routed_vip()).count(community) == 2

    proxy = site.container("a")
    proxy.crash()
    spread.wait_next_hops("b")
    proxy.revive()
    spread.wait_next_hops("a", "b")

    with Load(spread.vips, slow_rate=2) as load:
        load.wait_answers()
        spread.apply("b", proxy=TRAEFIK)
        eventually(
            lambda: "(65535,0)" in spread.router.route(routed_vip()), "the graceful-shutdown community"
        )
        spread.wait_next_hops("b")
        load.wait_answers()
    assert not load.failures, load.summary()


def test_active_passive_has_one_announcer_and_fails_over_with_no_api_server(site, routed):
    spread = routed()
    spread.add_nodes("a", "b")
    spread.vips = [routed_vip()]
    neighbor = spread.add_neighbor(bfd=PATIENT_BFD)
    spread.apply("a", "b", haMode="ActivePassive")
    spread.wait_ready()
    wait_equal(
        lambda: sorted(states(site.api, neighbor).values()),
        [("Established", "Up", 0), ("Established", "Up", 1)],
    )
    (holder,) = spread.racks.next_hops(routed_vip())
    (backup,) = set("ab") - {holder}
    before = spread.router.connections()

    site.stop_apiserver()
    site.hosts[holder].cut()
    spread.wait_next_hops(backup)
    spread.wait_spread_over(backup)
    assert {one for one in before if site.hosts[backup].ip in one} <= spread.router.connections()


def test_bird_runs_only_for_a_neighbor_is_restarted_and_dies_with_the_agent(site, api, routed):
    spread = routed()
    spread.add_nodes("a")
    balancer = spread.apply("a")
    eventually(
        lambda: "BGP" in wait_condition(api, balancer, state="False")["message"], "no session to be named"
    )
    assert birds_of(site, "a") == []

    neighbor = spread.add_neighbor(bfd=None, asn=None)
    spread.wait_spread_over("a")
    spread.wait_ready()
    assert "bird" not in site.hosts["a"].run("ip", "route", "show", "table", "all")

    before = spread.router.connections()
    twin = api.apply(bgp_neighbor("twin", address=f"{site.hosts['a'].segment.prefix}1", localASN=64512))
    silent = api.apply(
        bgp_neighbor("silent", address=f"{site.hosts['a'].segment.prefix}99", localASN=1, bfd={})
    )
    spread.apply("a", vips=[*spread.vips, routed_vip(1)])
    answered(routed_vip(1))
    eventually(lambda: "router already has" in sessions(api, twin)["a"]["lastError"])
    eventually(lambda: sessions(api, silent)["a"]["bfd"] == "Down")
    wait_condition(api, silent, state="False", reason="SessionDown")
    for name in ("twin", "silent"):
        api.delete(BGP_NEIGHBOR, name)
    spread.apply("a")
    wait_equal(lambda: spread.racks.next_hops(routed_vip(1)), [])
    assert spread.router.connections() == before

    (bird,) = birds_of(site, "a")
    os.kill(bird, signal.SIGKILL)
    eventually(lambda: spread.router.connections() - before, "a new session")
    spread.wait_next_hops("a")

    agent = site.container("a", "agent")
    agent.crash()
    spread.wait_next_hops()
    wait_equal(lambda: sessions(api, neighbor)["a"]["state"], "Unknown")
    agent.revive()
    spread.wait_next_hops("a")

    api.delete(BGP_NEIGHBOR, "router")
    spread.wait_next_hops()
    wait_equal(lambda: birds_of(site, "a"), [])
    wait_condition(api, balancer, state="False")


@pytest.mark.parametrize(
    ("peers", "spec"),
    [
        (replace(PEERS, router_asn=PEERS.asn), {}),
        (replace(PEERS, multihop_at=LOOPBACK), {"address": LOOPBACK, "multihop": True}),
        (Peers(RACK_RANGES[1]), {"address": "2001:db8:100:1::1"}),
    ],
    ids=["iBGP", "multihop", "over IPv6"],
)
def test_other_kinds_of_session_carry_both_families(api, routed, peers, spec):
    spread = routed(peers=peers)
    spread.add_nodes("a")
    neighbor = spread.add_neighbor(bfd=PATIENT_BFD, **spec)
    spread.apply("a")
    spread.wait_spread_over("a")
    wait_equal(lambda: states(api, neighbor), {"a": ("Established", "Up", 2)})


def test_another_daemon_keeps_its_ports(site, api, routed):
    spread = routed()
    spread.add_nodes("a")
    with site.hosts["a"].entered():
        bgp, bfd = socket.create_server(("", 179)), socket.socket(type=socket.SOCK_DGRAM)
    with bgp, bfd:
        bfd.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bfd.bind(("", 3784))
        neighbor = spread.add_neighbor(bfd=PATIENT_BFD)
        spread.apply("a")
        spread.wait_spread_over("a")
        assert "3784" in wait_condition(api, neighbor, state="False", reason="SessionDegraded")["message"]
        bfd.settimeout(10)
        assert bfd.recv(100), "the router's BFD packets reach the other daemon"
        before = spread.router.connections()
    wait_equal(lambda: states(api, neighbor), {"a": ("Established", "Up", 2)})
    assert spread.router.connections() == before
