"""What the tests of the chart, the image and the monitoring share."""

import os
import shutil

from hack.cluster import chart, eventually, tool
from hack.cluster.api import ApiError
from hack.cluster.kinds import CRD, LOAD_BALANCER, NODE
from hack.cluster.objects import config_map, host_inventory, load_balancer, node_profile, set_labels

from helpers import add_nodes, apply_ready, label_key, members, wait_condition, wait_members

ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"


def values(*settings):
    """Helm's flags for settings such as "dryRun=true"."""
    return [f"--set={setting}" for setting in settings]


def rendered(kind, *settings):
    """The chart's only object of this kind."""
    [manifest] = [one for one in chart.render(*values(*settings)) if one["kind"] == kind]
    return manifest


def container_of(workload):
    [container] = workload["spec"]["template"]["spec"]["containers"]
    return container


def helm_program():
    """$HELM selects another release of Helm."""
    return os.environ.get("HELM") or tool("helm")


def helm(cluster, *args, namespace=chart.OPERATOR_NAMESPACE):
    """Runs Helm against the cluster, and returns the finished process."""
    return cluster.run(helm_program(), *args, f"--namespace={namespace}")


def helm_ok(cluster, *args, **options):
    result = helm(cluster, *args, **options)
    assert result.returncode == 0, result.stderr
    return result


def take_over(cluster):
    """The documented installation on a cluster that already has CRDs."""
    as_helm = ["--server-side", "--force-conflicts", "--field-manager=helm"]
    cluster.kubectl("apply", *as_helm, "-f", chart.CHART / "files/crds")
    helm_ok(cluster, "install", chart.RELEASE, chart.CHART, "--create-namespace", "--take-ownership")
    wait_served(cluster.api)


def chart_with_column(folder, name):
    """A copy of the chart, as of another version, in which a LoadBalancer's first column has this name."""
    copy = shutil.copytree(chart.CHART, folder / "chart")
    definition = copy / "files/crds/loadbalancers.yaml"
    definition.write_text(definition.read_text().replace("{name: Ready,", f"{{name: {name},"))
    return copy


def first_column(api):
    [version] = api.get(CRD, "loadbalancers.loadbalance.caicloud.io")["spec"]["versions"]
    return version["additionalPrinterColumns"][0]["name"]


def refusal(request):
    """The server's message if it refuses the request, else the empty string."""
    try:
        request()
    except ApiError as error:
        return error.message
    return ""


def wait_served(api):
    """Waits until LoadBalancers are served with their status subresource."""
    path = f"/apis/{LOAD_BALANCER.api_version}"

    def served():
        if refusal(lambda: api.request("GET", path)):
            return False
        return sum(one["name"].endswith("/status") for one in api.request("GET", path)["resources"]) == 4

    eventually(served, "the four kinds to be served")


def write_account(cluster, folder, account=chart.OPERATOR_ACCOUNT):
    """Fills a folder as the kubelet fills a pod's ACCOUNT_FOLDER."""
    folder.mkdir(parents=True)
    (folder / "token").write_text(cluster.api.token_for(account))
    (folder / "ca.crt").write_text(cluster.authority.cert.read_text())
    (folder / "namespace").write_text(account.partition("/")[0])
    return folder


def exercise(api):
    """Has a running operator serve each kind, repair a label and replace a node."""
    add_nodes(api, "edge-1", "edge-2", labels={"tier": "edge"})
    api.create(config_map("lb-system/hosts", {"hosts.csv": "hostname,example.com/rack\nedge-1,r1\n"}))
    source = {"configMap": {"name": "hosts", "key": "hosts.csv"}}
    apply_ready(api, host_inventory("racks", source=source, format="csv"))
    apply_ready(api, node_profile("edge", {"names": ["edge-1"]}, roles=["edge"]))
    pool = load_balancer("web/public", selector={"matchLabels": {"tier": "edge"}}, replicas=1)
    apply_ready(api, pool)
    [member] = members(api, "web/public")
    [spare] = {"edge-1", "edge-2"} - {member}
    api.delete(NODE, member)
    wait_members(api, "web/public", spare)
    set_labels(api, spare, {label_key("web/public"): None})
    wait_members(api, "web/public", spare)
    wait_condition(api, pool)
