"""A NodeProfile keeps roles, labels and taints on its nodes."""

from hack.cluster.kinds import NODE, NODE_PROFILE
from hack.cluster.objects import HOSTNAME, edit_taints, node, node_profile, set_labels

from helpers import (
    add_nodes,
    apply_ready,
    labels,
    ledger,
    settled_mark,
    status,
    taints,
    wait_condition,
    wait_equal,
    wait_label,
    wait_taints,
    writes_since,
)

ROLE = "node-role.kubernetes.io/edge"
N1 = {"names": ["n1"]}
SELECTED = {"selector": {"matchLabels": {"pool": "edge"}}}


def counts(api, source):
    current = status(api, source)
    return [current[name] for name in ("matched", "marked", "waiting", "conflicting")]


def test_marks_come_change_and_go_with_the_profile(cluster, api, operator):
    add_nodes(api, "n1", "n2", labels={"team": "a"})

    api.apply(
        node_profile("edge", N1, roles=["edge"], labels={"a": "1", "b": "1"}, taints=["t=1:NoSchedule"])
    )
    cluster.kubectl("wait", "--for=condition=Ready", "nodeprofile/edge")
    assert labels(api, "n1") == {HOSTNAME: "n1", "team": "a", ROLE: "", "a": "1", "b": "1"}
    assert taints(api, "n1") == ["t=1:NoSchedule"]
    assert ledger(api, "n2") is None

    apply_ready(api, node_profile("edge", N1, labels={"a": "2"}, taints=["t=2:NoSchedule"]))
    assert labels(api, "n1") == {HOSTNAME: "n1", "team": "a", "a": "2"}
    assert taints(api, "n1") == ["t=2:NoSchedule"]

    api.delete(NODE_PROFILE, "edge")
    wait_taints(api, "n1")
    assert labels(api, "n1") == {HOSTNAME: "n1", "team": "a"}
    assert ledger(api, "n1") is None


def test_a_node_waits_for_registration_and_for_its_hostname_label(api, operator):
    add_nodes(api, "n1")
    unnamed = node("n2")
    unnamed["metadata"]["labels"] = {}
    api.create(unnamed)

    source = api.apply(node_profile("edge", {"names": ["n1", "n2", "n3"]}, roles=["edge"]))

    wait_equal(lambda: counts(api, source)[1:], [1, 2, 0])
    message = wait_condition(api, source, "Ready", "False", "NodesWaiting")["message"]
    assert "n2" in message
    assert "n3" in message
    operator.settle()
    assert labels(api, "n2") == {}

    set_labels(api, "n2", {HOSTNAME: "n2"})
    add_nodes(api, "n3")
    wait_condition(api, source)
    assert counts(api, source) == [3, 3, 0, 0]
    assert [labels(api, name)[ROLE] for name in ("n2", "n3")] == ["", ""]


def test_a_node_that_leaves_the_selection_is_released(api, operator):
    add_nodes(api, "n1", "n2", labels={"pool": "edge"})
    source = api.apply(node_profile("edge", SELECTED, roles=["edge"]))
    wait_equal(lambda: counts(api, source), [2, 2, 0, 0])

    set_labels(api, "n1", {"pool": "other"})

    wait_label(api, "n1", ROLE, None)
    wait_equal(lambda: counts(api, source), [1, 1, 0, 0])
    assert labels(api, "n2")[ROLE] == ""


def test_a_selector_that_matches_nothing_is_ready(api, operator):
    source = apply_ready(api, node_profile("edge", SELECTED, roles=["edge"]))

    assert counts(api, source) == [0, 0, 0, 0]


def test_marks_come_back_after_a_hand_edit_and_after_a_new_registration(api, operator):
    add_nodes(api, "n1")
    apply_ready(api, node_profile("edge", N1, roles=["edge"], taints=["t:NoSchedule"]))

    set_labels(api, "n1", {ROLE: None})
    edit_taints(api, "n1", remove=["t:NoSchedule"])
    wait_taints(api, "n1", "t:NoSchedule")
    wait_label(api, "n1", ROLE, "")

    api.delete(NODE, "n1")
    add_nodes(api, "n1")
    wait_label(api, "n1", ROLE, "")


def test_one_key_with_two_effects_is_two_taints(api, operator):
    add_nodes(api, "n1", taints=["t=theirs:PreferNoSchedule"])

    apply_ready(api, node_profile("edge", N1, taints=["t=a:NoSchedule", "t=b:NoExecute"]))
    assert taints(api, "n1") == ["t=a:NoSchedule", "t=b:NoExecute", "t=theirs:PreferNoSchedule"]

    apply_ready(api, node_profile("edge", N1, taints=["t=b:NoExecute"]))
    assert taints(api, "n1") == ["t=b:NoExecute", "t=theirs:PreferNoSchedule"]


def test_a_selector_past_its_limit_taints_nothing(cluster, api, operator):
    add_nodes(api, "n1", "n2", "n3", labels={"pool": "edge"})
    add_nodes(api, "n4")
    mark = settled_mark(cluster, operator)

    source = api.apply(node_profile("edge", SELECTED, roles=["edge"], taints=["t:NoExecute"]))

    wait_condition(api, source, "Ready", "False", "LimitExceeded")
    assert writes_since(cluster, operator, mark, "nodes") == []

    apply_ready(api, node_profile("edge", {**SELECTED, "limit": 3}, roles=["edge"], taints=["t:NoExecute"]))
    assert counts(api, source) == [3, 3, 0, 0]
