"""Admission that refuses one key, and another controller that fights over one."""

import time

from hack.cluster import eventually
from hack.cluster.kinds import LOAD_BALANCER, NODE
from hack.cluster.objects import load_balancer, node_profile

from admission_helpers import Refusal
from helpers import (
    add_nodes,
    apply_ready,
    dedicated,
    events,
    labels,
    settled_mark,
    status,
    wait_condition,
    wait_label,
    wait_taints,
)

N1 = {"names": ["n1"]}
MERGE = "application/merge-patch+json"


def forbid_label(api, key):
    def attempt():
        api.request("PATCH", f"{NODE.path('n1')}?dryRun=All", {"metadata": {"labels": {key: "1"}}}, MERGE)

    return Refusal(
        api, "UPDATE", NODE, attempt, f"!('{key}' in object.metadata.labels)", f"{key} is not allowed"
    )


def test_a_refused_key_holds_up_only_its_own_source(api, start_operator):
    add_nodes(api, "n1")
    refusal = forbid_label(api, "banned")
    good = [api.apply(node_profile(name, N1, labels={name: "1"})) for name in ("a", "z")]
    bad = api.apply(node_profile("m-bad", N1, labels={"banned": "1", "with-it": "1"}))
    good.append(api.apply(load_balancer("web/first", names=["n1"], taintEffect="NoSchedule")))

    start_operator()

    assert "banned is not allowed" in wait_condition(api, bad, "Ready", "False", "NodeWriteFailed")["message"]
    for source in good:
        wait_condition(api, source)
    api.delete(LOAD_BALANCER, "web/first")
    apply_ready(api, load_balancer("web/second", names=["n1"], taintEffect="NoExecute"))
    wait_taints(api, "n1", dedicated("web/second", "NoExecute"))
    assert "with-it" not in labels(api, "n1")
    assert [events(api, name, "NodeWriteFailed") for name in ("a", "z", "first", "second")] == [[]] * 4

    refusal.lift()
    wait_condition(api, bad)


def test_a_fight_over_one_label_is_damped_and_names_the_other_side(cluster, api, operator):
    add_nodes(api, "n1")
    fought = apply_ready(api, node_profile("edge", N1, labels={"tier": "edge"}))
    mark, began = settled_mark(cluster, operator), time.monotonic()

    def fight():
        patch = {"metadata": {"labels": {"tier": "theirs"}}}
        api.request("PATCH", f"{NODE.path('n1')}?fieldManager=rival", patch, MERGE)
        return [write for write in cluster.audit.writes(mark, "nodes") if write.code == 200]

    eventually(lambda: len(fight()) >= 7)

    # Five at once, then after 1 s and after 2 s. A busy machine only makes that longer.
    assert time.monotonic() - began >= 3
    message = wait_condition(api, fought, "Ready", "False", "MarkContested")["message"]
    assert "rival keeps changing label tier" in message
    assert status(api, fought)["marked"] == 1
    assert operator.metrics().value("lb_operator_contested_marks") == 1
    fight()
    apply_ready(api, node_profile("other", N1, labels={"other": "1"}))
    wait_label(api, "n1", "tier", "edge")
