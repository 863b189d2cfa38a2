"""The shortest soak, and proof that its checks can fail."""

import subprocess
import sys

from hack.cluster import ROOT
from hack.faults.vigil import ALIVE, Loss
from hack.procfs import MIB
from hack.soak import judge, model
from hack.soak.model import Balancer, Choice, Node
from hack.soak.usage import Usage, growth

POOL = Balancer(Choice(key="group", values=("a",)), birth=1, replicas=1)
WORLD = {"n1": Node({"group": "a"}), "n2": Node({"group": "a"}), "n3": Node({"group": "b"}), "pool": POOL}
MEMBERSHIP = Loss("n1", f"label {model.label_of('pool')}=true")


def test_a_seeded_mix_of_every_fault_with_edits_and_churn_matches_the_model():
    command = [sys.executable, "-m", "hack.soak", "--seed=1", "--minutes=0"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_model_faults_a_pool_that_is_short_overfull_or_astray():
    def problems(*members):
        return list(model.pool_problems(WORLD, POOL, set(members)))

    assert problems("n1") == problems("n2") == []
    assert all([problems(), problems("n1", "n2"), problems("n3")])


def test_a_loss_is_wrongful_unless_an_edit_gave_a_reason():
    others = [Loss("n1", "label group=a"), Loss("pods/web/proxy", ALIVE)]
    cordoned = {**WORLD, "n1": Node({"group": "a"}, cordoned=True)}
    assert judge.wrongful([MEMBERSHIP, *others], [WORLD], {"pool": {"n1"}}) == [MEMBERSHIP, *others]
    assert judge.wrongful([MEMBERSHIP, *others], [WORLD, cordoned, WORLD], {"pool": {"n1"}}) == others


def test_growth_past_the_slack_fails_a_soak():
    early = Usage(15 * MIB, 30)
    assert list(growth(early, Usage(15.5 * MIB, 34))) == []
    assert list(growth(early, Usage(17 * MIB, 40))) == [
        "resident memory grew by 2.0 MiB",
        "open descriptors grew by 10",
    ]
