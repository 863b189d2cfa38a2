"""Two replicas and one Lease."""

import signal
from datetime import datetime

import pytest

from hack.cluster import chart, eventually
from hack.cluster.kinds import LEASE
from hack.cluster.objects import load_balancer, set_labels

from helpers import add_nodes, apply_ready, label_key, members, wait_members

LEASE_REF = f"{chart.OPERATOR_NAMESPACE}/lb-operator"
DEFAULT = ("--leader-elect",)
BRIEF = (
    *DEFAULT,
    "--leader-elect-lease-duration=4s",
    "--leader-elect-renew-deadline=3s",
    "--leader-elect-retry-period=400ms",
)


def lease(api):
    return api.get(LEASE, LEASE_REF)["spec"]


def leads(operator):
    return operator.metrics().value("leader_election_master_status") == 1


def writes_besides_the_lease(cluster, mark):
    return [write for write in cluster.audit.writes(mark) if write.resource != "leases"]


def wait_renewals(api, count):
    seen = set()
    eventually(lambda: seen.add(lease(api)["renewTime"]) or len(seen) > count, f"{count} renewals")


@pytest.fixture
def start_leader(api, start_operator):
    """Starts a replica, and returns once it leads and has settled a LoadBalancer on edge-1."""

    def start(flags):
        leader = start_operator(*flags)
        add_nodes(api, "edge-1", "edge-2")
        apply_ready(api, load_balancer("web/public", names=["edge-1"], taintEffect="NoSchedule"))
        leader.settle()
        assert leads(leader)
        return leader

    return start


@pytest.fixture
def start_standby(start_operator):
    def start(flags):
        standby = start_operator(*flags)
        eventually(lambda: "standing by" in standby.log())
        return standby

    return start


def test_a_standby_is_ready_and_only_reads(api, start_leader, start_standby):
    start_leader(DEFAULT)
    standby = start_standby(DEFAULT)
    apply_ready(api, load_balancer("web/public", names=["edge-2"]))
    eventually(lambda: standby.metrics().value("lb_operator_informer_objects", informer="nodes") == 2)
    requests = standby.metrics().series("rest_client_requests_total")
    assert {series.labels["method"] for series in requests} == {"GET"}
    assert standby.probe("/readyz") == 200
    assert not leads(standby)

    holder = lease(api)["holderIdentity"]
    standby.stop()
    assert lease(api)["holderIdentity"] == holder


def test_sigterm_hands_over_within_five_seconds_and_writes_nothing(cluster, api, start_leader, start_standby):
    leader, standby = start_leader(DEFAULT), start_standby(DEFAULT)
    mark = cluster.audit.mark()
    leader.send_signal(signal.SIGTERM)
    eventually(lambda: leads(standby), timeout=5)
    assert leader.wait_exit() == 0
    standby.settle()
    assert writes_besides_the_lease(cluster, mark) == []
    assert (lease(api)["leaseTransitions"], lease(api)["leaseDurationSeconds"]) == (1, 15)

    apply_ready(api, load_balancer("web/public", names=["edge-2"]))
    assert members(api, "web/public") == {"edge-2"}


def test_sigkill_just_after_a_renewal_hands_over_within_twenty_seconds(
    cluster, api, start_leader, start_standby
):
    leader, standby = start_leader(DEFAULT), start_standby(DEFAULT)
    wait_renewals(api, 1)
    leader.kill()
    mark, last = cluster.audit.mark(), lease(api)
    eventually(lambda: leads(standby), timeout=20)
    waited = datetime.fromisoformat(lease(api)["acquireTime"]) - datetime.fromisoformat(last["renewTime"])
    assert waited.total_seconds() >= last["leaseDurationSeconds"]
    standby.settle()
    assert writes_besides_the_lease(cluster, mark) == []


def test_a_leader_frozen_past_its_lease_exits_without_a_write(cluster, api, start_leader, start_standby):
    leader, standby = start_leader(BRIEF), start_standby(BRIEF)
    leader.send_signal(signal.SIGSTOP)
    # Both wait in the frozen leader's sockets, and the first calls for a repair.
    set_labels(api, "edge-1", {label_key("web/public"): None})
    api.apply(load_balancer("web/public", names=["edge-2"]))
    wait_members(api, "web/public", "edge-2")
    standby.settle()

    mark, holder = cluster.audit.mark(), lease(api)["holderIdentity"]
    leader.send_signal(signal.SIGCONT)
    assert leader.wait_exit() > 0
    assert writes_besides_the_lease(cluster, mark) == []
    assert lease(api)["holderIdentity"] == holder


def test_a_leader_whose_lease_is_taken_exits_and_leaves_it(api, start_leader):
    leader = start_leader(BRIEF)
    api.patch(LEASE, LEASE_REF, {"spec": {"holderIdentity": "usurper"}})
    assert leader.wait_exit() > 0
    assert "lost to usurper" in leader.log()
    assert lease(api)["holderIdentity"] == "usurper"


def test_a_leader_outlasts_an_edit_and_a_deletion_of_its_lease(api, start_leader, start_standby):
    leader, standby = start_leader(BRIEF), start_standby(BRIEF)
    holder = lease(api)["holderIdentity"]
    api.patch(LEASE, LEASE_REF, {"metadata": {"labels": {"team": "edge"}}})
    wait_renewals(api, 2)
    assert api.get(LEASE, LEASE_REF)["metadata"]["labels"] == {"team": "edge"}

    api.delete(LEASE, LEASE_REF)
    assert eventually(lambda: api.find(LEASE, LEASE_REF))["spec"]["holderIdentity"] == holder
    assert (leads(leader), leads(standby)) == (True, False)
