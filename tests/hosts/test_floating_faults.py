"""Networks that mislead the election, and what an agent finds or leaves on its node."""

import pytest

from hack.cluster import eventually
from hack.cluster.api import ref_of
from hack.cluster.kinds import NAMESPACE, POD
from hack.hosts import vip
from hack.hosts.echo import ask_once, wait_answer
from hack.hosts.floating import traces

from floating_helpers import BOTH, holder, serve, start_site, wait_clean, wait_spread

DEAF = "table netdev deaf { chain in { type filter hook ingress device eth0 priority 0; policy drop; }; }"


@pytest.mark.parametrize("reason", ["HolderDeaf", "HolderSilent"])
def test_a_holder_that_is_deaf_or_dead_is_replaced_behind_a_switch_that_caches(
    site, api, start_operator, echo, reason
):
    start_site(site, start_operator, 2)
    echo(80)
    serve(site, BOTH, proxy=None)
    wait_spread(api)
    for host in site.hosts.values():
        site.network.run("bridge", "link", "set", "dev", host.port, "neigh_suppress", "on")
    victim, other = site.hosts.values()
    if ask_once(vip()).host != victim.name:
        victim, other = other, victim

    # The port stays in the bridge, which so goes on answering for the address.
    victim.run("nft", "-f", "-", stdin=DEAF)
    if reason == "HolderSilent":
        site.container(victim.name, "agent").crash()
    for address in BOTH:
        wait_answer(address, lambda reply: reply.host == other.name)
    eventually(lambda: f"holding {vip()} ({reason})" in site.container(other.name, "agent").log())


def test_the_routes_and_tables_of_the_last_release_are_removed_and_no_others(site, start_operator, echo):
    start_site(site, start_operator, 1)
    (host,) = site.hosts.values()
    echo(22, 80)
    for address, family in zip(BOTH, ("ip", "ip6"), strict=True):
        host.configure(f"route add local {address} dev eth0 table local proto 112")
        host.run("nft", "add", "table", family, f"lb-operator-{address.replace(':', '_')}")
    host.run("nft", "add", "table", "arp", f"lb-operator-{vip()}")
    host.run("nft", "add", "table", "ip", "lb-operator-of-someone-else")
    host.configure(f"route add local {vip(5)} dev eth0 table local")

    serve(site, BOTH, proxy=None, replicas=1)
    assert [ask_once(address).host for address in BOTH] == [holder(site, vip())] * 2
    assert sorted(traces(host).split("table ")[1:]) == [
        "ip lb-operator",
        "ip lb-operator-of-someone-else",
        "ip6 lb-operator",
    ]
    assert "proto 112" not in traces(host) and vip(5) in host.run("ip", "route", "show", "table", "local")


def test_deleting_the_namespace_leaves_nothing_on_the_nodes(site, api, start_operator):
    start_site(site, start_operator, 2)
    serve(site, BOTH, proxy=None, haMode="ActiveActive")
    assert all(map(traces, site.hosts.values()))
    # The namespace's controller removes the pods first, while the DaemonSet still selects their nodes.
    stored = api.delete(NAMESPACE, "lb-system")
    try:
        for pod in api.items(POD, "lb-system"):
            api.delete(POD, ref_of(pod))
        wait_clean(*site.hosts.values())
    finally:
        api.request("PUT", f"{NAMESPACE.path('lb-system')}/finalize", {**stored, "spec": {}})
        eventually(lambda: not api.find(NAMESPACE, "lb-system"))
        api.ensure_namespace("lb-system")
