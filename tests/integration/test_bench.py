"""The benchmark's floor is only fair while it sends what the operator sends."""

import json

from hack.bench.stage import Stage, balancer
from hack.cluster.kinds import NODE

from helpers import add_nodes, wait_members


def test_the_floor_sends_the_operators_own_patches(cluster, api, operator):
    stage = Stage(cluster, nodes=1, rounds=1)
    add_nodes(api, "edge-1")
    for marked, names in ((True, ["edge-1"]), (False, ["absent"])):
        operator.settle()
        mark, version = cluster.audit.mark(), api.get(NODE, "edge-1")["metadata"]["resourceVersion"]
        api.apply(balancer("public", names=names))
        wait_members(api, "web/public", *(names if marked else []))
        operator.settle()

        (sent,) = cluster.audit.writes(mark, "nodes")
        head, _, body = stage.node_patch("public", "edge-1", version, marked).partition(b"\r\n\r\n")
        assert (head.split()[1].decode(), json.loads(body)) == (sent.uri, sent.body)
