"""`plan` learns the operator's settings from the cluster, and does not guess them."""

import pytest
from played_nodes import play_until

from hack.cluster import chart
from hack.cluster.api import kind_of, ref_of
from hack.cluster.objects import load_balancer

from helpers import add_nodes, status, wait_condition, wait_equal, write_manifests
from plan_helpers import NO_CHANGE, publish_settings, run_plan

VALUES = ("--set=agent.enabled=true", "--set=agent.allowedRanges={198.51.100.192/26}")
VIP = "198.51.100.200"


def with_vip(vip, ref="web/public"):
    return load_balancer(ref, names=["a"], providers={"floating": {"vips": [vip]}})


@pytest.fixture
def granted(api, start_operator):
    add_nodes(api, "a")
    chart.install_access(api, *VALUES)
    operator = start_operator(*chart.operator_flags(*VALUES))
    balancer = api.apply(with_vip(VIP))
    wait_condition(api, balancer, "NodesReady")
    play_until(api, lambda: status(api, balancer)["providersStatuses"]["floating"]["holders"], "a holder")
    wait_equal(lambda: status(api, balancer)["accessIPs"], [VIP])
    operator.settle()


@pytest.mark.parametrize("kind", ["Deployment", "Pod"])
def test_a_mistyped_address_fails_the_gate_with_no_flags(api, cli, granted, tmp_path, kind):
    publish_settings(api, kind, *VALUES)
    assert run_plan(cli) == (0, NO_CHANGE)

    code, output = run_plan(cli, "-f", write_manifests(tmp_path / "slip.yaml", with_vip("198.51.100.20")))
    assert (code, [one["reason"] for one in output["frozen"]]) == (1, ["AddressNotAllowed"])
    assert (output["nodes"], output.get("addresses")) == ([], None)

    _, output = run_plan(cli, "-f", write_manifests(tmp_path / "move.yaml", with_vip("198.51.100.201")))
    assert output["addresses"] == [{"loadBalancer": "web/public", "add": ["198.51.100.201"], "remove": [VIP]}]


def test_an_address_can_pass_from_one_load_balancer_to_another(api, cli, granted, tmp_path):
    publish_settings(api, "Deployment", *VALUES)
    both = write_manifests(tmp_path / "both.yaml", with_vip("198.51.100.201"), with_vip(VIP, "web/second"))
    _, output = run_plan(cli, "-f", both)
    assert (output["frozen"], output["addresses"][1]["add"]) == ([], [VIP])


def test_with_no_settings_only_a_change_that_depends_on_them_is_an_error(api, cli, granted, tmp_path):
    assert run_plan(cli, "-f", write_manifests(tmp_path / "same.yaml", with_vip(VIP))) == (0, NO_CHANGE)
    slip = write_manifests(tmp_path / "slip.yaml", with_vip("198.51.100.20"))
    result = cli("plan", "-f", slip)
    assert (result.returncode, "--agent-allowed-ranges" in result.stderr) == (2, True)
    code, output = run_plan(cli, "-f", slip, "--agent-enabled", "--agent-allowed-ranges=198.51.100.0/24")
    assert (code, output["frozen"], output["addresses"][0]["add"]) == (1, [], ["198.51.100.20"])


def test_the_allowed_namespaces_are_learnt_too(api, cli, tmp_path):
    add_nodes(api, "a")
    deployment = publish_settings(api, "Deployment", "--set=allowedNamespaces={shop}")
    files = ("-f", write_manifests(tmp_path / "new.yaml", load_balancer("web/public", names=["a"])))
    assert [one["reason"] for one in run_plan(cli, *files)[1]["frozen"]] == ["NamespaceNotAllowed"]
    api.delete(kind_of(deployment), ref_of(deployment))
    assert run_plan(cli, *files)[1]["frozen"] == []
