"""A Service's address never changes unasked."""

import contextlib
import signal

from hack.cluster import chart, eventually
from hack.cluster.api import ref_of
from hack.cluster.kinds import LOAD_BALANCER, SERVICE
from hack.cluster.services import (
    ANNOUNCED,
    ASSIGNED,
    addresses_in,
    addresses_of,
    service,
    set_addresses,
    wait_addresses,
    wait_reason,
)
from hack.faults import tampering
from hack.faults.rig import Rig

from helpers import settled_mark, wait_equal, writes_since
from service_helpers import REF, give, ip, pool, start_with_ranges


def all_addresses(api):
    return {ref_of(one): addresses_in(one) for one in api.items(SERVICE, "web")}


def test_at_the_start_it_adopts_then_serves_requests_and_then_the_rest(api, cluster, start_operator):
    api.apply(pool(f"{ip(32)}-{ip(35)}", default=True))
    api.apply(service("web/a-any"))
    api.apply(service("web/b-asks", loadBalancerIP=ip(35)))
    for name, address in {"c-has": ip(34), "d-twin": ip(34), "e-elsewhere": ip(99)}.items():
        api.apply(service(f"web/{name}"))
        set_addresses(api, f"web/{name}", address)
    operator = start_with_ranges(api, start_operator)

    expected = {"a-any": 33, "b-asks": 35, "c-has": 34, "d-twin": 32, "e-elsewhere": 99}
    wait_equal(lambda: all_addresses(api), {f"web/{name}": [ip(last)] for name, last in expected.items()})
    wait_reason(api, "web/e-elsewhere", ANNOUNCED, "NotServed")
    for name in ("a-any", "b-asks", "c-has", "d-twin"):
        wait_reason(api, f"web/{name}", ANNOUNCED, "AnnounceNone")
    mark = settled_mark(cluster, operator)
    operator.restart()
    api.apply(service("web/f-late"))
    wait_reason(api, "web/f-late", ASSIGNED, "RangeFull")
    assert {write.name for write in writes_since(cluster, operator, mark, "services")} == {"f-late"}


def test_edits_of_the_ranges_and_deletions_renumber_nothing(api, start_operator):
    operator = start_with_ranges(api, start_operator)
    api.apply(pool(default=True))
    assert [give(api, name, "") for name in "abc"] == [[ip(32)], [ip(33)], [ip(34)]]
    api.delete(SERVICE, "web/a")
    assert give(api, "d", "") == [ip(35)]
    operator.restart()
    assert give(api, "e", "") == [ip(36)]
    before = all_addresses(api)

    api.apply(pool(f"{ip(64)}/28", default=True))
    assert "is kept" in wait_reason(api, "web/b", ASSIGNED, "OutOfRange")
    wait_reason(api, "web/b", ANNOUNCED, "AnnounceNone")

    # Another default load balancer does not take over what the deleted one gave.
    api.apply(pool(f"{ip(96)}/28", ref="web/other", default=True))
    api.delete(LOAD_BALANCER, REF)
    wait_reason(api, "web/b", ANNOUNCED, "NotServed")
    api.delete(LOAD_BALANCER, "web/other")
    wait_reason(api, "web/b", ASSIGNED, "NoLoadBalancer")
    operator.restart()
    api.apply(pool(default=True))
    wait_reason(api, "web/b", ANNOUNCED, "AnnounceNone")
    assert all_addresses(api) == before


def test_a_kill_among_writes_gives_no_address_twice(api, start_operator):
    operator = start_with_ranges(api, start_operator)
    for number in range(60):
        api.apply(service(f"web/s{number}", REF))
    api.apply(pool(f"{ip(64)}/26"))
    eventually(lambda: any(all_addresses(api).values()), "the first address")
    operator.kill()
    given = {ref: found for ref, found in all_addresses(api).items() if found}
    operator.start()
    eventually(lambda: all(all_addresses(api).values()), "every address")
    after = all_addresses(api)
    assert given.items() <= after.items()
    assert len({found[0] for found in after.values()}) == 60


def test_an_address_whose_write_had_no_reply_goes_to_nobody_else(api, cluster, start_operator):
    api.apply(pool())
    with contextlib.closing(Rig(cluster)) as rig:
        operator = start_with_ranges(api, start_operator, kubeconfig=rig.kubeconfig)
        with rig.proxy.inject(
            tampering.hang_up, lambda request: "/services/a/status" in request.target
        ) as fault:
            api.apply(service("web/a", REF))
            fault.wait_struck()
            assert give(api, "b") == [ip(33)]
        assert wait_addresses(api, "web/a") == [ip(32)]
        operator.stop()


def test_an_etcd_restore_brings_the_same_addresses_back(private_cluster, start_operator):
    api = private_cluster.api
    chart.install(api)
    api.ensure_namespace("web")
    operator = start_with_ranges(api, start_operator, cluster=private_cluster)
    api.apply(pool())
    assert give(api, "deleted") == [ip(32)]
    operator.send_signal(signal.SIGSTOP)
    api.apply(service("web/later", REF))
    snapshot = private_cluster.snapshot_etcd()
    operator.send_signal(signal.SIGCONT)
    assert wait_addresses(api, "web/later") == [ip(33)]
    api.delete(SERVICE, "web/deleted")
    assert give(api, "lost") == [ip(34)]

    operator.send_signal(signal.SIGSTOP)
    private_cluster.restore_etcd(snapshot)
    operator.send_signal(signal.SIGCONT)
    eventually(lambda: "resourceVersion went back" in operator.log())
    assert wait_addresses(api, "web/later") == [ip(33)]
    assert give(api, "new") == [ip(35)]
    assert addresses_of(api, "web/deleted") == [ip(32)]


def test_a_status_that_is_cleared_gets_its_address_back_but_not_without_end(api, start_operator):
    operator = start_with_ranges(api, start_operator)
    api.apply(pool())
    assert give(api, "db") == [ip(32)]
    for _ in range(5):
        set_addresses(api, "web/db")
        assert wait_addresses(api, "web/db") == [ip(32)]
    set_addresses(api, "web/db")
    eventually(lambda: "another controller keeps changing its addresses" in operator.log())
    assert give(api, "other") == [ip(33)]
