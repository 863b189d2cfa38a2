"""A leader and a standby, and the faults that befall a process."""

import random
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from hack.cluster import Operator, eventually
from hack.faults import tampering
from hack.faults.catalog import NODE_PATCHES
from hack.faults.rig import Rig

ELECTION = (
    "--leader-elect",
    "--leader-elect-lease-duration=4s",
    "--leader-elect-renew-deadline=3s",
    "--leader-elect-retry-period=400ms",
)


def _leads(operator: Operator) -> bool:
    return operator.metrics().value("leader_election_master_status") == 1


class Replicas:
    def __init__(self, operators: list[Operator], chance: random.Random):
        self._operators, self._chance = operators, chance

    def leader(self) -> Operator:
        return eventually(lambda: next(filter(_leads, self._operators), None), "a leader")

    @contextmanager
    def leader_killed(self, rig: Rig) -> Iterator[None]:
        leader = self.leader()
        kill = tampering.kill(leader.process, lands=self._chance.random() < 0.5)
        with rig.proxy.inject(kill, NODE_PATCHES, times=1):
            yield
            assert leader.wait_exit() == -signal.SIGKILL
        leader.start()

    @contextmanager
    def leader_frozen(self, _: Rig) -> Iterator[None]:
        leader = self.leader()
        (standby,) = (one for one in self._operators if one is not leader)
        leader.send_signal(signal.SIGSTOP)
        yield
        eventually(lambda: _leads(standby), "the standby to take over")
        leader.send_signal(signal.SIGCONT)
        assert leader.wait_exit() > 0, "a leader that has lost its lease must exit with an error"
        leader.start()
