"""Floating addresses as far as they go without a network: granting, the chart, and the agent's rights."""

import pytest

from hack.cluster import Api, ApiError, chart, eventually
from hack.cluster.kinds import CONFIG_MAP, GROUP, LEASE, LOAD_BALANCER, NODE, SECRET, SERVICE_ACCOUNT
from hack.cluster.objects import config_map, load_balancer, node

from admission_helpers import Refusal
from helpers import add_nodes, labels, status, wait_condition, wait_equal, wait_label

ENABLED = ("--set=agent.enabled=true", "--set=agent.allowedRanges={198.51.100.0/24}")
AGENT_LABEL = f"{GROUP}/agent"
VIP = "198.51.100.200"


def floating(ref, *vips, **settings):
    return load_balancer(ref, names=["a"], providers={"floating": {"vips": vips, **settings}})


def refusal(api, balancer, reason):
    return wait_condition(api, balancer, "ProvidersReady", "False", reason)["message"]


def test_with_the_agent_off_nothing_is_granted_or_labelled(api, operator):
    add_nodes(api, "a")
    balancer = api.apply(floating("web/public", VIP))
    assert "agent.enabled" in refusal(api, balancer, "AgentDisabled")
    wait_condition(api, balancer, "NodesReady")
    assert "accessIPs" not in status(api, balancer)
    assert AGENT_LABEL not in labels(api, "a")
    assert not [one for one in chart.render() if "agent" in one["metadata"]["name"]]
    assert chart.render("--set=agent=null") == chart.render()


def test_an_address_is_granted_once_and_passes_on_when_it_is_freed(api, start_operator):
    api.create(node("a", ip="198.51.100.11"))
    chart.install_access(api, *ENABLED)
    start_operator(*chart.operator_flags(*ENABLED))
    assert "agent.allowedRanges" in refusal(
        api, api.apply(floating("web/z", "192.0.2.1")), "AddressNotAllowed"
    )
    assert "node a" in refusal(api, api.apply(floating("web/z", "198.51.100.11")), "AddressInUse")
    assert AGENT_LABEL not in labels(api, "a")

    assert "no agent has reported from a" in refusal(api, api.apply(floating("web/z", VIP)), "NoHolder")
    wait_label(api, "a", AGENT_LABEL, "true")
    newer = api.apply(floating("web/newer", VIP))
    assert "LoadBalancer web/z" in refusal(api, newer, "AddressInUse")
    api.delete(LOAD_BALANCER, "web/z")
    wait_equal(lambda: status(api, newer)["accessIPs"], [VIP])
    api.delete(LOAD_BALANCER, "web/newer")
    wait_label(api, "a", AGENT_LABEL, None)


def test_orders_that_the_server_refuses_show_in_the_condition_until_it_takes_them(api, start_operator):
    def attempt():
        api.request("POST", CONFIG_MAP.path("web/") + "?dryRun=All", config_map("web/a", {}))

    api.create(node("a", ip="198.51.100.11"))
    chart.install_access(api, *ENABLED)
    start_operator(*chart.operator_flags(*ENABLED))
    policy = Refusal(api, "CREATE", CONFIG_MAP, attempt, message="no new ConfigMaps")
    balancer = api.apply(floating("web/public", VIP))
    assert "no new ConfigMaps" in refusal(api, balancer, "OrdersRefused")
    policy.lift()
    refusal(api, balancer, "NoHolder")


@pytest.mark.parametrize(
    ("vips", "settings"),
    [([], {}), ([f"{VIP}/24"], {}), ([VIP], {"heartbeat": "19ms"}), ([VIP], {"heartbeat": "11s"})],
)
def test_the_schema_refuses(api, vips, settings):
    with pytest.raises(ApiError, match=r"spec\.providers\.floating"):
        api.apply(floating("web/public", *vips, **settings))


def test_the_agent_needs_ranges(cli):
    with pytest.raises(RuntimeError, match=r"set agent\.allowedRanges"):
        chart.render("--set=agent.enabled=true")
    assert "--agent-allowed-ranges" in cli("agent", "--node=a").stderr
    assert "must be a range" in cli("agent", "--node=a", f"--agent-allowed-ranges={VIP}").stderr


def test_an_agent_may_write_only_its_own_report(api, cluster):
    add_nodes(api, "a")
    chart.install_access(api, *ENABLED)
    spec = {
        "nodeName": "a",
        "serviceAccountName": "lb-operator-agent",
        "containers": [{"name": "a", "image": "a"}],
    }
    metadata = {"namespace": "lb-system", "name": "agent"}
    api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    bound = {"spec": {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": "agent"}}}
    token = api.request("POST", f"{SERVICE_ACCOUNT.path('lb-system/lb-operator-agent')}/token", bound)
    agent = Api(cluster.port, cluster.authority.cert, token["status"]["token"])

    def lease(name):
        metadata = {"namespace": "lb-system", "name": name, "labels": {"a": "b"}}
        return {"apiVersion": LEASE.api_version, "kind": "Lease", "metadata": metadata}

    def refused(write, why=""):
        try:
            write()
        except ApiError as error:
            return error.code == 403 and why in error.message
        return False

    # The server takes a moment to load a policy.
    eventually(lambda: refused(lambda: agent.apply(lease("other")), "only its own"))
    for name in ("lb-operator", "lb-operator-agent.b"):
        api.apply(lease(name))
        assert refused(
            lambda name=name: agent.patch(LEASE, f"lb-system/{name}", {"spec": {"holderIdentity": "a"}})
        )
        assert refused(lambda name=name: agent.delete(LEASE, f"lb-system/{name}"))
    api.apply(floating("web/public", VIP))
    assert refused(lambda: agent.patch(LOAD_BALANCER, "web/public", {}, "status"))
    assert refused(lambda: agent.patch(NODE, "a", {}))
    assert refused(lambda: agent.apply(config_map("lb-system/orders", {})))
    assert refused(lambda: agent.items(SECRET, "lb-system"))
    assert refused(lambda: agent.items(CONFIG_MAP, "web"))
    agent.apply(lease("lb-operator-agent.a"))
    assert agent.delete(LEASE, "lb-system/lb-operator-agent.a")
    agent.close()
