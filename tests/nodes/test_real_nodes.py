"""The image under a real kubelet, containerd and kube-proxy. The cases share one cluster."""

import contextlib

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import LOAD_BALANCER, POD, SERVICE
from hack.cluster.objects import bgp_neighbor, load_balancer
from hack.hosts.network import BRIDGE
from hack.hosts.routers import Bird, Peers
from hack.nodes import GATEWAY

from node_helpers import (
    HEARTBEAT,
    PATIENCE,
    PUBLIC_VIP,
    commands_in,
    connect,
    cordoned,
    fields,
    get,
    holder,
    open_connections,
    pings,
    restore_nft_dup,
    wait_get,
    wait_udp,
)

pytestmark = pytest.mark.usefixtures("walk_through")


def test_the_walk_through_ends_in_an_answer(nodes, walk_through):
    answer = fields(walk_through)
    assert answer["Hostname"] in [pod["metadata"]["name"] for pod in nodes.api.items(POD, "default")]
    assert answer["X-Forwarded-For"] == GATEWAY


def test_the_walk_through_has_the_readmes_helm_command():
    assert commands_in("docs/getting-started.md")[1] in "".join(commands_in("README.md"))


def floating(nodes, name, **settings):
    """A load balancer with no proxy, on both nodes."""
    providers = {"floating": {"heartbeat": HEARTBEAT, **settings}}
    return nodes.api.apply(load_balancer(f"default/{name}", names=list(nodes.machines), providers=providers))


def service(nodes, name, balancer="services", **spec):
    """One of type LoadBalancer that leads to the walk-through's pods. Returns its address."""
    ports = [{"name": "http", "port": 80}, {"name": "udp", "port": 53, "targetPort": 5353, "protocol": "UDP"}]
    spec |= {"type": "LoadBalancer", "loadBalancerClass": f"loadbalance.caicloud.io/default.{balancer}"}
    spec |= {"selector": {"app": "whoami"}, "ports": ports}
    metadata = {"namespace": "default", "name": name}
    nodes.api.apply({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    return eventually(
        lambda: nodes.api.get(SERVICE, f"default/{name}")["status"]["loadBalancer"]["ingress"][0]["ip"],
        f"an address for {name}",
        PATIENCE,
    )


def wait_status_has(nodes, name, text, present=True):
    def has():
        status = nodes.api.get(LOAD_BALANCER, f"default/{name}")["status"]
        assert (text in str(status)) == present, status
        return True

    eventually(has, f"the status of {name} to {'have' if present else 'lose'} {text}", PATIENCE)


def move_and_keep_connections(nodes, address):
    wait_get(address)
    with open_connections(address) as ask_each:
        former = holder(nodes, address)
        with cordoned(nodes, former):
            eventually(lambda: holder(nodes, address) != former, f"{address} to leave {former}", PATIENCE)
            assert all(ask_each())
            assert get(address)


def wait_both_nodes_translate(nodes, address):
    """kube-proxy gives a connection an address of the node that took it."""
    names = {one: name for name, node in nodes.machines.items() for one in (node.ip, node.pod_gateway)}
    eventually(
        lambda: len({names[wait_get(address)["client"]] for _ in range(8)}) == 2,
        "both nodes to serve",
        PATIENCE,
    )


@pytest.fixture(scope="module")
def services(nodes):
    floating(nodes, "services", services={"addresses": ["192.0.2.1-192.0.2.5"]})


@pytest.fixture(scope="module")
def nft_dup(nodes):
    """The agents have found the modules that pass packets on."""
    restore_nft_dup(nodes)
    wait_status_has(nodes, "public", "nft_dup_ipv4", present=False)


# Before any case that has the modules back.
def test_a_kernel_like_talos_holds_the_address_and_the_status_names_what_it_lacks(nodes):
    assert get(PUBLIC_VIP)
    wait_status_has(nodes, "public", "nft_dup_ipv4")
    # The agents take up to 30 s to notice, which the next cases fill.
    restore_nft_dup(nodes)


def test_only_declared_ports_answer(nodes):
    for port in (22, 9476, 10250, 10256):
        assert connect(nodes.machines["worker-1"].ip, port) == "accepted"
        assert connect(PUBLIC_VIP, port) == "refused"
    assert pings(PUBLIC_VIP)


def test_a_second_load_balancer_serves_the_same_port_and_udp_with_the_clients_address(nodes):
    for machine in nodes.machines.values():
        machine.start("whoami", "8000", "8053")
    ports = [{"port": 80, "targetPort": 8000}, {"port": 53, "targetPort": 8053, "protocol": "UDP"}]
    floating(nodes, "ports", vips=["192.0.2.11"], ports=ports)
    for answer in (wait_get("192.0.2.11"), wait_udp("192.0.2.11", 53)):
        assert answer["Hostname"] in nodes.machines
        assert answer["client"] == GATEWAY
    assert get(PUBLIC_VIP)["Hostname"].startswith("whoami-")


def test_a_service_answers_on_tcp_and_udp_and_nothing_of_the_node_does(nodes, services):
    address = service(nodes, "cluster")
    assert wait_get(address)["Hostname"].startswith("whoami-")
    assert wait_udp(address, 53)["Hostname"].startswith("whoami-")
    assert "accepted" not in [connect(address, port) for port in (22, 10250)]


def test_a_local_service_sees_the_clients_address(nodes, services):
    assert wait_get(service(nodes, "local", externalTrafficPolicy="Local"))["client"] == GATEWAY


def test_source_ranges_keep_other_clients_out(nodes, services):
    allowed = "192.0.2.253"
    nodes.network.configure(f"address add {allowed}/24 dev {BRIDGE}")
    address = service(nodes, "guarded", loadBalancerSourceRanges=[f"{allowed}/32"])
    wait_get(address, source=allowed)
    assert connect(address, 80) != "accepted"


def test_a_planned_move_keeps_open_connections(nodes, nft_dup):
    move_and_keep_connections(nodes, PUBLIC_VIP)


def test_a_planned_move_keeps_a_services_connections(nodes, services, nft_dup):
    move_and_keep_connections(nodes, service(nodes, "cluster"))


def test_lax_arp_is_reported_in_ipvs_mode_and_harmless_in_the_others(nodes, services):
    address = service(nodes, "cluster")
    wait_get(address)
    setting = "/proc/sys/net/ipv4/conf/all/arp_ignore"
    with contextlib.ExitStack() as stack:
        for machine in nodes.machines.values():
            stack.callback(machine.write, setting, machine.run(f"cat {setting}"))
            machine.write(setting, "0")
        if nodes.mode == "ipvs":
            wait_status_has(nodes, "services", "strictARP")
        else:
            nodes.network.configure(f"neighbour flush to {address}")
            assert get(address)


def test_active_active_spreads_a_service_over_both_nodes(nodes, nft_dup):
    floating(nodes, "active", haMode="ActiveActive", services={"addresses": ["192.0.2.6"]})
    wait_both_nodes_translate(nodes, service(nodes, "active", "active"))


def test_bgp_spreads_a_service_and_a_drain_keeps_its_connections(nodes, nft_dup, tmp_path):
    def wait_next_hops(count):
        eventually(
            lambda: nodes.network.run("ip", "route", "show", address).count("via") == count,
            f"{count} next hops",
            PATIENCE,
        )

    nodes.network.sysctl("net.ipv4.fib_multipath_hash_policy", "1")
    with contextlib.closing(Bird(nodes.network, tmp_path / "router", Peers("192.0.2.0/24"))):
        nodes.api.apply(bgp_neighbor("router", address="gateway", localASN=64512, bfd={"interval": "1s"}))
        floating(nodes, "routed", announce="BGP", services={"addresses": ["192.0.2.12"]})
        address = service(nodes, "routed", "routed")
        wait_next_hops(2)
        wait_both_nodes_translate(nodes, address)
        with open_connections(address, 10) as ask_each, cordoned(nodes, "worker-1"):
            wait_next_hops(1)
            assert all(ask_each())
