"""What works stays as it is until the server accepts what is to replace it."""

import pytest

from hack.cluster import eventually
from hack.cluster.kinds import CONFIG_MAP, DAEMON_SET, DEPLOYMENT, INGRESS_CLASS, SERVICE

from admission_helpers import Refusal
from helpers import add_nodes, members, wait_equal
from proxy_helpers import INGRESS, REF, WORKLOAD, proxy_ready, run_on_edge, run_proxy, traefik, workload

SCALED = {"replicas": 2}
CUSTOM = {"containers": [{"name": "main", "image": "example"}]}
WRONG = {"dnsPolicy": "Wrong"}


def objects(api):
    kinds = (CONFIG_MAP, SERVICE, INGRESS, DAEMON_SET, DEPLOYMENT)
    found = [one for kind in kinds for one in api.items(kind, "web")] + api.items(INGRESS_CLASS)
    return {
        one["metadata"]["uid"]: (one["metadata"]["labels"], one.get("spec"), one.get("data")) for one in found
    }


def forbid_new_daemon_sets(api):
    def attempt():
        api.request("POST", DAEMON_SET.path("web/") + "?dryRun=All", workload("DaemonSet", "a", {"a": "b"}))

    return Refusal(api, "CREATE", DAEMON_SET, attempt, message="no new DaemonSets")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (traefik(template={"spec": WRONG}), "ApplyFailed"),
        (traefik(nodes=SCALED, type="custom", template={"spec": CUSTOM | WRONG}), "ApplyFailed"),
        (traefik(nodes=SCALED, httpPort=81, config={"a": "b"}, template={"spec": WRONG}), "ApplyFailed"),
        (traefik(nodes=SCALED, type="nginx"), "NotSupported"),
    ],
    ids=["workload", "selector", "port", "type"],
)
def test_a_refused_edit_changes_none_of_the_objects(api, operator, edit, reason):
    add_nodes(api, "edge-1")
    run_proxy(api, traefik(nodes=SCALED))
    operator.settle()
    before = objects(api)
    run_proxy(api, edit, reason)
    assert objects(api) == before


def test_a_workload_stays_while_another_controller_has_its_successors_name(api, operator):
    add_nodes(api, "edge-1")
    run_proxy(api, traefik(nodes=SCALED))
    owner = api.get(CONFIG_MAP, WORKLOAD)
    api.create(workload("DaemonSet", "public-proxy", {"app": "theirs"}, owner=owner))
    source = run_proxy(api, traefik(), "OwnedByOther")
    assert api.find(DEPLOYMENT, WORKLOAD)
    assert api.find(SERVICE, WORKLOAD)

    api.delete(DAEMON_SET, WORKLOAD)
    proxy_ready(api, source, "Progressing")
    eventually(lambda: not api.find(DEPLOYMENT, WORKLOAD))


def test_a_workload_is_not_recreated_while_only_creation_is_refused(api, operator):
    daemon_set = run_on_edge(api)
    refusal = forbid_new_daemon_sets(api)
    source = api.apply(traefik(type="custom", template={"spec": CUSTOM}))
    assert "no new DaemonSets" in proxy_ready(api, source, "ApplyFailed")
    assert api.get(DAEMON_SET, WORKLOAD) == daemon_set
    assert api.items(INGRESS_CLASS)

    refusal.lift()
    proxy_ready(api, source, "Progressing")
    assert api.get(DAEMON_SET, WORKLOAD)["metadata"]["uid"] != daemon_set["metadata"]["uid"]


def test_a_daemon_set_keeps_its_nodes_while_the_deployment_is_refused(api, operator):
    run_on_edge(api)
    run_proxy(api, traefik(nodes=SCALED, template={"spec": WRONG}), "ApplyFailed")
    operator.settle()
    assert members(api, REF) == {"edge-1"}
    operator.restart()
    operator.settle()
    assert members(api, REF) == {"edge-1"}

    run_proxy(api, traefik(nodes=SCALED))
    wait_equal(lambda: members(api, REF), set())
