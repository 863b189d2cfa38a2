"""etcd is restored from a snapshot while the operator runs."""

import contextlib
import signal

from hack.cluster import Recorder, chart, eventually
from hack.cluster.kinds import LOAD_BALANCER, NODE
from hack.cluster.objects import load_balancer, set_labels
from hack.faults import tampering
from hack.faults.harms import pass_revision
from hack.faults.rig import Rig

from helpers import (
    add_nodes,
    apply_ready,
    label_key,
    labels_of,
    members,
    version_of,
    wait_condition,
    wait_members,
)

REF = "web/public"


def move(api, operator, *names):
    balancer = api.apply(load_balancer(REF, names=names, taintEffect="NoSchedule"))
    wait_members(api, REF, *names)
    wait_condition(api, balancer)
    operator.settle()


@contextlib.contextmanager
def far_behind(rig, operator, lost):
    """The operator is frozen, so it never finds the server away: only the version tells."""
    operator.send_signal(signal.SIGSTOP)
    yield
    operator.send_signal(signal.SIGCONT)
    eventually(lambda: "resourceVersion went back" in operator.log())


@contextlib.contextmanager
def caught_up(rig, operator, lost):
    """The new history has passed the operator's version when it connects, so a watch would resume."""
    with rig.proxy.inject(tampering.hang_up, lambda _: True):
        yield
        pass_revision(rig.api, lost)


@contextlib.contextmanager
def edited_again(rig, operator, lost):
    """The object reaches its lost generation again, with another spec."""
    with caught_up(rig, operator, lost):
        yield
        rig.api.apply(load_balancer(REF, names=["a", "c"], taintEffect="NoSchedule"))


def test_after_a_restore_it_follows_the_restored_spec_and_unmarks_nothing(private_cluster, start_operator):
    cluster, api = private_cluster, private_cluster.api
    chart.install(api)
    api.ensure_namespace("web")
    add_nodes(api, "a", "b", "c")
    with contextlib.closing(Rig(cluster)) as rig:
        rig.vigil.pause()
        operator = start_operator(cluster=cluster, kubeconfig=rig.kubeconfig)
        move(api, operator, "a")
        snapshot = cluster.snapshot_etcd()

        for way in (edited_again, far_behind, caught_up):
            pass_revision(api, version_of(api.get(LOAD_BALANCER, REF)) + 50)
            move(api, operator, "b")
            lost = version_of(api.get(LOAD_BALANCER, REF))
            with contextlib.ExitStack() as stack:
                with way(rig, operator, lost):
                    cluster.restore_etcd(snapshot)
                    rig.proxy.cut()
                    seen = stack.enter_context(Recorder(api, NODE))
                    mark = cluster.audit.mark()
                # With the lost spec, this event would have it unmark the node.
                pass_revision(api, lost)
                set_labels(api, "a", {"touched": way.__name__})
                wait_members(api, REF, *api.get(LOAD_BALANCER, REF)["spec"]["nodes"]["names"])
                operator.wait_ready()
                operator.settle()
                move(api, operator, "a", "c")
            assert all(label_key(REF) in labels_of(state) for state in seen.states("a")), way.__name__
            assert {write.name for write in cluster.audit.writes(mark, "nodes")} == {"c"}, way.__name__


def test_a_pool_forgets_a_move_that_a_restore_undid_though_its_status_never_had_it(
    private_cluster, start_operator
):
    cluster, api = private_cluster, private_cluster.api
    chart.install(api)
    api.ensure_namespace("web")
    add_nodes(api, "a", "b", labels={"tier": "edge"})
    with contextlib.closing(Rig(cluster)) as rig:
        rig.vigil.pause()
        operator = start_operator(cluster=cluster, kubeconfig=rig.kubeconfig)
        apply_ready(api, load_balancer(REF, selector={"matchLabels": {"tier": "edge"}}, replicas=1))
        operator.settle()
        assert members(api, REF) == {"a"}
        stored = version_of(api.get(LOAD_BALANCER, REF))
        snapshot = cluster.snapshot_etcd()

        with rig.proxy.inject(
            tampering.refuse(500), lambda call: call.target.partition("?")[0].endswith("/status")
        ):
            set_labels(api, "a", {"tier": None})
            eventually(lambda: "b" in members(api, REF))
            assert version_of(api.get(LOAD_BALANCER, REF)) == stored
            with caught_up(rig, operator, version_of(api.get(NODE, "b")) + 50):
                cluster.restore_etcd(snapshot)
                rig.proxy.cut()
                mark = cluster.audit.mark()
        operator.wait_ready()
        operator.settle()

        assert members(api, REF) == {"a"}
        assert cluster.audit.writes(mark, "nodes") == []
