"""Helm itself: lint, install, upgrade and uninstall, and the commands that the chart renders."""

import contextlib
import subprocess

import pytest
import yaml

from hack.cluster import Process, chart, clean_environment, eventually, free_port, operator_binary, run_cli
from hack.cluster.api import kind_of, ref_of
from hack.cluster.kinds import CLUSTER_ROLE_BINDING, DEPLOYMENT, LEASE, LOAD_BALANCER, NAMESPACE, POD, Kind
from hack.cluster.objects import DEDICATED, LEDGER, load_balancer, node, now
from hack.cluster.operator import check_sanitizers, http_get

from chart_helpers import (
    ACCOUNT_FOLDER,
    chart_with_column,
    container_of,
    first_column,
    helm,
    helm_ok,
    helm_program,
    refusal,
    rendered,
    take_over,
    values,
    wait_served,
    write_account,
)
from helpers import add_nodes, apply_ready, dedicated, label_key, labels, ledger, taints

JOB = Kind("batch/v1", "jobs")
OPTIONAL = [
    "metrics.dashboard.enabled=true",
    "networkPolicy.enabled=true",
    "traefik.serviceAccount.create=true",
]
MONITORS = ["metrics.serviceMonitor.enabled=true", "metrics.prometheusRule.enabled=true"]
EVERY_FLAG = [
    "allowedNamespaces={web,default}",
    "additionalTolerations={example.com/edge=true:NoSchedule,example.com/any}",
    "podCleanup.mode=cluster",
    "podCleanup.orphans=app in (old)",
    "log.format=json",
    "log.level=debug",
    "extraArgs={--kube-api-qps=100}",
]


@pytest.mark.parametrize("settings", [[], [*OPTIONAL, *MONITORS, *EVERY_FLAG, "cleanupOnUninstall=true"]])
def test_the_chart_passes_lint(cluster, settings):
    helm_ok(cluster, "lint", "--strict", chart.CHART, *values(*settings))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (["replicas=3"], "replicas"),
        (["podCleanup.mode=all"], "mode"),
        (["additionalTolerations={a:Never}"], "additionalTolerations"),
        (["leaderElection.enabled=false"], "replicaCount=1"),
        (["metrics.serviceMonitor.enabled=true", "metrics.service.enabled=false"], "metrics.service.enabled"),
    ],
)
def test_bad_values_are_refused_by_name(cluster, settings, named):
    result = helm(cluster, "template", chart.CHART, *values(*settings))
    assert result.returncode != 0
    assert named in result.stderr


def test_crds_can_be_left_out():
    assert "CustomResourceDefinition" not in {one["kind"] for one in chart.render("--set=crds.install=false")}


def test_the_command_line_prints_the_charts_crds():
    printed = {ref_of(one): one["spec"] for one in yaml.safe_load_all(run_cli("crds").stdout) if one}
    assert printed == {ref_of(one): one["spec"] for one in chart.crds()}


@pytest.mark.parametrize("kind", ["Deployment", "Job"])
def test_pods_pass_the_restricted_level_and_tolerate_dedicated_nodes(api, kind):
    api.ensure_namespace("restricted")
    api.patch(
        NAMESPACE,
        "restricted",
        {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}},
    )
    spec = rendered(kind, "cleanupOnUninstall=true", "tolerations[0].key=other")["spec"]["template"]["spec"]

    def try_pod(**changes):
        pod = {"metadata": {"name": "trial"}, "spec": {**spec, "serviceAccountName": "default", **changes}}
        return refusal(lambda: api.request("POST", f"{POD.path('restricted/')}?dryRun=All", pod))

    eventually(lambda: "violates PodSecurity" in try_pod(securityContext={}))
    assert try_pod() == ""
    assert {"key": DEDICATED, "operator": "Exists"} in spec["tolerations"]


def test_an_archive_installs_upgrades_and_uninstalls_keeping_the_users_objects(private_cluster, tmp_path):
    cluster, api = private_cluster, private_cluster.api
    older = chart_with_column(tmp_path, "Older")
    helm_ok(cluster, "package", chart.CHART, f"--destination={tmp_path}")
    [archive] = tmp_path.glob("*.tgz")

    notes = helm_ok(cluster, "install", chart.RELEASE, older, "--create-namespace").stdout
    wait_served(api)
    cluster.kubectl("apply", "-f-", stdin=notes.partition("<<END\n")[2].partition("\nEND")[0])
    helm_ok(
        cluster, "upgrade", chart.RELEASE, archive, *values(*OPTIONAL, "image.repository=example/operator")
    )
    assert first_column(api) == "Ready"
    assert container_of(api.get(DEPLOYMENT, "lb-system/lb-operator"))["image"].startswith("example/operator:")

    helm_ok(cluster, "uninstall", chart.RELEASE)
    left = [one for one in chart.render(*values(*OPTIONAL)) if api.find(kind_of(one), ref_of(one))]
    assert {ref_of(one) for one in left} == {
        *map(ref_of, chart.crds()),
        "lb-system/traefik",
        "lb-operator-traefik",
    }
    assert api.find(LOAD_BALANCER, "default/public")
    helm_ok(cluster, "install", chart.RELEASE, archive, *values(*OPTIONAL))


def test_a_release_takes_over_the_crds_of_the_command_line(private_cluster, tmp_path):
    private_cluster.kubectl("apply", "-f-", stdin=run_cli("crds").stdout)
    take_over(private_cluster)
    helm_ok(private_cluster, "upgrade", chart.RELEASE, chart_with_column(tmp_path, "Newer"))
    assert first_column(private_cluster.api) == "Newer"


def test_the_cleanup_hook_clears_the_nodes_with_its_own_account(cluster, api, tmp_path):
    cluster.start_controller_manager("job")
    claims = '{"version":1,"sources":{"NodeProfile/edge":{"labels":["tier"],"taints":[]}}}'
    marks = {label_key("web/public"): "true", "tier": "edge", "foreign": "kept"}
    api.create(node("edge-1", marks, taints=[dedicated("web/public")], annotations={LEDGER: claims}))
    with uninstall_at_its_hook(cluster, tmp_path) as (uninstall, _):
        [pod] = eventually(lambda: api.items(POD, "lb-system"), "the Job's pod")
        account = f"lb-system/{pod['spec']['serviceAccountName']}"
        command, env = in_pod(cluster, tmp_path, pod["spec"]["containers"][0]["args"], account)
        result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
        assert result.returncode == 0, result.stderr
        api.patch(POD, ref_of(pod), {"status": {"phase": "Succeeded"}}, "status")
        assert uninstall.wait() == 0, uninstall.log()
    assert labels(api, "edge-1") == {"kubernetes.io/hostname": "edge-1", "foreign": "kept"}
    assert (taints(api, "edge-1"), ledger(api, "edge-1")) == ([], None)
    assert "leaving" not in cluster.kubectl("get", "clusterroles,clusterrolebindings,sa", "-A", "-o=name")


def test_a_failed_cleanup_ends_the_uninstall_and_leaves_its_job_to_read(cluster, api, tmp_path):
    with uninstall_at_its_hook(cluster, tmp_path) as (uninstall, job):
        failed = [{"type": type_, "status": "True"} for type_ in ("FailureTarget", "Failed")]
        api.patch(JOB, ref_of(job), {"status": {"startTime": now(), "conditions": failed}}, "status")
        assert uninstall.wait() != 0
    assert api.find(JOB, ref_of(job))
    assert api.find(CLUSTER_ROLE_BINDING, "leaving-cleanup") is None
    assert "leaving" not in helm_ok(cluster, "list").stdout


@pytest.mark.parametrize("settings", [[], EVERY_FLAG], ids=["defaults", "every flag"])
def test_the_deployments_command_runs_in_a_cluster(cluster, api, tmp_path, settings):
    deployment = rendered(
        "Deployment", f"health.port={free_port()}", f"metrics.port={free_port()}", *settings
    )
    container = container_of(deployment)
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    probes = [container[name]["httpGet"] for name in ("livenessProbe", "readinessProbe")]
    account = f"lb-system/{deployment['spec']['template']['spec']['serviceAccountName']}"
    command, env = in_pod(cluster, tmp_path, container["args"], account)
    operator = Process(command, tmp_path / "operator.log", env)
    try:
        operator.wait_until(
            lambda: all(http_get(ports[p["port"]], p["path"])[0] == 200 for p in probes), "probes"
        )
        add_nodes(api, "edge-1")
        apply_ready(api, load_balancer("web/public", names=["edge-1"], taintEffect="NoSchedule"))
        assert taints(api, "edge-1") == [dedicated("web/public")]
        assert api.get(LEASE, "lb-system/lb-operator")["spec"]["holderIdentity"]
        assert 'code="403"' not in (metrics := http_get(ports["metrics"], "/metrics")[1])
        assert "rest_client_requests_total" in metrics
    finally:
        status = operator.stop()
        print(operator.log())
    check_sanitizers(operator.log())
    assert status == 0


def in_pod(cluster, folder, args, account):
    """The command and environment that run lb-operator with a pod's view of /var/run, and no kubeconfig."""
    run = folder / "run"
    write_account(cluster, run / ACCOUNT_FOLDER.removeprefix("/var/run/"), account)
    mount = ["sh", "-c", 'mount --no-mtab --bind "$0" /var/run && exec "$@"', run]
    env = clean_environment(
        {"KUBERNETES_SERVICE_HOST": cluster.host, "KUBERNETES_SERVICE_PORT": str(cluster.port)}
    )
    return ["unshare", "--map-root-user", "--mount", *mount, operator_binary(), *args], env


@contextlib.contextmanager
def uninstall_at_its_hook(cluster, folder):
    """Installs the release "leaving", and yields the running `helm uninstall` with the Job it waits for."""
    settings = values("fullnameOverride=leaving", "crds.install=false", "cleanupOnUninstall=true")
    helm_ok(cluster, "install", "leaving", chart.CHART, *settings)
    command = [helm_program(), "uninstall", "leaving", "--namespace=lb-system"]
    uninstall = Process(command, folder / "helm.log", {"KUBECONFIG": str(cluster.kubeconfig)})
    try:
        uninstall.wait_until(lambda: cluster.api.find(JOB, "lb-system/leaving-cleanup"), "the hook's Job")
        yield uninstall, cluster.api.get(JOB, "lb-system/leaving-cleanup")
    finally:
        uninstall.kill()
