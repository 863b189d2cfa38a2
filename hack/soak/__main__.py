"""Mixes faults, edits and node churn around $LB_OPERATOR on a throwaway control plane.

For the first fifth of the time, leaders are killed and frozen. For the rest, one process lives through every
other fault, and its memory and descriptors must stay flat.
"""

import argparse
import contextlib
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from hack.cluster import ControlPlane, chart
from hack.faults.rig import Rig

from .model import NAMESPACE
from .run import Soak
from .usage import Usage, growth

# One to warm up, and two to compare.
_FEWEST_PASSES = 3


def passes_until(deadline: float) -> Iterator[None]:
    """At least one, so that the shortest run still has every fault."""
    yield
    while time.monotonic() < deadline:
        yield


def soak(seed: int, seconds: float, logs: Path) -> list[Usage]:
    began = time.monotonic()
    with ControlPlane(audit=False) as cluster:
        chart.install(cluster.api)
        cluster.api.ensure_namespace(NAMESPACE)
        with contextlib.closing(Rig(cluster)) as rig:
            run = Soak(rig, seed, logs)
            run.with_replicas(passes_until(began + seconds / 5))
            return run.with_one_process(passes_until(began + seconds))


def judge_usage(passes: Sequence[Usage]) -> list[str]:
    for number, usage in enumerate(passes, 1):
        print(f"pass {number}: {usage}")
    if len(passes) < _FEWEST_PASSES:
        print(f"growth is not judged in fewer than {_FEWEST_PASSES} passes")
        return []
    return list(growth(passes[1], passes[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hack.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1 << 20), help="default: a random one")
    parser.add_argument("--minutes", type=float, default=15, help="the pass under way then is finished")
    arguments = parser.parse_args()
    logs = Path(tempfile.mkdtemp(prefix="lb-soak-"))
    print(f"seed {arguments.seed}; logs are in {logs}, and stay if the run fails")
    if problems := judge_usage(soak(arguments.seed, 60 * arguments.minutes, logs)):
        sys.exit("; ".join(problems))
    shutil.rmtree(logs)
    print("the cluster matched the model at every quiet point, and nothing wanted was lost")


if __name__ == "__main__":
    main()
