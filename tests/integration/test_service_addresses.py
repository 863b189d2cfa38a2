"""Which address a Service of type LoadBalancer gets."""

import pytest

from hack.cluster.kinds import LOAD_BALANCER, NAMESPACE, SERVICE
from hack.cluster.objects import node
from hack.cluster.services import (
    ANNOUNCED,
    ASSIGNED,
    addresses_of,
    service,
    set_addresses,
    wait_addresses,
    wait_reason,
)

from helpers import status, wait_condition, wait_equal, wait_event
from service_helpers import ADDRESSES, BALANCER, REF, SHARING, give, ip, pool, start_with_ranges


@pytest.fixture
def operator(api, start_operator):
    return start_with_ranges(api, start_operator)


def test_a_service_gets_an_address_in_its_status_and_nothing_else(api, operator):
    balancer = api.apply(pool())
    assert give(api, "db") == [ip(32)]
    wait_reason(api, "web/db", ANNOUNCED, "AnnounceNone")
    stored = api.get(SERVICE, "web/db")
    assert stored["status"]["loadBalancer"] == {"ingress": [{"ip": ip(32), "ipMode": "VIP"}]}
    assert not stored["metadata"].keys() & {"finalizers", "annotations"}
    assert ip(32) in wait_event(api, "db", "AddressAssigned")["note"]
    counts = {"assigned": 1, "available": 15, "pending": 0}
    wait_equal(lambda: status(api, balancer)["providersStatuses"]["floating"]["services"], counts)
    wait_condition(api, balancer)

    api.patch(SERVICE, "web/db", {"spec": {"type": "ClusterIP"}})
    wait_equal(lambda: api.get(SERVICE, "web/db")["status"], {"loadBalancer": {}})


def test_others_services_are_never_touched_and_keep_their_addresses(api, cluster, operator):
    api.apply(pool())
    mark = cluster.audit.mark()
    api.apply(service("web/theirs", loadBalancerClass="example.com/other"))
    set_addresses(api, "web/theirs", ip(32))
    api.apply(service("web/classless", annotations={"metallb.io/address-pool": "public"}))
    api.apply(service("web/external", loadBalancerClass="example.com/other", externalIPs=[ip(33)]))
    assert give(api, "ours") == [ip(34)]
    assert {write.name for write in cluster.audit.writes(mark, "services")} <= {"ours"}

    api.apply(pool(default=True))
    assert wait_addresses(api, "web/classless") == [ip(35)]
    assert "conditions" not in api.get(SERVICE, "web/theirs")["status"]


@pytest.mark.parametrize(
    "fields",
    [
        {"annotations": {ADDRESSES: f" {ip(40)}, "}},
        {"annotations": {ADDRESSES: ip(40)}, "loadBalancerIP": ip(41)},
        {"annotations": {"metallb.io/loadBalancerIPs": ip(40)}},
        {"annotations": {"metallb.universe.tf/loadBalancerIPs": ip(40)}},
        {"annotations": {"lbipam.cilium.io/ips": ip(40)}},
        {"annotations": {"kube-vip.io/loadbalancerIPs": ip(40)}},
        {"loadBalancerIP": ip(40)},
    ],
)
def test_an_address_is_asked_for_in_each_spelling(api, operator, fields):
    api.apply(pool())
    assert give(api, "db", **fields) == [ip(40)]


def test_a_service_that_gets_nothing_is_told_why(api, operator):
    api.create(node("a", ip=ip(45)))
    api.apply(pool(vips=[ip(46)]))
    api.apply(pool(ip(60), ref="web/gold", selector={"matchLabels": {"tier": "gold"}}))
    api.apply(pool(ip(61), ref="web/manual", default=True, autoAssign=False))
    assert give(api, "first") == [ip(32)]
    cases = {
        "taken": (REF, {"loadBalancerIP": ip(32)}, "AddressInUse", "Service web/first"),
        "node": (REF, {"loadBalancerIP": ip(45)}, "AddressInUse", "node a"),
        "vip": (REF, {"loadBalancerIP": ip(46)}, "AddressInUse", "vips of LoadBalancer web/public"),
        "outside": (REF, {"loadBalancerIP": ip(99)}, "OutOfRange", "services.addresses"),
        "forbidden": (REF, {"loadBalancerIP": "192.0.2.1"}, "OutOfRange", "agent.allowedRanges"),
        "typo": (REF, {"annotations": {ADDRESSES: f"{ip(40)}/24"}}, "InvalidRequest", ADDRESSES),
        "two": (
            REF,
            {"annotations": {"metallb.io/loadBalancerIPs": ip(40)}, "loadBalancerIP": ip(41)},
            "InvalidRequest",
            "remove one",
        ),
        "family": (REF, {"ipFamilyPolicy": "RequireDualStack"}, "NoRange", "IPv6"),
        "missing": ("web/nobody", {}, "NoLoadBalancer", "web.nobody"),
        "unselected": ("web/gold", {}, "NotSelected", "tier"),
        "unasked": ("", {}, "NotRequested", BALANCER),
    }
    for name, (balancer, fields, reason, words) in cases.items():
        api.apply(service(f"web/{name}", balancer, **fields))
        assert words in wait_reason(api, f"web/{name}", ASSIGNED, reason)
        assert words in wait_event(api, name, reason)["note"]
        assert addresses_of(api, f"web/{name}") == []

    api.delete(SERVICE, "web/first")
    assert wait_addresses(api, "web/taken") == [ip(32)]
    assert give(api, "asks", "", annotations={BALANCER: "web/manual"}) == [ip(61)]
    assert give(api, "unselected", "web/gold", labels={"tier": "gold"}) == [ip(60)]


def test_a_full_range_shows_in_the_metrics_and_the_oldest_gets_what_is_freed(api, operator):
    api.apply(pool(f"{ip(254)}-{ip(255)}"))
    assert give(api, "a") == [ip(254)]
    for name in "bc":
        api.apply(service(f"web/{name}", REF))
        wait_reason(api, f"web/{name}", ASSIGNED, "RangeFull")
    metrics = operator.metrics()
    assert metrics.value("lb_operator_service_addresses_available", name="public", family="IPv4") == 0
    assert metrics.value("lb_operator_services_pending", name="public") == 2
    assert give(api, "last", loadBalancerIP=ip(255)) == [ip(255)]
    api.delete(SERVICE, "web/a")
    assert (wait_addresses(api, "web/b"), addresses_of(api, "web/c")) == ([ip(254)], [])


def test_both_families(api, operator):
    api.apply(pool())
    assert give(api, "prefers", ipFamilyPolicy="PreferDualStack") == [ip(32)]
    assert "IPv6" in wait_reason(api, "web/prefers", ASSIGNED, "Assigned")
    api.apply(pool(f"{ip(32)}/28", "2001:db8::100/120"))
    wait_equal(lambda: addresses_of(api, "web/prefers"), [ip(32), "2001:db8::100"])
    asked = {ADDRESSES: "2001:DB8:0::1F0"}
    assert give(api, "both", ipFamilyPolicy="RequireDualStack", annotations=asked) == [
        ip(33),
        "2001:db8::1f0",
    ]
    assert give(api, "six", ipFamilies=["IPv6"]) == ["2001:db8::101"]
    api.patch(SERVICE, "web/prefers", {"spec": {"ipFamilyPolicy": "SingleStack"}})
    wait_equal(lambda: addresses_of(api, "web/prefers"), [ip(32)])


def test_services_share_an_address_while_their_ports_differ(api, operator):
    api.apply(pool())
    key = {SHARING: "dns"}
    assert give(api, "a", port=53, annotations=key) == [ip(32)]
    assert give(api, "b", port=53, protocols=["UDP"], annotations={"metallb.io/allow-shared-ip": "dns"}) == [
        ip(32)
    ]
    assert give(api, "collides", port=53, annotations=key) == [ip(33)]
    api.apply(
        service("web/local", REF, annotations=key, loadBalancerIP=ip(32), externalTrafficPolicy="Local")
    )
    assert "same selector" in wait_reason(api, "web/local", ASSIGNED, "AddressInUse")

    # The one that is edited gives way, although it is the older.
    api.apply(service("web/a", REF, port=53))
    wait_equal(lambda: addresses_of(api, "web/a"), [ip(34)])
    assert addresses_of(api, "web/b") == [ip(32)]


def test_a_namespace_selector_follows_the_namespaces_labels(api, operator):
    api.apply(pool(namespaceSelector={"matchLabels": {"public": "yes"}}))
    api.apply(service("web/db", REF))
    assert "label the namespace" in wait_reason(api, "web/db", ASSIGNED, "NotSelected")
    api.patch(NAMESPACE, "web", {"metadata": {"labels": {"public": "yes"}}})
    assert wait_addresses(api, "web/db") == [ip(32)]
    api.patch(NAMESPACE, "web", {"metadata": {"labels": {"public": None}}})
    wait_reason(api, "web/db", ANNOUNCED, "NotServed")
    assert addresses_of(api, "web/db") == [ip(32)]


def test_a_vip_is_refused_while_a_service_has_it(api, operator):
    api.apply(pool())
    assert give(api, "db") == [ip(32)]
    other = api.apply(pool(ip(60), ref="web/other", vips=[ip(32)]))
    assert (
        "Service web/db" in wait_condition(api, other, "ProvidersReady", "False", "AddressInUse")["message"]
    )
    api.delete(SERVICE, "web/db")
    wait_equal(lambda: status(api, other)["accessIPs"], [ip(32)])


def test_a_service_moves_to_the_load_balancer_that_it_names(api, operator):
    api.apply(pool())
    assert give(api, "db", "", annotations={BALANCER: REF}) == [ip(32)]
    api.apply(service("web/db", annotations={BALANCER: "web/other"}))
    assert ip(32) in wait_reason(api, "web/db", ASSIGNED, "NoLoadBalancer")
    wait_reason(api, "web/db", ANNOUNCED, "AnnounceNone")
    api.apply(pool(ip(60), ref="web/other"))
    wait_equal(lambda: addresses_of(api, "web/db"), [ip(60)])
    api.delete(LOAD_BALANCER, REF)
