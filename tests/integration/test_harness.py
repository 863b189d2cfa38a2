"""The checks that every other test leans on can fail."""

import signal

import pytest

from hack.cluster import Recorder
from hack.cluster.kinds import NODE
from hack.cluster.objects import load_balancer, set_labels
from hack.cluster.operator import check_sanitizers

from helpers import add_nodes, labels_of, writes_since


def test_the_barrier_returns_only_after_the_last_write_of_a_change(cluster, api, operator):
    add_nodes(api, "n1")

    for number in range(10):
        mark = cluster.audit.mark()
        api.apply(load_balancer(f"web/lb-{number}", names=["n1"]))

        written = {write.resource for write in writes_since(cluster, operator, mark)}

        assert written == {"nodes", "loadbalancers", "events"}


def test_the_recorder_sees_a_state_that_lasted_a_moment(api):
    add_nodes(api, "n1")

    with Recorder(api, NODE) as seen:
        set_labels(api, "n1", {"blink": "yes"})
        set_labels(api, "n1", {"blink": None})

    assert ["blink" in labels_of(state) for state in seen.states("n1")] == [False, True, False]


def test_an_operator_that_died_unasked_fails_its_test(operator):
    operator.send_signal(signal.SIGKILL)
    operator.process.wait()

    with pytest.raises(AssertionError, match="had exited"):
        operator.close()


@pytest.mark.parametrize(
    "report",
    [
        "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x1",
        "==7==ERROR: LeakSanitizer: detected memory leaks",
        "planner.cpp:1:2: runtime error: signed integer overflow",
    ],
)
def test_a_sanitizer_report_fails_its_test(report):
    with pytest.raises(AssertionError, match="sanitizer"):
        check_sanitizers(f"an ordinary line\n{report}\n")
