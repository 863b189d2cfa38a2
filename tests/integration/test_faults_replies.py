"""Replies that are too large or make no sense, which no real API server sends."""

import pytest

from hack.cluster import eventually
from hack.faults import catalog, tampering
from hack.faults.proxy import calls
from hack.procfs import MIB, peak_resident

from fault_helpers import stage_fixture  # noqa: F401

OK = b"HTTP/1.1 200 OK\r\n"
DEEP = b"[" * 200_000 + b"]" * 200_000
LIST_HEAD = b'{"metadata":{"resourceVersion":"1"},"items":'
FLOOD = 512 * MIB
# What the two sockets' buffers can swallow before the sender notices a refusal.
IN_FLIGHT = 48 * MIB

BAD_EVENTS = {
    "not JSON": b"<html>Bad gateway</html>\n",
    "unknown type": b'{"type":"VANISHED","object":{"metadata":{"name":"edge-1","resourceVersion":"1"}}}\n',
    "no name": b'{"type":"DELETED","object":{}}\n',
    "not UTF-8": b'{"type":"ADDED","object":{"metadata":{"name":"\xff\xfe","resourceVersion":"1"}}}\n',
    "deep": b'{"type":"ADDED","object":' + DEEP + b"}\n",
}
# Each would strip every node, and delete the proxy, if it were taken for a list with nothing in it.
BAD_LISTS = {
    "not HTTP": tampering.send_raw([b"\x00\x01 SSH-2.0\r\n\r\n"]),
    "cut off": tampering.cut_midway,
    "another document": tampering.answer(200, b'{"kind":"Status","metadata":{},"status":"Success"}'),
    "unfinished": tampering.answer(200, LIST_HEAD + b"["),
    "items not a list": tampering.answer(200, LIST_HEAD + b'"none"}'),
    "deep": tampering.answer(200, LIST_HEAD + DEEP + b"}"),
}


@pytest.mark.parametrize(
    ("verb", "opening", "limit"),
    [
        pytest.param("watch", OK + b'\r\n{"type":"ADDED","object":"', 8 * MIB, id="event"),
        pytest.param("list", OK + b"\r\n" + LIST_HEAD + b'["', 32 * MIB, id="list page"),
        pytest.param("watch", OK + b"X-Filler: ", 64 << 10, id="header"),
        pytest.param("patch", b"HTTP/1.1 500 Oops\r\n\r\n", 32 * MIB, id="error body"),
    ],
)
def test_an_endless_reply_is_refused_in_bounded_memory(stage, verb, opening, limit):
    scene = stage()
    before, sent = peak_resident(scene.operator.process.pid), 0

    def flood():
        nonlocal sent
        yield opening
        while sent < FLOOD:
            yield b"x" * MIB
            sent += MIB

    with scene.proxy.inject(tampering.send_raw(flood()), calls(verb, "nodes"), times=1) as injection:
        if verb == "list":
            catalog.force_relist(scene.rig, "nodes")
        scene.proxy.cut(injection.match)
        scene.disturb()
        injection.wait_struck()
    scene.check()
    assert limit - MIB <= sent <= limit + IN_FLIGHT
    # A buffer that doubles, under a sanitizer that holds on to what is freed.
    assert peak_resident(scene.operator.process.pid) - before <= 5 * limit + 24 * MIB


@pytest.mark.parametrize("name", BAD_EVENTS)
def test_a_malformed_event_is_dropped_and_the_kind_listed_again(stage, name):
    scene = stage()
    relists = scene.relists()
    with catalog.bad_watches(tampering.answer(200, BAD_EVENTS[name]), scene.rig):
        scene.disturb()
    scene.check()
    assert scene.relists() > relists


@pytest.mark.parametrize("name", BAD_LISTS)
def test_a_malformed_list_is_not_taken_for_an_empty_one(stage, name):
    scene = stage()
    with (
        scene.proxy.inject(BAD_LISTS[name], calls("list")) as injection,
        catalog.on_watches(scene.rig, tampering.expire_watch()),
    ):
        scene.disturb()
        for resource in catalog.WATCHED:
            injection.wait_struck(1, calls("list", resource))
        eventually(lambda: scene.operator.probe("/readyz") == 503)
    scene.check()
