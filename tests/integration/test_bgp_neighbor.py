"""BGPNeighbor: what the agents are told, and what their reports become. No agent runs here."""

import base64
import json

import pytest

from hack.cluster import ApiError, chart, eventually
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import BGP_NEIGHBOR, CONFIG_MAP, SECRET
from hack.cluster.objects import bgp_neighbor, load_balancer, set_labels

from helpers import add_nodes, settled_mark, status, wait_condition, wait_equal, writes_since

VALUES = ("--set=agent.enabled=true", "--set=agent.allowedRanges={192.0.2.0/24}")
ROUTER = {"address": "gateway", "localASN": 64512}


@pytest.fixture
def operator(api, start_operator):
    """With the agent enabled. Of three nodes, a and b announce by BGP."""
    chart.install_access(api, *VALUES)
    add_nodes(api, "a", "b", "c")
    for name, nodes, floating in [
        ("routed", ["a", "b"], {"vips": ["192.0.2.10"], "announce": "BGP"}),
        ("flat", ["c"], {"vips": ["192.0.2.11"]}),
    ]:
        api.apply(load_balancer(f"web/{name}", names=nodes, providers={"floating": floating}))
    return start_operator(*chart.operator_flags(*VALUES))


def orders(api):
    found = api.find(CONFIG_MAP, f"{OPERATOR_NAMESPACE}/lb-operator-bgp")
    return {one["neighbor"]: one for one in json.loads(found["data"]["neighbors.json"])} if found else {}


def peers(api):
    return {name: one["nodes"] for name, one in orders(api).items()}


def passwords(api):
    found = api.find(SECRET, f"{OPERATOR_NAMESPACE}/lb-operator-bgp-passwords") or {"data": {}}
    return {name: base64.b64decode(text).decode() for name, text in found["data"].items()}


def put_secret(api, **values):
    metadata = {"namespace": OPERATOR_NAMESPACE, "name": "bgp"}
    api.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values})


def test_members_that_announce_by_bgp_and_match_peer(cluster, api, operator):
    everyone = api.apply(bgp_neighbor("everyone", **ROUTER))
    rack = api.apply(bgp_neighbor("rack", **ROUTER, nodeSelector={"matchLabels": {"rack": "1"}}))
    wait_equal(lambda: peers(api), {"everyone": ["a", "b"], "rack": []})
    wait_condition(api, rack, state="False", reason="NoNodes")

    for name in "bc":
        set_labels(api, name, {"rack": "1"})
    wait_equal(lambda: peers(api), {"everyone": ["a", "b"], "rack": ["b"]})
    assert "agent is not running" in wait_condition(api, rack, state="False", reason="SessionDown")["message"]
    wait_equal(lambda: [one["state"] for one in status(api, everyone)["sessions"]], ["Unknown"] * 2)
    assert [one.value for one in operator.metrics().series("lb_operator_bgp_session_up")] == [0] * 3
    mark = settled_mark(cluster, operator)
    set_labels(api, "a", {"unrelated": "yes"})
    assert writes_since(cluster, operator, mark, "bgpneighbors") == []

    api.delete(BGP_NEIGHBOR, "rack")
    wait_equal(lambda: len(operator.metrics().series("lb_operator_bgp_session_up")), 2)
    operator.stop()
    api.delete(BGP_NEIGHBOR, "everyone")
    operator.start()
    wait_equal(lambda: peers(api), {})


def test_a_password_is_copied_and_a_slip_ends_no_session(api, operator):
    def refer_to(key):
        return api.apply(bgp_neighbor("router", **ROUTER, passwordSecretRef={"name": "bgp", "key": key}))

    def fault():
        return wait_condition(api, neighbor, state="False", reason="PasswordUnreadable")["message"]

    neighbor = refer_to("good")
    assert "lb-system/bgp does not exist" in fault()
    assert orders(api) == {}

    put_secret(api, good="hunter2", other="hunter3", quoted='hunter"4', echoed="hunter5\n")
    wait_equal(lambda: peers(api), {"router": ["a", "b"]})
    assert passwords(api) == {"router": "hunter2"}

    operator.restart()
    for key, cause in [("absent", "has no key absent"), ("quoted", "double quote"), ("echoed", "line break")]:
        refer_to(key)
        assert cause in fault()
        assert (peers(api), passwords(api)) == ({"router": ["a", "b"]}, {"router": "hunter2"})
        assert "hunter" not in str([status(api, neighbor), orders(api), operator.log()])

    refer_to("other")
    wait_equal(lambda: passwords(api), {"router": "hunter3"})
    api.delete(BGP_NEIGHBOR, "router")
    wait_equal(lambda: (orders(api), passwords(api)), ({}, {}))


def test_an_address_that_cannot_be_a_router_keeps_the_last_good_one(api, operator):
    api.apply(bgp_neighbor("router", address="198.51.100.1", localASN=64512))
    eventually(lambda: orders(api))
    neighbor = api.apply(bgp_neighbor("router", address="224.0.0.5", localASN=64512))
    assert "spec.address" in wait_condition(api, neighbor, state="False", reason="InvalidSpec")["message"]
    assert orders(api)["router"]["address"] == "198.51.100.1"


def test_with_no_agent_the_status_names_the_charts_value(api, start_operator):
    start_operator()
    neighbor = api.apply(bgp_neighbor("router", **ROUTER))
    assert "agent.enabled" in wait_condition(api, neighbor, state="False", reason="AgentDisabled")["message"]


def test_the_server_refuses_a_wrong_field_by_its_name(api):
    for field, spec in [
        ("address", {"address": "router.example"}),
        ("address", {"address": '192.0.2.1; include "/etc/passwd"'}),
        ("localASN", {"localASN": None}),
        ("asn", {"asn": 2**32}),
        ("holdTime", {"holdTime": "2s"}),
        ("bfd.interval", {"bfd": {"interval": "1ms"}}),
        ("bfd.multiplier", {"bfd": {"multiplier": 1}}),
        ("sourceAddress", {"address": "192.0.2.1", "sourceAddress": "2001:db8::1"}),
    ]:
        with pytest.raises(ApiError, match=f"spec.{field}"):
            api.create(bgp_neighbor("router", **{**ROUTER, **spec}))
