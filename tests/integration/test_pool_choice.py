"""Which nodes a selector claims."""

import pytest

from hack.cluster import Recorder
from hack.cluster.kinds import LOAD_BALANCER, NODE
from hack.cluster.objects import cordon, load_balancer, node, set_labels

from helpers import (
    add_nodes,
    apply_ready,
    label_key,
    members,
    settled_mark,
    wait_condition,
    wait_members,
    writes_since,
)
from pool_helpers import EDGE, EXCLUDED, POOL, add_candidates, history, pool, wait_size


def test_a_selector_alone_claims_every_match_and_follows_the_labels(api, operator):
    add_candidates(api, "n1")
    add_candidates(api, "n2", ready=False)
    add_nodes(api, "n3")

    api.apply(pool())
    wait_members(api, POOL, "n1", "n2")

    set_labels(api, "n1", {"pool": None})
    set_labels(api, "n3", EDGE)
    wait_members(api, POOL, "n2", "n3")


def test_every_selector_operator_means_what_it_does_in_kubernetes(api, operator):
    add_nodes(api, "red", labels={"colour": "red"})
    add_nodes(api, "blue", labels={"colour": "blue"})
    add_nodes(api, "plain")

    for expression, expected in [
        ({"operator": "In", "values": ["red", "green"]}, ["red"]),
        ({"operator": "NotIn", "values": ["red"]}, ["blue", "plain"]),
        ({"operator": "Exists"}, ["red", "blue"]),
        ({"operator": "DoesNotExist"}, ["plain"]),
    ]:
        api.apply(load_balancer(POOL, selector={"matchExpressions": [{"key": "colour", **expression}]}))
        wait_members(api, POOL, *expected)


def test_a_selector_that_matches_nothing_says_so(api, operator):
    add_nodes(api, "n1")

    source = api.apply(pool())
    wait_condition(api, source, "Ready", "False", "NoMatchingNodes")

    set_labels(api, "n1", EDGE)
    wait_condition(api, source)


def test_only_healthy_matches_are_chosen(api, start_operator):
    add_candidates(api, "a-not-ready", ready=False)
    add_candidates(api, "b-unknown", ready=None)
    add_candidates(api, "c-cordoned", "d-deleting", "z-healthy")
    add_nodes(api, "e-excluded", labels={**EDGE, EXCLUDED: ""})
    api.create({**node("f-no-status", EDGE), "status": {}})
    cordon(api, "c-cordoned")
    api.patch(NODE, "d-deleting", {"metadata": {"finalizers": ["example.com/hold"]}})
    api.delete(NODE, "d-deleting")
    source = api.apply(pool(replicas=2))

    operator = start_operator()

    wait_condition(api, source, "Ready", "False", "Degraded")
    operator.settle()
    assert members(api, POOL) == {"z-healthy"}

    cordon(api, "c-cordoned", False)
    wait_condition(api, source)
    assert members(api, POOL) == {"c-cordoned", "z-healthy"}


def test_members_are_spread_over_zones(api, start_operator):
    add_candidates(api, "a1", "a2", "a3", "a4", zone="a")
    add_candidates(api, "b1", "b2", zone="b")
    add_candidates(api, "c1", zone="c")
    start_operator()

    apply_ready(api, pool(replicas=3))
    assert sorted(name[0] for name in members(api, POOL)) == list("abc")

    apply_ready(api, pool(replicas=5))
    assert sorted(name[0] for name in members(api, POOL)) == list("aabbc")

    api.apply(pool(replicas=3))
    assert sorted(name[0] for name in wait_size(api, 3)) == list("abc")


def test_spread_by_names_another_label(api, start_operator):
    for number in range(4):
        add_nodes(api, f"a{number}", labels={**EDGE, "rack": "a"}, zone=f"zone-{number}")
    add_nodes(api, "b0", labels={**EDGE, "rack": "b"}, zone="zone-0")
    start_operator()

    apply_ready(api, pool(replicas=2, spreadBy="rack"))

    assert sorted(name[0] for name in members(api, POOL)) == list("ab")


def test_nodes_that_no_other_load_balancer_uses_are_preferred(api, start_operator):
    add_candidates(api, "n1", "n2", "n3", "n4", "n5")
    api.apply(load_balancer("web/named", names=["n1"]))
    sources = [api.apply(pool(ref, replicas=2)) for ref in ("web/first", "web/second")]

    start_operator()

    for source in sources:
        wait_condition(api, source)
    assert members(api, "web/first") | members(api, "web/second") == {"n2", "n3", "n4", "n5"}


def test_the_choice_does_not_depend_on_the_order_of_registration(api, operator):
    def chosen_among(names):
        add_candidates(api, *names)
        operator.settle()
        apply_ready(api, pool(replicas=3))
        chosen = members(api, POOL)
        api.delete(LOAD_BALANCER, POOL)
        api.delete(NODE, "")
        return chosen

    names = [f"n{number}" for number in range(8)]
    assert chosen_among(names) == chosen_among(names[::-1])


def test_members_stay_across_new_nodes_and_a_restart(cluster, api, operator):
    add_candidates(api, "m1", "m2", zone="m")
    apply_ready(api, pool(replicas=2))
    mark = settled_mark(cluster, operator)

    add_candidates(api, "a1", "z1", zone="better-spread")
    operator.settle()
    operator.restart()

    assert writes_since(cluster, operator, mark, "nodes") == []


def test_scaling_keeps_the_members_that_it_can(api, operator):
    add_candidates(api, "n1", "n2", "n3", "n4")

    with Recorder(api, NODE) as seen:
        for replicas in (1, 3, 2):
            api.apply(pool(replicas=replicas))
            wait_size(api, replicas)
        api.apply(pool(replicas=0))
        wait_members(api, POOL)

    assert list(map(len, history(seen))) == [1, 2, 3, 2, 1, 0]


def test_no_more_than_replicas_are_ever_chosen_while_nodes_pour_in(api, operator):
    api.apply(pool(replicas=3))

    with Recorder(api, NODE) as seen:
        for number in reversed(range(40)):
            add_candidates(api, f"n{number:02}", zone=f"zone-{number % 5}")
        operator.settle()

    assert list(map(len, history(seen))) == [1, 2, 3]


@pytest.mark.parametrize(("limit", "allowed"), [(None, 3), ("25%", 2), (1, 1)])
def test_past_its_limit_a_selector_freezes_with_what_it_has(api, operator, limit, allowed):
    names = ["n1", "n2", "n3", "n4", "n5"]
    add_candidates(api, *names[:allowed])
    add_nodes(api, *names[allowed:])
    operator.settle()
    source = apply_ready(api, pool(taintEffect="NoSchedule", **({"limit": limit} if limit else {})))

    set_labels(api, names[allowed], EDGE)

    assert "limit" in wait_condition(api, source, "Ready", "False", "LimitExceeded")["message"]
    operator.restart()
    operator.settle()
    assert members(api, POOL) == set(names[:allowed])

    apply_ready(api, pool(taintEffect="NoSchedule", limit="100%"))
    assert members(api, POOL) == set(names[: allowed + 1])


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(pool(limit=1), id="no taint"),
        pytest.param(pool(limit=1, taintEffect="PreferNoSchedule"), id="soft taint"),
        pytest.param(load_balancer(POOL, names=["n1", "n2"], limit=1, taintEffect="NoExecute"), id="names"),
    ],
)
def test_the_limit_binds_only_a_selectors_hard_taints(api, operator, source):
    add_candidates(api, "n1", "n2")

    api.apply(source)

    wait_members(api, POOL, "n1", "n2")


def test_named_nodes_stay_when_the_list_becomes_a_pool(cluster, api, operator):
    add_candidates(api, "n1", "n2", "n3", "n4")
    apply_ready(api, load_balancer(POOL, names=["n3", "n4"]))
    mark = settled_mark(cluster, operator)

    apply_ready(api, pool(replicas=2))

    assert writes_since(cluster, operator, mark, "nodes") == []


def test_hand_edits_of_the_label_neither_move_nor_grow_the_pool(api, operator):
    add_candidates(api, "member")
    apply_ready(api, pool(replicas=1))
    add_candidates(api, "a-spare")

    for name, value in (("member", None), ("a-spare", "true")):
        set_labels(api, name, {label_key(POOL): value})
        operator.settle()
        assert members(api, POOL) == {"member"}
