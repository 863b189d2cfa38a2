"""Measures a floating address beside keepalived. The table goes to stdout, progress to stderr."""

import argparse
import contextlib
import os
import signal
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping

from hack.cluster import Process, run_cli
from hack.hosts import Load, sandbox
from hack.hosts.floating import Connections

from . import floating_scale
from .floating_rig import ADDRESSES, DEFAULT, OURS, REQUESTS_A_SECOND, TUNED, Rig, Row, Samples, rig
from .report import hardware

_WITHIN_OF_TUNED = 1.1
_HEAL_WATCH = 3.0


def _gaps(loads: Mapping[str, Load]) -> dict[str, float]:
    return {contender: 1000 * load.longest_gap for contender, load in loads.items()}


def _time_to_heal(stage: Rig) -> dict[str, float]:
    """Until one host answers for the address, or the longest gap if that is longer."""
    began = time.monotonic()
    settled = dict.fromkeys(ADDRESSES, 0.0)
    with contextlib.ExitStack() as stack:
        loads = {
            contender: stack.enter_context(Load([address], rate=REQUESTS_A_SECOND, timeout=0.2))
            for contender, address in ADDRESSES.items()
        }
        while time.monotonic() < began + _HEAL_WATCH:
            for contender in ADDRESSES:
                if len(stage.answering(contender, listen=0.02)) > 1:
                    settled[contender] = 1000 * (time.monotonic() - began)
    return {contender: max(gap, settled[contender]) for contender, gap in _gaps(loads).items()}


def host_dies(stage: Rig) -> Samples:
    victim = stage.line_up()
    yield Row("The holder's host dies: gap", "ms", 400, True), _gaps(stage.under_load(victim.cut))
    victim.heal()
    yield Row(f"The partition heals (watched for {_HEAL_WATCH:g} s)", "ms", 1000), _time_to_heal(stage)


def proxy_dies(stage: Rig) -> Samples:
    proxy = stage.site.container(stage.line_up().name)
    yield Row("The holder's proxy dies: gap", "ms", 200), _gaps(stage.under_load(proxy.crash))
    proxy.revive()
    # The status has to show the crash before it can show the recovery.
    time.sleep(2)


def agent_killed(stage: Rig) -> Samples:
    victim = stage.line_up().name
    agent = stage.site.container(victim, "agent")

    def kill() -> None:
        agent.crash()
        for by_host in stage.keepaliveds.values():
            by_host[victim].kill()

    yield Row("The agent is killed: gap", "ms", 400), _gaps(stage.under_load(kill))
    still = {contender: float(victim in stage.answering(contender, listen=0.2)) for contender in ADDRESSES}
    yield Row("The agent is killed: nodes that wrongly answer ARP", "", 0), still
    agent.revive()
    for by_host in stage.keepaliveds.values():
        by_host[victim].restart()


def planned_move(stage: Rig) -> Samples:
    victim = stage.line_up().name
    agent = stage.site.container(victim, "agent")

    def stop() -> None:
        agent.run.send_signal(signal.SIGTERM)
        for by_host in stage.keepaliveds.values():
            by_host[victim].process.send_signal(signal.SIGTERM)

    with contextlib.ExitStack() as stack:
        kept = {
            name: stack.enter_context(Connections([at], each=20, timeout=1)) for name, at in ADDRESSES.items()
        }
        loads = stage.under_load(stop, timeout=5)
        broken = {contender: float(connections.ask().count("")) for contender, connections in kept.items()}
    yield Row("A planned move: gap", "ms"), _gaps(loads)
    yield (
        Row("A planned move: failed requests", "", 0),
        {name: len(load.failures) for name, load in loads.items()},
    )
    yield Row("A planned move: connections broken, of 20", "", 0), broken
    agent.revive()
    for by_host in stage.keepaliveds.values():
        by_host[victim].restart()


def host_dies_without_api(stage: Rig) -> Samples:
    victim = stage.line_up()
    stage.site.stop_apiserver()
    yield (
        Row("The host dies with the API server down: gap", "ms", 400, True),
        _gaps(stage.under_load(victim.cut)),
    )
    victim.heal()
    stage.site.start_apiserver()


def false_takeovers(stage: Rig, minutes: float) -> Samples:
    def takeovers() -> dict[str, int]:
        counts = {
            name: sum(one.takeovers() for one in by_host.values())
            for name, by_host in stage.keepaliveds.items()
        }
        logs = (stage.site.container(name, "agent").log() for name in stage.site.hosts)
        return {**counts, OURS: sum(log.count(f": holding {ADDRESSES[OURS]}") for log in logs)}

    stage.line_up()
    before = takeovers()
    if not all(before.values()):
        raise RuntimeError(f"the logs do not show the first takeovers: {before}")
    with contextlib.ExitStack() as stack:
        for _ in os.sched_getaffinity(0):
            stack.callback(
                Process(
                    [sys.executable, "-c", "while True: pass"], stage.site.cluster.folder / "busy.log"
                ).kill
            )
        time.sleep(60 * minutes)
    row = Row(f"False takeovers in {minutes:g} minutes with every core busy", "", 0)
    yield row, {contender: count - before[contender] for contender, count in takeovers().items()}


# The API server's outage comes last, since everything that watches it backs off afterwards.
_REPEATED: dict[str, Callable[[Rig], Samples]] = {
    "many": floating_scale.many_addresses,
    "throughput": floating_scale.throughput,
    "host-dies": host_dies,
    "proxy-dies": proxy_dies,
    "agent-killed": agent_killed,
    "planned-move": planned_move,
    "no-api": host_dies_without_api,
}


def _cell(row: Row, values: list[float]) -> str:
    if not values:
        return ""
    digits = 0 if row.unit in ("", "ms") else 2
    spread = f" ({min(values):,.{digits}f}-{max(values):,.{digits}f})" if len(set(values)) > 1 else ""
    return f"{statistics.median(values):,.{digits}f} {row.unit}".strip() + spread


def _line(row: Row, values: Mapping[str, list[float]]) -> str:
    target = met = ""
    if row.at_least is not None:
        target, met = (
            f"≥ {row.at_least:g} {row.unit}",
            "yes" if min(values[OURS]) >= row.at_least else "**no**",
        )
    if row.at_most is not None:
        target = f"≤ {row.at_most:,g} {row.unit}".strip()
        reached = max(values[OURS]) <= row.at_most
        if row.against_tuned:
            target += f", and {_WITHIN_OF_TUNED} times the tuned"
            reached &= statistics.median(values[OURS]) <= _WITHIN_OF_TUNED * statistics.median(values[TUNED])
        met = "yes" if reached else "**no**"
    return f"| {' | '.join([row.name, *(_cell(row, values[one]) for one in ADDRESSES), target, met])} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m hack.bench.floating", description=__doc__)
    names = [*_REPEATED, "false-takeovers"]
    parser.add_argument(
        "only", nargs="*", metavar="NAME", help=f"{', '.join(names)}; by default all but the last"
    )
    parser.add_argument("--rounds", type=int, default=3, help="how often each fault is caused")
    parser.add_argument("--minutes", type=float, default=10, help="how long false-takeovers watches")
    arguments = parser.parse_args()
    if set(arguments.only) - set(names) or arguments.rounds < 1:
        parser.error(f"choose from {', '.join(names)}, and at least one round")
    sandbox.enter()

    scenarios: list[tuple[str, Callable[[Rig], Samples]]] = [
        ("false-takeovers", lambda stage: false_takeovers(stage, arguments.minutes)),
        *(one for one in _REPEATED.items() for _ in range(arguments.rounds)),
    ]
    results: dict[Row, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    began = time.monotonic()
    try:
        with rig() as stage:
            for name, scenario in scenarios:
                if name not in (arguments.only or _REPEATED):
                    continue
                for row, sample in scenario(stage):
                    for contender, value in sample.items():
                        results[row][contender].append(value)
                print(f"[{time.monotonic() - began:3.0f}s] measured {name}", file=sys.stderr, flush=True)
    finally:
        print(f"| Floating address | {OURS} | {DEFAULT} | {TUNED} | Target | Met |\n|{' --- |' * 6}")
        print(*(_line(row, values) for row, values in results.items()), sep="\n", end="\n\n")
    print(
        f"Medians, and ranges, of {arguments.rounds} rounds; a target must be met in each. A gap is the "
        f"longest time with no answer, at {REQUESTS_A_SECOND} requests a second. All meet the same fault. "
        f"{run_cli('--version').stdout.strip()} on {hardware()}."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
