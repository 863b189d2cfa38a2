"""The log alone tells what changed, where and why."""

import json
import re
from datetime import datetime

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.objects import LEDGER, load_balancer, set_labels

from helpers import FULL_ANNOTATIONS, add_nodes, apply_ready, dedicated, label_key, wait_members

PUBLIC = "web/public"


def lines_about(operator, name):
    operator.settle()
    return [line for line in operator.log().splitlines() if f"node {name}:" in line]


def records(operator):
    operator.settle()
    return [json.loads(line) for line in operator.log().splitlines()]


def test_each_change_is_one_line_with_what_and_why(api, operator):
    add_nodes(api, "n1")
    key = label_key(PUBLIC)

    apply_ready(api, load_balancer(PUBLIC, names=["n1"], taintEffect="NoSchedule"))
    set_labels(api, "n1", {key: None})
    wait_members(api, PUBLIC, "n1")
    api.delete(LOAD_BALANCER, PUBLIC)
    wait_members(api, PUBLIC)

    marked, repaired, released = lines_about(operator, "n1")
    assert f"node n1: +label {key}=true +taint {dedicated(PUBLIC)} (" in marked
    assert f"node n1: +label {key}=true (" in repaired
    assert f"node n1: -label {key} -taint " in released
    whys = [line.partition(" (")[2] for line in (marked, repaired, released)]
    assert all("LoadBalancer web/public" in why for why in whys)
    assert len(set(whys)) == 3


def test_json_lines_have_stable_keys(api, start_operator):
    add_nodes(api, "n1")
    operator = start_operator("--log-format=json")

    apply_ready(api, load_balancer(PUBLIC, names=["n1"]))

    found = records(operator)
    for record in found:
        assert {"time", "level", "message"} <= set(record)
        assert set(record) <= {"time", "level", "message", "controller", "object", "node", "reason"}
        assert datetime.fromisoformat(record["time"]).tzinfo
    (patch,) = [record for record in found if "+label" in record["message"]]
    assert (patch["level"], patch["controller"], patch["node"]) == ("info", "node", "n1")
    assert PUBLIC in patch["object"]
    assert patch["reason"]


def test_log_level_warn_hides_changes(api, start_operator):
    add_nodes(api, "n1")
    operator = start_operator("--log-level=warn")

    apply_ready(api, load_balancer(PUBLIC, names=["n1"]))

    operator.settle()
    assert operator.log() == ""


def test_a_repeated_error_is_folded(cluster, api, operator):
    add_nodes(api, "full", annotations=FULL_ANNOTATIONS)
    mark = cluster.audit.mark()

    api.apply(load_balancer(PUBLIC, names=["full"]))

    eventually(lambda: len(cluster.audit.writes(mark, "nodes")) >= 6, "retries")
    assert 1 <= operator.log().lower().count("too long") <= 2


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_newlines_in_users_text_cannot_forge_a_line(api, start_operator, log_format):
    operator = start_operator(f"--log-format={log_format}", "--log-level=debug")
    forged = {"version": 1, "sources": {"NodeProfile/x\nFORGED\r\x1b[2K": {"labels": ["tier"]}}}

    add_nodes(api, "n1", labels={"tier": "edge"}, annotations={LEDGER: json.dumps(forged)})

    eventually(lambda: "FORGED" in operator.log())
    raw = operator.process.log_path.read_bytes()
    assert not re.search(rb"^FORGED|[\r\x1b]", raw, re.MULTILINE)


def test_the_token_never_reaches_the_log(cluster, api, start_operator):
    add_nodes(api, "n1")
    operator = start_operator("--log-level=debug", kubeconfig=cluster.write_kubeconfig(cluster.admin_token))

    apply_ready(api, load_balancer(PUBLIC, names=["n1"]))

    assert lines_about(operator, "n1")
    assert cluster.admin_token not in operator.log()
