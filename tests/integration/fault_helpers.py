"""The scene of every fault test: all three kinds at work, foreign marks everywhere, and a live proxy pod."""

import contextlib
from collections import Counter

import pytest

from hack.cluster.api import ref_of
from hack.cluster.kinds import NODE
from hack.cluster.objects import HOSTNAME, edit_taints, load_balancer, node_profile, set_labels, taint
from hack.faults.catalog import TARGET
from hack.faults.rig import EAGER_CLEANUP, Rig
from hack.faults.vigil import Loss, marks_of

from helpers import add_inventory, add_nodes, dedicated, label_key, wait_equal

PROXY_NODE, OLD_NODE, NEW_NODE = "edge-1", "edge-2", "edge-3"
NODES = (PROXY_NODE, OLD_NODE, NEW_NODE, TARGET)
FOREIGN_TAINT = {**taint("theirs=kept:NoExecute"), "timeAdded": "2026-01-01T00:00:00Z"}
PROFILE_LABEL = "example.com/tier"


def dedication(ref):
    return {f"label {label_key(ref)}=true", f"taint {dedicated(ref)}"}


class Scene:
    """`wanted` holds the marks that each node should have. Only a mark taken out of it may be lost, once."""

    def __init__(self, rig, start_operator, flags):
        self.rig, self.api, self.proxy = rig, rig.api, rig.proxy
        self.wanted, self.allowed = {}, Counter()
        self.add_nodes(*NODES)
        add_inventory(self.api, "racks", {name: {"example.com/rack": "r1"} for name in NODES})
        profile = {"labels": {PROFILE_LABEL: "edge"}, "taints": ["example.com/edge:PreferNoSchedule"]}
        self.api.apply(node_profile("edge", {"names": NODES}, **profile))
        for name in NODES:
            self.wanted[name] |= {"label example.com/rack=r1", f"label {PROFILE_LABEL}=edge"}
            self.wanted[name] |= {"taint example.com/edge:PreferNoSchedule"}
        self.dedicate("web/public", PROXY_NODE, proxy={"type": "traefik"})
        self.dedicate("web/moving", OLD_NODE)
        flags = (*EAGER_CLEANUP, "--additional-tolerations=theirs", *flags)
        self.operator = start_operator(*flags, cluster=rig.cluster, kubeconfig=rig.kubeconfig)
        # Only now, or the pod would be on a node outside its pool.
        self.wait_marks()
        self.pod = rig.add_proxy_pod("web/public-proxy", PROXY_NODE)
        wait_equal(lambda: self.metric("lb_operator_informer_objects", informer="pods"), 1)
        self.check()

    def add_nodes(self, *names):
        add_nodes(self.api, *names, labels={"theirs": "kept"}, taints=[FOREIGN_TAINT])
        foreign = {"label theirs=kept", f"taint theirs=kept:NoExecute since {FOREIGN_TAINT['timeAdded']}"}
        self.wanted |= {name: {f"label {HOSTNAME}={name}", *foreign} for name in names}

    def unwant(self, name, marks):
        self.allowed.update(Loss(name, mark) for mark in marks)
        self.wanted[name] -= marks

    def dedicate(self, ref, *names, proxy=None):
        for name, marks in self.wanted.items():
            if name in names:
                marks |= dedication(ref)
            else:
                self.unwant(name, marks & dedication(ref))
        self.api.apply(load_balancer(ref, names=names, taintEffect="NoSchedule", proxy=proxy))

    def disturb(self):
        """A taint that a stale patch would wipe out, a change of spec, and drift that only a watch shows."""
        for name in (OLD_NODE, NEW_NODE):
            edit_taints(self.api, name, add=["late=kept:NoSchedule"])
            self.wanted[name].add("taint late=kept:NoSchedule")
        self.dedicate("web/moving", NEW_NODE)
        self.allowed[Loss(TARGET, f"label {PROFILE_LABEL}=edge")] += 1
        set_labels(self.api, TARGET, {PROFILE_LABEL: None})

    def metric(self, name, **labels):
        return self.operator.metrics().value(name, **labels)

    def relists(self):
        return self.metric("lb_operator_informer_relists_total", informer="nodes")

    def marks(self):
        return {ref_of(item): marks_of(item) for item in self.api.items(NODE)}

    def wait_marks(self):
        wait_equal(self.marks, self.wanted)

    def check(self):
        """The cluster reaches the right state, and has lost nothing else on the way."""
        self.wait_marks()
        self.operator.wait_ready()
        self.operator.settle()
        assert Counter(self.rig.vigil.take_losses()) == self.allowed
        self.allowed.clear()


@pytest.fixture(name="stage")
def stage_fixture(request, start_operator):
    """stage(*flags, cluster=) sets the scene. The test must end with its `check`."""

    def set_up(*flags, cluster=None):
        rig = stack.enter_context(contextlib.closing(Rig(cluster or request.getfixturevalue("cluster"))))
        return Scene(rig, start_operator, flags)

    with contextlib.ExitStack() as stack:
        yield set_up
