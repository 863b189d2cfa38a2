"""With --dry-run the operator logs every write and sends none."""

from hack.cluster import eventually
from hack.cluster.objects import heartbeat, load_balancer, node_profile

from helpers import add_nodes, dedicated, label_key, writes_since
from pool_helpers import add_candidates, pool


def test_writes_are_logged_and_not_sent(cluster, api, start_operator):
    add_nodes(api, "n1", "n2")
    add_nodes(api, "stale", labels={label_key("web/gone"): "true"})
    api.apply(load_balancer("web/public", names=["n1"], taintEffect="NoSchedule", proxy={"type": "traefik"}))
    api.apply(node_profile("edge", {"names": ["n2"]}, labels={"tier": "edge"}))
    mark = cluster.audit.mark()

    operator = start_operator("--dry-run")

    for change in (
        f"+taint {dedicated('web/public')}",
        "+label tier=edge",
        f"-label {label_key('web/gone')}",
    ):
        lines = eventually(
            lambda change=change: [line for line in operator.log().splitlines() if change in line]
        )
        assert "dry" in lines[0].lower()
    eventually(lambda: "public-proxy" in operator.log())
    assert writes_since(cluster, operator, mark) == []


def test_a_write_that_never_lands_is_logged_once_and_picks_no_further_nodes(api, start_operator):
    add_candidates(api, "n1", "n2", "n3")
    api.apply(pool(replicas=1))
    operator = start_operator("--dry-run")
    eventually(lambda: "+label" in operator.log())

    for name in ("n1", "n2", "n3"):
        heartbeat(api, name, "2030-01-01T00:00:00Z")

    operator.settle()
    assert operator.log().count("+label") == 1
