"""The agent takes nothing that is not ours, and the condition says why."""

from hack.cluster import eventually
from hack.cluster.kinds import DAEMON_SET, LEASE
from hack.cluster.objects import load_balancer
from hack.hosts import vip, vip6
from hack.hosts.floating import AGENTS, answering, floating_status, holders, traces

from floating_helpers import BOTH, REF, floating, holder, serve, start_site, wait_answering, wait_clean
from helpers import status, wait_condition, wait_equal

DROP_VRRP = "table inet firewall { chain in { type filter hook input priority 0; meta l4proto 112 drop; }; }"


def refusal(api, balancer, reason):
    return wait_condition(api, balancer, "ProvidersReady", "False", reason)["message"]


def test_an_address_that_another_host_answers_for_is_left_to_it(site, api, start_operator):
    start_site(site, start_operator, 2)
    stranger = site.network.add_host("stranger")
    stranger.configure(f"address add {vip()}/24 dev eth0", f"address add {vip6()}/64 dev eth0 nodad")
    balancer = api.apply(floating(BOTH))
    eventually(lambda: refusal(api, balancer, "AddressInUse").count(f"another host ({stranger.mac})") == 2)
    assert not set(BOTH) & set(status(api, balancer).get("accessIPs", []))
    for address in BOTH:
        assert answering(site.network, address) == ["stranger"]
    assert not any("holding" in log for log in site.logs().values())

    stranger.configure("address flush dev eth0")
    wait_condition(api, balancer, "ProvidersReady")
    for address in BOTH:
        holder(site, address)


def test_the_agent_checks_the_range_its_own_addresses_and_the_interface(site, api, start_operator):
    start_site(site, start_operator, 1)
    (host,) = site.hosts.values()
    agents = api.get(DAEMON_SET, AGENTS)
    container = agents["spec"]["template"]["spec"]["containers"][0]
    container["args"] = [one.replace("198.51.100.192/26", "198.51.100.200/30") for one in container["args"]]
    api.patch(DAEMON_SET, AGENTS, {"spec": {"template": {"spec": {"containers": [container]}}}})

    message = refusal(api, api.apply(floating([vip(9)], replicas=1)), "AddressNotAllowed")
    assert f"edge-1 cannot hold {vip(9)}" in message and "agent.allowedRanges" in message
    assert "eth7" in refusal(api, api.apply(floating([vip()], replicas=1, interface="eth7")), "NoInterface")
    assert traces(host) == ""

    ipvsdr = {"vip": vip(), "bind": {"iface": "eth0"}, "haMode": "ActiveActive", "scheduler": "rr"}
    balancer = api.apply(load_balancer(REF, names=["edge-1"], providers={"ipvsdr": ipvsdr}))
    assert "not acted on: scheduler" in wait_condition(api, balancer, "ProvidersReady")["message"]
    assert status(api, balancer)["providersStatuses"]["ipvsdr"] == {"vip": vip(), "vrid": 200}
    assert holder(site, vip()) == "edge-1"

    host.configure(f"address add {vip()}/24 dev eth0")
    assert "an address of its interface eth0" in refusal(api, balancer, "AddressInUse")
    wait_clean(host)
    assert answering(site.network, vip()) == ["edge-1"]


def test_a_firewall_that_drops_vrrp_is_reported_and_one_node_holds(site, api, cluster, start_operator):
    start_site(site, start_operator, 3)
    balancer = serve(site, [vip()], proxy=None, replicas=3)
    first = holder(site, vip())
    for host in site.hosts.values():
        host.run("nft", "-f", "-", stdin=DROP_VRRP)
    assert "protocol 112" in refusal(api, balancer, "SplitBrain")
    assert answering(site.network, vip()) == [first]

    agent = site.container(first, "agent")
    agent.crash()
    second = holder(site, vip(), other_than=first)
    agent.revive()
    for host in site.hosts.values():
        host.run("nft", "delete", "table", "inet", "firewall")
    wait_condition(api, balancer, "ProvidersReady")

    # Settled agents write nothing, but put back a report that was deleted.
    wait_equal(lambda: str(api.items(LEASE, "lb-system")).count('"holds":true'), 1)
    wait_equal(lambda: "answeredBy" in str(api.items(LEASE, "lb-system")), False)
    mark = cluster.audit.mark()
    assert answering(site.network, vip(), listen=2) == [second]
    assert cluster.audit.writes(mark, "leases") == []
    api.delete(LEASE, f"lb-system/lb-operator-agent.{second}")
    eventually(lambda: api.find(LEASE, f"lb-system/lb-operator-agent.{second}"))


def test_two_holders_that_both_reach_the_api_server_are_both_listed(site, api, start_operator):
    operator = start_site(site, start_operator, 2)
    balancer = serve(site, [vip()], proxy=None)
    holder(site, vip())
    # Isolated ports reach the bridge itself, and not each other.
    for host in site.hosts.values():
        site.network.run("bridge", "link", "set", "dev", host.port, "isolated", "on")
    assert "edge-1 and edge-2 both hold" in refusal(api, balancer, "SplitBrain")
    assert floating_status(api, REF)["heldBy"] == "edge-1,edge-2"
    wait_equal(lambda: operator.metrics().value("lb_operator_floating_address_holders", vip=vip()), 2)

    for host in site.hosts.values():
        site.network.run("bridge", "link", "set", "dev", host.port, "isolated", "off")
    wait_condition(api, balancer, "ProvidersReady")
    wait_answering(site, vip(), *holders(api, REF, vip()))
