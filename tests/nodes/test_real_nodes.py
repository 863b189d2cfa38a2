"""The image under a real kubelet, containerd and kube-proxy. The cases share one cluster."""

import pytest

from hack.cluster.kinds import POD
from hack.nodes import GATEWAY

from node_helpers import commands_in, fields

pytestmark = pytest.mark.usefixtures("walk_through")


def test_the_walk_through_ends_in_an_answer(nodes, walk_through):
    answer = fields(walk_through)
    assert answer["Hostname"] in [pod["metadata"]["name"] for pod in nodes.api.items(POD, "default")]
    assert answer["X-Forwarded-For"] == GATEWAY


def test_the_walk_through_has_the_readmes_helm_command():
    assert commands_in("docs/getting-started.md")[1] in "".join(commands_in("README.md"))
