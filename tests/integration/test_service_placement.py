"""Which members are told to hold the Services' addresses. The agents are played."""

from collections import Counter

from played_nodes import all_orders, play_until

from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.services import ANNOUNCED, condition_of, endpoint_slice, service, wait_reason

from helpers import add_nodes, settled_mark, wait_condition, wait_equal, writes_since
from service_helpers import REF, give, ip, pool, start_with_ranges


def groups(api):
    return [group for orders in all_orders(api) for group in orders.get("groups", [])]


def holders(api):
    return [group.get("holders") for group in groups(api)]


def test_a_local_address_follows_its_endpoints_among_120_members(api, cluster, start_operator):
    names = [f"n{number:03}" for number in range(120)]
    add_nodes(api, *names, "outsider")
    operator = start_with_ranges(api, start_operator)
    balancer = api.apply(pool(names=names))
    wait_condition(api, balancer, "NodesReady")
    give(api, "db", externalTrafficPolicy="Local")
    api.apply(endpoint_slice("web/db", {"outsider": "203.0.113.1"}))
    assert "externalTrafficPolicy: Cluster" in wait_reason(api, "web/db", ANNOUNCED, "NoLocalEndpoint")

    api.apply(endpoint_slice("web/db", {"n117": "203.0.113.2"}))
    play_until(api, lambda: condition_of(api, "web/db", ANNOUNCED)["status"] == "True")
    assert holders(api) == [["n117"]]
    # With no ready endpoint, kube-proxy uses one that is terminating.
    api.apply(endpoint_slice("web/db", {}, terminating={"n117": "203.0.113.2"}))
    give(api, "barrier", "web/public")
    assert ["n117"] in holders(api)
    api.apply(endpoint_slice("web/db", {"n042": "203.0.113.3"}, terminating={"n117": "203.0.113.2"}))
    play_until(api, lambda: ["n042"] in holders(api) and all(holders(api)) and ["n117"] not in holders(api))
    assert max(len(group["peers"]) for group in groups(api)) <= 4

    play_until(api, lambda: condition_of(api, "web/barrier", ANNOUNCED)["status"] == "True")
    mark = settled_mark(cluster, operator)
    assert writes_since(cluster, operator, mark, "services") == []


def test_addresses_are_spread_evenly_and_go_with_their_load_balancer(api, start_operator):
    add_nodes(api, "a", "b", "c")
    start_with_ranges(api, start_operator)
    api.apply(pool(f"{ip(64)}/26", names=["a", "b", "c"]))
    for number in range(30):
        api.apply(service(f"web/s{number}", REF))

    def shares():
        return Counter(
            node
            for one in groups(api)
            for node in one.get("holders", [])
            for _ in one["addresses"].split(",")
        )

    def even():
        assert shares() == {"a": 10, "b": 10, "c": 10}
        return True

    play_until(api, even, "an even spread")
    api.delete(LOAD_BALANCER, REF)
    assert "no LoadBalancer has the class" in wait_reason(api, "web/s0", ANNOUNCED, "NotServed")
    wait_equal(lambda: groups(api), [])
