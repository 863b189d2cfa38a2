"""A server that dies or forgets its history, and an operator that is killed."""

import random
import signal
from collections import Counter

import pytest

from hack.cluster import ControlPlane, Recorder, chart
from hack.cluster.kinds import NODE, NODE_PROFILE
from hack.cluster.objects import LEDGER, node_profile
from hack.cluster.reset import reset
from hack.faults import catalog, tampering
from hack.faults.catalog import NODE_PATCHES
from hack.faults.exchange import pass_on
from hack.faults.vigil import marks_of

from fault_helpers import NEW_NODE, dedication, stage_fixture  # noqa: F401


def prepared(cluster):
    chart.install(cluster.api)
    cluster.api.ensure_namespace("web")
    return cluster


@pytest.fixture(scope="module")
def shared_uncached_cluster():
    with ControlPlane(["--watch-cache=false"]) as cluster:
        yield prepared(cluster)


@pytest.fixture
def uncached_cluster(shared_uncached_cluster):
    """The server's watch cache would hide a compaction."""
    mark = shared_uncached_cluster.audit.mark()
    yield shared_uncached_cluster
    reset(shared_uncached_cluster, mark)


def set_scene(stage, cluster):
    """With a profile and a node for `change_unseen` to delete."""
    scene = stage(cluster=cluster)
    scene.add_nodes("spare")
    scene.dedicate("web/spare", "spare")
    scene.api.apply(node_profile("extra", {"names": [NEW_NODE]}, labels={"extra": "yes"}))
    scene.wanted[NEW_NODE].add("label extra=yes")
    scene.check()
    return scene


def change_unseen(scene):
    """With a deletion and a recreation, neither of which a list mentions."""
    scene.disturb()
    scene.api.delete(NODE_PROFILE, "extra")
    scene.unwant(NEW_NODE, {"label extra=yes"})
    scene.api.delete(NODE, "spare")
    scene.add_nodes("spare")
    scene.wanted["spare"] |= dedication("web/spare")


def test_changes_made_before_it_reaches_a_restarted_server_are_applied(private_cluster, stage):
    scene = set_scene(stage, prepared(private_cluster))
    relists = scene.relists()
    with catalog.server_restart(scene.rig):
        change_unseen(scene)
    scene.check()
    assert scene.relists() > relists


def test_a_compaction_past_its_watches_makes_it_list_again(uncached_cluster, stage):
    scene = set_scene(stage, uncached_cluster)
    relists = scene.relists()
    with catalog.compaction(scene.rig):
        change_unseen(scene)
    scene.check()
    assert scene.relists() > relists


def test_410_on_a_second_page_starts_the_list_afresh(uncached_cluster, stage):
    scene = stage(cluster=uncached_cluster)
    mark = uncached_cluster.audit.mark()

    def compact_first(exchange):
        uncached_cluster.compact_etcd()
        tampering.witness(410)(exchange)

    with catalog.second_page_gone(scene.rig, compact_first):
        scene.disturb()
    scene.check()
    lists = [one for one in uncached_cluster.audit.requests(mark, "nodes") if one.verb == "list"]
    # The refusal offers a token for an inconsistent remainder, which must not be taken.
    pages = [(one.code, "continue=" in one.uri) for one in lists]
    assert pages[:3] == [(200, False), (410, True), (200, False)]


def kill_after_some_patches(scene, chance):
    # No patch gets through until the killer knows the new process.
    with scene.proxy.inject(tampering.hang_up, NODE_PATCHES):
        scene.operator.start(wait=False)
        kill = tampering.kill(scene.operator.process, lands=chance.random() < 0.5)
        with (
            scene.proxy.inject(kill, NODE_PATCHES),
            scene.proxy.inject(pass_on, NODE_PATCHES, chance.randint(1, 15)),
        ):
            assert scene.operator.wait_exit() == -signal.SIGKILL


@pytest.mark.parametrize("seed", [1, 2])
def test_sigkill_during_a_fan_out_leaves_no_node_half_marked(cluster, stage, seed):
    scene, chance = stage(), random.Random(seed)
    names = [f"wide-{number}" for number in range(60)]
    scene.add_nodes(*names)
    scene.operator.stop()
    scene.dedicate("web/wide", *names)
    mark = cluster.audit.mark()

    with Recorder(scene.api, NODE) as seen:
        for _ in range(3):
            kill_after_some_patches(scene, chance)
        assert scene.marks() != scene.wanted
        scene.operator.start()
        scene.check()

    for state in (state for name in names for state in seen.states(name)):
        in_ledger = LEDGER in state["metadata"].get("annotations", {})
        assert marks_of(state) & dedication("web/wide") == (dedication("web/wide") if in_ledger else set())
    landed = Counter(write.name for write in cluster.audit.writes(mark, "nodes") if write.code == 200)
    assert landed == dict.fromkeys(names, 1)
