"""Edits and deletions of a load balancer that has floating addresses. The agents are played."""

from collections import Counter

import pytest
from played_nodes import all_orders, play_until

from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.objects import cordon, load_balancer

from helpers import add_nodes, status, wait_condition
from service_helpers import ip, start_with_ranges


@pytest.fixture(autouse=True)
def operator(api, start_operator):
    add_nodes(api, "a", "b")
    return start_with_ranges(api, start_operator)


def floating(*vips, ref="web/public", proxy=None, **settings):
    return load_balancer(
        ref, names=["a", "b"], proxy=proxy, providers={"floating": {"vips": vips, **settings}}
    )


def holders(api, balancer):
    return {
        one["vip"]: one["node"] for one in status(api, balancer)["providersStatuses"]["floating"]["holders"]
    }


def wait_held(api, balancer, *vips):
    play_until(
        api, lambda: holders(api, balancer).keys() == set(status(api, balancer)["accessIPs"]) == set(vips)
    )


def ordered(api):
    return {
        (orders["balancer"], address)
        for orders in all_orders(api)
        for group in orders.get("groups", [])
        for address in group["addresses"].split(",")
    }


def test_a_mistyped_address_drops_nothing_and_its_correction_makes_before_it_breaks(api, operator):
    balancer = api.apply(floating(ip(200)))
    wait_held(api, balancer, ip(200))

    api.apply(floating("192.0.2.20"))
    assert (
        f"keeps {ip(200)}"
        in wait_condition(api, balancer, "ProvidersReady", "False", "AddressNotAllowed")["message"]
    )
    operator.restart()
    operator.settle()
    assert (status(api, balancer)["accessIPs"], ordered(api)) == ([ip(200)], {("web/public", ip(200))})

    api.apply(floating(ip(201)))
    wait_condition(api, balancer, "ProvidersReady", "False", "NoHolder")
    assert status(api, balancer)["accessIPs"] == [ip(200)]
    wait_held(api, balancer, ip(201))


def test_two_load_balancers_can_swap_their_addresses(api):
    first, second = api.apply(floating(ip(200))), api.apply(floating(ip(201), ref="web/second"))
    wait_held(api, first, ip(200))
    wait_held(api, second, ip(201))
    api.apply(floating(ip(201)))
    api.apply(floating(ip(200), ref="web/second"))
    wait_held(api, first, ip(201))
    wait_held(api, second, ip(200))


def test_a_load_balancer_that_a_finalizer_holds_has_no_orders_once_its_address_is_anothers(api):
    wait_held(api, api.apply(floating(ip(200))), ip(200))
    heir = api.apply(floating(ip(200), ref="web/heir"))
    api.patch(LOAD_BALANCER, "web/public", {"metadata": {"finalizers": ["example.com/hold"]}})
    api.delete(LOAD_BALANCER, "web/public")
    wait_held(api, heir, ip(200))
    assert ordered(api) == {("web/heir", ip(200))}


def test_a_proxy_that_binds_the_address_is_refused_with_ports_as_the_remedy(api):
    proxy = {"type": "traefik", "config": {"entrypoints.web.address": f"{ip(200)}:80"}}
    message = wait_condition(
        api, api.apply(floating(ip(200), proxy=proxy)), "ProxyReady", "False", "InvalidSpec"
    )["message"]
    assert "entrypoints.web.address" in message and "spec.providers.floating.ports" in message


def test_addresses_that_have_gathered_on_one_node_are_spread_again_once_all_is_steady(api):
    balancer = api.apply(floating(*map(ip, range(200, 204))))

    def wait_shares(timeout=30, **expected):
        play_until(api, lambda: Counter(holders(api, balancer).values()) == expected, timeout=timeout)

    wait_shares(a=2, b=2)
    cordon(api, "a")
    wait_shares(b=4)
    cordon(api, "a", False)
    wait_shares(timeout=60, a=2, b=2)
