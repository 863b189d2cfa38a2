"""Who may do what: the chart's roles, and its admission policy."""

import pytest

from hack.cluster import chart, eventually
from hack.cluster.kinds import CLUSTER_ROLE, NODE
from hack.cluster.objects import LEDGER, load_balancer, node, set_labels, set_ready

from chart_helpers import container_of, refusal, rendered, values
from helpers import add_nodes, label_key, labels

RESERVED = label_key("web/public")
EVERYTHING_ON = values(
    "cleanupOnUninstall=true", "traefik.serviceAccount.create=true", "podCleanup.mode=cluster"
)


def may(api, account, action):
    """`action` is "VERB [GROUP/]RESOURCE [NAMESPACE]"."""
    verb, resource, namespace = [*action.split(), ""][:3]
    group, _, resource = resource.rpartition("/")
    review = {
        "user": f"system:serviceaccount:{account.replace('/', ':')}",
        "resourceAttributes": {"verb": verb, "group": group, "resource": resource, "namespace": namespace},
    }
    return api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": review})[
        "status"
    ]["allowed"]


@pytest.mark.parametrize(
    ("settings", "allowed", "denied"),
    [
        (
            [],
            ["patch nodes", "get secrets lb-system", "create apps/daemonsets other", "delete pods other"],
            [
                "update nodes",
                "delete nodes",
                "get secrets web",
                "list secrets lb-system",
                "create coordination.k8s.io/leases web",
                "create rbac.authorization.k8s.io/rolebindings web",
                "patch loadbalance.caicloud.io/loadbalancers web",
                "list discovery.k8s.io/endpointslices",
            ],
        ),
        (
            ["allowedNamespaces={web}", "agent.enabled=true", "agent.allowedRanges={192.0.2.0/28}"],
            ["list discovery.k8s.io/endpointslices", "patch configmaps lb-system"],
            [
                "patch services other",
                "patch configmaps other",
                "patch secrets lb-system",
                "list secrets lb-system",
            ],
        ),
        (
            ["allowedNamespaces={web}"],
            ["create apps/daemonsets web", "delete pods web"],
            ["create apps/daemonsets other", "patch configmaps other", "delete pods other"],
        ),
        (
            ["allowedNamespaces={web}", "podCleanup.mode=cluster"],
            ["delete pods other"],
            ["delete services other"],
        ),
        (["podCleanup.mode=off"], ["list pods"], ["delete pods web"]),
        (["dryRun=true"], ["watch nodes"], ["patch nodes", "create apps/daemonsets web", "delete pods web"]),
        (
            ["leaderElection.enabled=false", "replicaCount=1"],
            ["patch nodes"],
            ["create coordination.k8s.io/leases lb-system"],
        ),
    ],
    ids=["defaults", "agent", "namespaces", "cluster cleanup", "no cleanup", "dry run", "no election"],
)
def test_permissions_follow_the_values(api, settings, allowed, denied):
    flags = values("fullnameOverride=second", "admissionPolicy.enabled=false", *settings)
    chart.install_access(api, *flags)
    for action in [*allowed, "get secrets lb-system", "get nodes"]:
        eventually(lambda action=action: may(api, "lb-system/second", action), action)
    assert [action for action in denied if may(api, "lb-system/second", action)] == []


def test_no_role_has_a_wildcard_or_joins_a_built_in_role():
    roles = [one for one in chart.access(*EVERYTHING_ON) if "rules" in one]
    assert len(roles) == 5
    for role in roles:
        assert "*" not in str(role["rules"])
        assert "aggregate-to" not in str(role["metadata"])


def test_the_traefik_account_is_opt_in_and_made_in_each_namespace(api):
    assert [one["metadata"]["name"] for one in chart.access() if one["kind"] == "ServiceAccount"] == [
        "lb-operator"
    ]
    chart.install_access(
        api, *values("traefik.serviceAccount.create=true", "traefik.serviceAccount.namespaces={web,default}")
    )
    for account in ("web/traefik", "default/traefik"):
        assert api.token_for(account)
        eventually(lambda account=account: may(api, account, "watch networking.k8s.io/ingresses"))
    assert not may(api, "lb-system/traefik", "watch networking.k8s.io/ingresses")


@pytest.fixture
def kubelet(cluster, api):
    """A client that the server takes for the kubelet of edge-1, with no limit but the policy."""
    rules = [{"apiGroups": [""], "resources": ["nodes", "nodes/status"], "verbs": ["create", "patch", "get"]}]
    header = {"apiVersion": CLUSTER_ROLE.api_version, "metadata": {"name": "kubelets"}}
    api.create({**header, "kind": "ClusterRole", "rules": rules})
    role = {"kind": "ClusterRole", "name": "kubelets"}
    subjects = [{"kind": "Group", "name": "system:nodes"}]
    api.create({**header, "kind": "ClusterRoleBinding", "roleRef": role, "subjects": subjects})
    client = cluster.api_as(cluster.admin_token)
    client.headers |= {"Impersonate-User": "system:node:edge-1", "Impersonate-Group": "system:nodes"}
    trial = node("edge-1", {RESERVED: "true"})
    eventually(
        lambda: (
            "a node may not" in refusal(lambda: client.request("POST", f"{NODE.path()}?dryRun=All", trial))
        ),
        "the policy to take effect",
    )
    yield client
    client.close()


def test_a_kubelet_registers_and_keeps_up_its_marked_node(api, kubelet):
    kubelet.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "bare"}})
    kubelet.create(node("edge-1"))
    api.patch(NODE, "edge-1", {"metadata": {"labels": {RESERVED: "true"}, "annotations": {LEDGER: "{}"}}})
    set_ready(kubelet, "edge-1", False)
    set_labels(kubelet, "edge-1", {"example.com/disk": "ssd", "kubernetes.io/hostname": None})
    kubelet.patch(NODE, "edge-1", {"metadata": {"annotations": {"example.com/driver": "1"}}}, "status")
    assert labels(api, "edge-1") == {RESERVED: "true", "example.com/disk": "ssd"}


@pytest.mark.parametrize("marks", [{"labels": {RESERVED: "true"}}, {"annotations": {LEDGER: ""}}], ids=str)
def test_a_node_cannot_register_with_marks_of_its_own(kubelet, marks):
    assert "a node may not" in refusal(lambda: kubelet.create(node("edge-1", **marks)))


@pytest.mark.parametrize("subresource", ["", "status"])
def test_a_node_cannot_change_the_ledger_or_reserved_labels(api, kubelet, subresource):
    api.create(node("edge-1", {RESERVED: "true"}, annotations={LEDGER: "{}"}))
    for change in (
        {"labels": {label_key("web/other"): "true"}},
        {"labels": {RESERVED: "false"}},
        {"labels": {RESERVED: None}},
        {"labels": None},
        {"annotations": {LEDGER: "[]"}},
        {"annotations": None},
    ):
        message = refusal(
            lambda change=change: kubelet.patch(NODE, "edge-1", {"metadata": change}, subresource)
        )
        assert "a node may not" in message, change


@pytest.mark.parametrize("setting", ["allowedNamespaces={web}", "dryRun=true"])
def test_narrowed_roles_suffice_for_the_flags_that_go_with_them(cluster, api, start_operator, setting):
    settings = ["fullnameOverride=second", "admissionPolicy.enabled=false", setting]
    chart.install_access(api, *values(*settings))
    for action in ("get nodes", "get secrets lb-system"):
        eventually(lambda action=action: may(api, "lb-system/second", action), action)
    add_nodes(api, "edge-1", "edge-2")
    for ref, name in (("web/public", "edge-1"), ("default/outside", "edge-2")):
        api.create(load_balancer(ref, names=[name], proxy={"type": "traefik"}))

    args = [arg for arg in container_of(rendered("Deployment", *settings))["args"] if "-address=" not in arg]
    operator = start_operator(*args, kubeconfig=cluster.write_kubeconfig(api.token_for("lb-system/second")))
    eventually(lambda: "web/public-proxy" in operator.log() and "node edge-1" in operator.log())
    operator.settle()
    assert operator.metrics().series("rest_client_requests_total", code="403") == []
