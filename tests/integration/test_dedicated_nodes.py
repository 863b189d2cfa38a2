"""A LoadBalancer dedicates the nodes that it names."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hack.cluster import Recorder, eventually
from hack.cluster.api import ref_of
from hack.cluster.kinds import GROUP, LOAD_BALANCER, NODE
from hack.cluster.objects import HOSTNAME, LEDGER, edit_taints, load_balancer, set_labels

from helpers import (
    add_nodes,
    apply_ready,
    dedicated,
    label_key,
    labels,
    labels_of,
    ledger,
    members,
    status,
    taints,
    taints_of,
    wait_condition,
    wait_equal,
    wait_event,
    wait_label,
    wait_members,
    wait_taints,
)

PUBLIC = "web/public"
FOREIGN_TAINT = "example.com/theirs=yes:NoSchedule"


def public(*names, effect="NoSchedule"):
    return load_balancer(PUBLIC, names=names, **({"taintEffect": effect} if effect else {}))


def test_marks_follow_the_node_list_and_foreign_ones_are_untouched(api, operator):
    add_nodes(api, "n1", "n2", "n3", labels={"team": "a"}, taints=[FOREIGN_TAINT])

    def expect(*marked):
        wait_members(api, PUBLIC, *marked)
        for name in ("n1", "n2", "n3"):
            our_label = {label_key(PUBLIC): "true"} if name in marked else {}
            our_taint = [dedicated(PUBLIC)] if name in marked else []
            assert labels(api, name) == {HOSTNAME: name, "team": "a", **our_label}
            assert taints(api, name) == [FOREIGN_TAINT, *our_taint]
            assert (ledger(api, name) is not None) == (name in marked)

    api.apply(public("n1", "n2"))
    expect("n1", "n2")
    api.apply(public("n2", "n3"))
    expect("n2", "n3")
    api.delete(LOAD_BALANCER, PUBLIC)
    expect()


def test_changing_the_effect_leaves_one_taint_and_removing_it_leaves_none(api, operator):
    add_nodes(api, "n1")

    with Recorder(api, NODE) as seen:
        for effect in ("NoSchedule", "NoExecute", "PreferNoSchedule"):
            api.apply(public("n1", effect=effect))
            wait_taints(api, "n1", dedicated(PUBLIC, effect))
        api.apply(public("n1", effect=None))
        wait_taints(api, "n1")

    assert [len(taints_of(state)) for state in seen.states("n1")] == [0, 1, 1, 1, 0]
    assert members(api, PUBLIC) == {"n1"}


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda api: set_labels(api, "n1", {label_key(PUBLIC): None}), id="label removed"),
        pytest.param(lambda api: set_labels(api, "n1", {label_key(PUBLIC): "false"}), id="label changed"),
        pytest.param(lambda api: edit_taints(api, "n1", remove=[dedicated(PUBLIC)]), id="taint removed"),
    ],
)
def test_a_mark_damaged_by_hand_comes_back(api, operator, damage):
    add_nodes(api, "n1")
    apply_ready(api, public("n1"))

    damage(api)

    wait_members(api, PUBLIC, "n1")
    wait_taints(api, "n1", dedicated(PUBLIC))
    wait_event(api, "n1", "DriftRepaired")
    wait_equal(lambda: operator.metrics().value("lb_operator_drift_repairs_total"), 1)


def test_a_ledger_removed_by_hand_comes_back(api, operator):
    add_nodes(api, "n1")
    apply_ready(api, public("n1"))
    before = ledger(api, "n1")

    api.patch(NODE, "n1", {"metadata": {"annotations": {LEDGER: None}}})

    wait_equal(lambda: ledger(api, "n1"), before)


def test_a_named_node_is_reported_missing_until_it_registers(api, operator):
    add_nodes(api, "early")
    source = api.apply(public("early", "late"))

    wait_members(api, PUBLIC, "early")
    assert "late" in wait_condition(api, source, "NodesReady", "False", "NodesMissing")["message"]
    wait_condition(api, source, "Ready", "False", "NodesMissing")

    add_nodes(api, "late")
    wait_condition(api, source)
    assert members(api, PUBLIC) == {"early", "late"}


def test_a_node_that_registers_again_is_marked_again(api, operator):
    add_nodes(api, "n1")
    apply_ready(api, public("n1"))

    api.delete(NODE, "n1")
    add_nodes(api, "n1")

    wait_members(api, PUBLIC, "n1")
    assert taints(api, "n1") == [dedicated(PUBLIC)]


@pytest.mark.parametrize(("deleted", "kept"), [("web/first", "web/second"), ("web/second", "web/first")])
def test_deleting_one_of_two_that_share_a_node_leaves_the_others_marks(api, operator, deleted, kept):
    add_nodes(api, "n1")
    for ref in ("web/first", "web/second"):
        apply_ready(api, load_balancer(ref, names=["n1"], taintEffect="NoSchedule"))

    with Recorder(api, NODE) as seen:
        api.delete(LOAD_BALANCER, deleted)
        wait_members(api, deleted)
        wait_taints(api, "n1", dedicated(kept))

    for state in seen.states("n1"):
        assert label_key(kept) in labels_of(state)
        assert len(taints_of(state)) == 1


def test_one_deleted_while_the_operator_is_down_is_cleaned_up_at_start(api, operator):
    add_nodes(api, "with-ledger", taints=[FOREIGN_TAINT])
    apply_ready(api, public("with-ledger"))
    operator.stop()
    add_nodes(api, "without", labels={label_key(PUBLIC): "true"}, taints=[FOREIGN_TAINT, dedicated(PUBLIC)])
    api.delete(LOAD_BALANCER, PUBLIC)

    operator.start()

    wait_members(api, PUBLIC)
    for name in ("with-ledger", "without"):
        assert taints(api, name) == [FOREIGN_TAINT]
        assert ledger(api, name) is None


def test_names_past_63_characters_get_keys_that_are_distinct_and_stable(api, operator):
    namespace = "n" * 40
    api.ensure_namespace(namespace)
    add_nodes(api, "n1", "n2")
    sources = {
        name: apply_ready(
            api, load_balancer(f"{namespace}/{'x' * 60}{name}", names=[name], taintEffect="NoSchedule")
        )
        for name in ("n1", "n2")
    }
    keys = {name: status(api, source)["nodeLabel"] for name, source in sources.items()}
    operator.restart()
    operator.settle()

    assert keys["n1"] != keys["n2"]
    for name, key in keys.items():
        assert key.startswith(f"{GROUP}/{namespace}.x")
        assert labels(api, name) == {HOSTNAME: name, key: "true"}
        assert taints(api, name) == [dedicated(key.removeprefix(f"{GROUP}/"))]

    api.delete(LOAD_BALANCER, ref_of(sources["n1"]))
    wait_label(api, "n1", keys["n1"], None)


def test_names_with_dots_work(api, operator):
    ref, name = "web/www.example.com", "edge-1.dc1.example.com"
    add_nodes(api, name)

    apply_ready(api, load_balancer(ref, names=[name], taintEffect="NoSchedule"))
    assert members(api, ref) == {name}
    assert taints(api, name) == [dedicated(ref)]

    api.delete(LOAD_BALANCER, ref)
    wait_members(api, ref)


def test_no_taint_is_lost_that_another_client_adds_meanwhile(cluster, api, operator):
    names = ["n1", "n2", "n3"]
    add_nodes(api, *names)
    mark = cluster.audit.mark()
    added = {name: [] for name in names}
    done = threading.Event()

    def keep_tainting():
        for number, name in enumerate(itertools.cycle(names)):
            if done.is_set():
                return
            added[name].append(f"example.com/t{number}:NoSchedule")
            edit_taints(api, name, add=added[name][-1:])

    def flip_until_the_clients_have_collided():
        for effect in ("NoExecute", "PreferNoSchedule", "NoSchedule"):
            apply_ready(api, public(*names, effect=effect))
        return any(write.code == 409 for write in cluster.audit.writes(mark, "nodes"))

    with ThreadPoolExecutor(1) as pool:
        other_client = pool.submit(keep_tainting)
        try:
            eventually(flip_until_the_clients_have_collided)
        finally:
            done.set()
        other_client.result()

    for name in names:
        wait_taints(api, name, dedicated(PUBLIC), *added[name])


@pytest.mark.parametrize("name", ["x" * 59, "x" * 60, "a." * 126 + "a", "a" + "-" * 251 + "a"], ids=len)
def test_any_valid_name_gives_a_valid_label_and_events(api, operator, name):
    add_nodes(api, "n1")

    source = apply_ready(api, load_balancer(f"web/{name}", names=["n1"], taintEffect="NoSchedule"))

    key = status(api, source)["nodeLabel"]
    assert (key == label_key(f"web/{name}")) == (len(f"web.{name}") <= 63)
    assert labels(api, "n1")[key] == "true"
    wait_event(api, name, "NodesMarked")
