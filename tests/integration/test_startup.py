"""Starting and stopping: flags, addresses, and a cluster that is not as it should be."""

import os
import signal
import socket
from pathlib import Path

import pytest
import yaml

from hack.cluster import chart, eventually, free_port, run_cli
from hack.cluster.api import ref_of
from hack.cluster.objects import load_balancer
from hack.cluster.operator import http_get

from helpers import add_nodes, apply_ready, label_key, members, wait_members

NO_SERVERS = ["--metrics-bind-address=0", "--health-probe-bind-address=0"]


def assert_refused(result, cause):
    assert result.returncode > 0
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert cause in result.stderr


def assert_alive_unready_and_quiet(operator):
    """After several rounds of retries."""
    eventually(lambda: operator.metrics().value("rest_client_requests_total") >= 25, "retries")
    assert operator.probe("/healthz") == 200
    assert operator.probe("/readyz") >= 500
    assert len(operator.log().splitlines()) < 20


@pytest.mark.parametrize(
    "flag",
    [
        "--no-such-flag",
        "--workers=0",
        "--workers=many",
        "--kube-api-qps=-1",
        "--log-level=loud",
        "--log-format=xml",
        "--metrics-bind-address=127.0.0.1:99999",
        "--health-probe-bind-address=127.0.0.1:http:x",
        "--namespace=Not/A/Name",
        "--allowed-namespaces=web,Not_A_Name",
        "--additional-tolerations=key:Sometimes",
        "--pod-cleanup=all",
        "--pod-cleanup-interval=soon",
        "--pod-cleanup-orphans=a in (",
    ],
)
def test_a_bad_flag_exits_with_one_line_that_names_it(cli, flag):
    name = flag.partition("=")[0]
    addresses = [one for one in NO_SERVERS if not one.startswith(name)]

    assert_refused(cli(*addresses, flag), name)


def test_an_unknown_subcommand_is_refused_and_does_not_run_the_operator(cli):
    assert_refused(cli(*NO_SERVERS, "explian"), "explian")


@pytest.mark.parametrize("text", [None, "clusters: [unclosed", "just text"])
def test_a_bad_kubeconfig_exits_with_one_line_that_names_it(tmp_path, text):
    path = tmp_path / "kubeconfig"
    if text:
        path.write_text(text)

    assert_refused(run_cli(*NO_SERVERS, f"--kubeconfig={path}"), str(path))


@pytest.mark.parametrize(
    ("flag", "good", "bad"),
    [
        ("--allowed-namespaces", "web,other", "web,Not_A_Name"),
        ("--additional-tolerations", "a=b:NoSchedule,c", "a:Sometimes"),
        ("--pod-cleanup-orphans", "app in (a,b)", "app in"),
        ("--namespace", "web", "Not_A_Name"),
    ],
)
def test_a_value_may_follow_its_flag_as_a_word_of_its_own(flag, good, bad):
    assert run_cli(flag, good, flag, good, "crds").returncode == 0
    assert run_cli("crds", flag, good).returncode == 0
    assert_refused(run_cli(flag, bad, "crds"), flag)


def test_no_configuration_at_all_names_the_remedy():
    assert_refused(run_cli(*NO_SERVERS), "--kubeconfig")


def test_help_lists_every_subcommand():
    result = run_cli("--help")

    assert result.returncode == 0
    assert {"run", "crds", "plan", "explain", "mark-node", "pods", "cleanup"} <= set(result.stdout.split())


def test_version_is_that_of_the_build_info_metric(operator):
    (info,) = operator.metrics().series("lb_operator_build_info")

    assert info.labels["version"] in run_cli("--version").stdout.split()


def test_crds_prints_the_charts_definitions_and_needs_no_cluster():
    result = run_cli("crds")

    assert result.returncode == 0
    printed = {ref_of(one): one["spec"] for one in yaml.safe_load_all(result.stdout) if one}
    assert printed == {ref_of(one): one["spec"] for one in chart.crds()}
    assert len(printed) == 4


@pytest.mark.parametrize("flag", ["--metrics-bind-address", "--health-probe-bind-address"])
def test_a_port_in_use_is_named(start_operator, flag):
    with socket.create_server(("127.0.0.1", free_port())) as taken:
        address = "{}:{}".format(*taken.getsockname())
        operator = start_operator(f"{flag}={address}", wait=False)

        assert operator.wait_exit() > 0
        assert address in operator.log().splitlines()[-1]


def test_an_address_with_no_host_listens_on_every_interface(start_operator):
    port = free_port()

    start_operator("run", f"--metrics-bind-address=:{port}")

    assert [http_get(port, "/metrics", host)[0] for host in ("127.0.0.1", "127.0.0.2")] == [200, 200]


def test_an_address_with_a_host_listens_only_there(operator):
    for port, path in ((operator.metrics_port, "/metrics"), (operator.health_port, "/healthz")):
        assert [http_get(port, path, host)[0] for host in ("127.0.0.1", "127.0.0.2")] == [200, 0]


def test_address_zero_turns_a_server_off(api, start_operator):
    add_nodes(api, "n1")

    operator = start_operator(*NO_SERVERS, wait=False)

    apply_ready(api, load_balancer("web/public", names=["n1"]))
    assert listening_sockets(operator.process.pid) == set()


def listening_sockets(pid):
    process = Path(f"/proc/{pid}")
    rows = [line.split() for table in process.glob("net/tcp*") for line in table.read_text().splitlines()]
    listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
    return listening & {os.path.realpath(one).rpartition("/")[2] for one in (process / "fd").iterdir()}


def test_master_replaces_the_kubeconfigs_server(cluster, start_operator):
    elsewhere = cluster.write_kubeconfig(cluster.admin_token, f"https://127.0.0.1:{free_port()}")

    operator = start_operator(f"--master={cluster.url}", kubeconfig=elsewhere)

    assert operator.probe("/readyz") == 200


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_and_the_marks_stay(api, operator, number):
    add_nodes(api, "n1")
    apply_ready(api, load_balancer("web/public", names=["n1"]))

    operator.send_signal(number)

    assert operator.wait_exit() == 0
    assert members(api, "web/public") == {"n1"}


def test_sigterm_during_a_fan_out_stops_cleanly_and_the_next_start_finishes(api, operator):
    names = [f"n{number}" for number in range(100)]
    add_nodes(api, *names)
    api.apply(load_balancer("web/public", names=names))
    eventually(lambda: "+label" in operator.log())

    operator.restart()

    wait_members(api, "web/public", *names)


def test_an_unreachable_server_is_retried_and_named(cluster, start_operator):
    address = f"127.0.0.1:{free_port()}"

    operator = start_operator(kubeconfig=cluster.write_kubeconfig("token", f"https://{address}"), wait=False)

    assert_alive_unready_and_quiet(operator)
    assert address in operator.log()
    assert "refused" in operator.log()


def test_a_missing_crd_is_retried_with_the_remedy_and_no_node_is_written(private_cluster, start_operator):
    api = private_cluster.api
    chart.install_access(api)
    add_nodes(api, "n1", labels={label_key("web/gone"): "true"})

    operator = start_operator(cluster=private_cluster, wait=False)

    assert_alive_unready_and_quiet(operator)
    assert "loadbalancers" in operator.log()
    assert "lb-operator crds" in operator.log()
    assert private_cluster.audit.writes(0) == []

    private_cluster.kubectl("apply", "--server-side", "-f", "-", stdin=run_cli("crds").stdout)
    operator.wait_ready(60)
    wait_members(api, "web/gone")


def test_a_403_is_retried_naming_the_verb_and_the_resource(cluster, api, start_operator):
    powerless = cluster.write_kubeconfig(api.token_for("web/default"))

    operator = start_operator(kubeconfig=powerless, wait=False)

    assert_alive_unready_and_quiet(operator)
    eventually(lambda: 'grant the verb "list" on "nodes"' in operator.log())
    caches = len(operator.metrics().series("lb_operator_informer_objects"))
    eventually(lambda: operator.log().count('grant the verb "list"') >= caches, "a line for every cache")
