"""`lb-operator plan` beyond labels and taints: objects, addresses, deletions, and the order of files."""

import json

import pytest

from hack.cluster import eventually, run_cli
from hack.cluster.kinds import DAEMON_SET, GROUP, LOAD_BALANCER
from hack.cluster.objects import load_balancer, node_ip, node_profile

from helpers import (
    add_nodes,
    apply_ready,
    label_key,
    members,
    status,
    wait_equal,
    wait_members,
    write_manifests,
)
from inventory_helpers import TOKEN_REF, WebServer, from_config_map, from_url, hosts_manifest, token_manifest
from plan_helpers import NO_CHANGE, object_changes, run_plan
from pool_helpers import add_candidates, pool
from proxy_helpers import REF, WORKLOAD, run_on_edge, traefik, workload

DAEMONS = "DaemonSet public-proxy"


@pytest.fixture
def plan(cluster, cli, tmp_path):
    def run(*manifests, flags=()):
        files = ["-f", write_manifests(tmp_path / "new.yaml", *manifests)] if manifests else []
        return run_plan(cli, *files, *flags)

    return run


def test_it_shows_a_proxys_objects_and_whether_its_pods_restart(cluster, api, cli, operator, plan, tmp_path):
    created = object_changes(plan(traefik())[1])
    assert set(created.values()) == {"create"}
    assert {DAEMONS, "ConfigMap public-proxy", "IngressClass web.public"} <= created.keys()
    run_on_edge(api)
    eventually(lambda: plan(traefik()) == (0, NO_CHANGE))
    operator.stop()
    mark = cluster.audit.mark()

    for edit in [traefik(image="traefik:v3.99"), traefik(httpPort=8000)]:
        code, output = plan(edit)
        assert (code, output["nodes"], object_changes(output)[DAEMONS]) == (1, [], "restart")
    without = load_balancer(REF, names=["edge-1"])
    assert object_changes(plan(without)[1]) == dict.fromkeys(created, "delete")
    as_deployment = object_changes(plan(traefik(nodes={"replicas": 2}))[1])
    assert (as_deployment[DAEMONS], as_deployment["Deployment public-proxy"]) == ("delete", "create")
    table = cli("plan", "-f", write_manifests(tmp_path / "a.yaml", traefik(httpPort=8000))).stdout
    assert "update, restarts pods" in table
    assert "No node would change" not in table
    assert cluster.audit.writes(mark) == []

    api.patch(DAEMON_SET, WORKLOAD, {"metadata": {"labels": {f"{GROUP}/proxy": "other"}}})
    assert object_changes(plan()[1]) == {DAEMONS: "update"}
    api.patch(DAEMON_SET, WORKLOAD, {"spec": {"template": {"spec": {"hostNetwork": False}}}})
    assert object_changes(plan()[1]) == {DAEMONS: "restart"}

    api.patch(LOAD_BALANCER, REF, {"metadata": {"annotations": {f"{GROUP}/static": "true"}}})
    assert DAEMONS not in object_changes(plan(traefik(image="traefik:v3.99"))[1])


def test_it_says_that_a_proxys_object_is_another_controllers(api, plan):
    owner = api.create(workload("Deployment", "other", {"app": "other"}))
    api.create(workload("DaemonSet", "public-proxy", {"app": "other"}, owner))

    _, output = plan(traefik())

    assert DAEMONS not in object_changes(output)
    assert [one["reason"] for one in output["frozen"]] == ["OwnedByOther"]


def test_it_shows_addresses_and_annotations_that_come_and_go(api, cli, operator, plan):
    add_nodes(api, "a", "b")
    source = apply_ready(api, load_balancer(REF, names=["a"], annotations={"example.com/keep": "yes"}))
    assert status(api, source)["accessIPs"] == [node_ip("a")]
    assert json.loads(cli("explain", "a", "-o", "json").stdout)["annotations"] == [
        {"key": "example.com/keep", "value": "yes", "owner": f"LoadBalancer/{REF}"}
    ]

    _, moved = plan(load_balancer(REF, names=["b"], annotations={"example.com/keep": "yes"}))
    assert moved["addresses"] == [{"loadBalancer": REF, "add": [node_ip("b")], "remove": [node_ip("a")]}]
    assert [(one["addAnnotations"], one["removeAnnotations"]) for one in moved["nodes"]] == [
        ({}, ["example.com/keep"]),
        ({"example.com/keep": "yes"}, []),
    ]

    external = {"external": {"vip": "192.0.2.10"}}
    code, output = plan(load_balancer(REF, providers=external, **source["spec"]["nodes"]))
    assert (code, output["nodes"]) == (1, [])
    assert output["addresses"] == [{"loadBalancer": REF, "add": ["192.0.2.10"], "remove": [node_ip("a")]}]


def test_it_shows_the_floating_addresses_that_would_be_granted(api, cli, tmp_path):
    add_nodes(api, "a")
    source = load_balancer(REF, names=["a"], providers={"floating": {"vips": ["192.0.2.10", "203.0.113.1"]}})
    flags = ["plan", "-o", "json", "-f", write_manifests(tmp_path / "a.yaml", source)]

    result = cli(*flags, "--agent-enabled", "--agent-allowed-ranges=192.0.2.0/24")

    output = json.loads(result.stdout)
    assert output["addresses"] == [{"loadBalancer": REF, "add": ["192.0.2.10"], "remove": []}]
    assert f"{GROUP}/agent" in output["nodes"][0]["addLabels"]
    assert "203.0.113.1 is outside" in output["frozen"][0]["message"]
    assert "--agent-enabled" in cli(*flags).stderr


def test_pools_choose_in_the_order_of_the_files(cluster, api, cli, operator, tmp_path):
    add_candidates(api, "n1", "n2", "n3", "n4")
    operator.settle()
    refs = ["web/public", "web/internal"]
    files = []
    for ref in refs:
        files += ["-f", write_manifests(tmp_path / f"{ref[4:]}.yaml", pool(ref, replicas=2))]

    _, output = run_plan(cli, *files)

    predicted = {
        ref: {one["name"] for one in output["nodes"] if label_key(ref) in one["addLabels"]} for ref in refs
    }
    assert predicted == {"web/public": {"n1", "n2"}, "web/internal": {"n3", "n4"}}
    cluster.kubectl("apply", *files)
    wait_equal(lambda: {ref: members(api, ref) for ref in refs}, predicted)


def test_subfolders_are_read_with_r_and_named_without_it(api, cli, tmp_path):
    add_nodes(api, "a")
    folder = tmp_path / "git"
    (folder / "b").mkdir(parents=True)
    for path, name, value in [("a.yaml", "one", "1"), ("b/x.yaml", "one", "2"), ("c.yml", "two", "3")]:
        write_manifests(folder / path, node_profile(name, {"names": ["a"]}, labels={name: value}))

    flat = cli("plan", "-f", folder)

    assert "one=1" in flat.stdout
    assert f"{folder / 'b'}; pass -R" in flat.stderr
    assert run_plan(cli, "-R", "-f", folder)[1]["nodes"][0]["addLabels"] == {"one": "2", "two": "3"}


def test_delete_and_prune_take_objects_as_gone(api, cli, operator, plan, tmp_path):
    add_nodes(api, "a")
    kept, gone = (node_profile(name, {"names": ["a"]}, labels={name: "1"}) for name in ("kept", "gone"))
    api.apply(hosts_manifest("hostname,rack\na,r1\n"))
    for source in (kept, gone, from_config_map(), load_balancer(REF, names=["a"])):
        apply_ready(api, source)
    wait_members(api, REF, "a")

    def removed(*manifests, flags):
        (only,) = plan(*manifests, flags=flags)[1]["nodes"]
        return set(only["removeLabels"])

    assert removed(flags=["--delete", write_manifests(tmp_path / "gone.yaml", gone)]) == {"gone"}
    assert removed(kept, flags=["--prune"]) == {"gone", "rack", label_key(REF)}
    _, output = plan(flags=["--delete", write_manifests(tmp_path / "map.yaml", hosts_manifest(""))])
    assert (output["nodes"], output["frozen"][0]["reason"]) == ([], "FetchFailed")
    assert cli("plan", "--prune").returncode == 2


def test_it_lists_skipped_entries_and_a_slip_that_would_freeze(api, operator, plan):
    add_nodes(api, "a")
    api.apply(hosts_manifest("hostname,site,tier\na,ams,edge\n"))
    apply_ready(api, from_config_map())
    apply_ready(api, load_balancer(REF, selector={"matchLabels": {"tier": "edge"}}))

    code, output = plan(hosts_manifest("hostname,site,tier\na,ams.,edge\n"))
    (skipped,) = output["skipped"]
    assert (code, skipped["source"], skipped["host"], skipped["key"]) == (
        0,
        "HostInventory/racks",
        "a",
        "site",
    )
    assert '"ams."' in skipped["message"]

    renamed = hosts_manifest("hostname,site,class\na,ams,edge\n")
    assert [one["reason"] for one in plan(renamed)[1]["frozen"]] == ["WouldEmptyLoadBalancer"]
    _, both = plan(renamed, load_balancer(REF, selector={"matchLabels": {"class": "edge"}}))
    assert (both["frozen"], both["nodes"][0]["removeLabels"]) == ([], ["tier"])


def test_a_secret_that_it_may_not_read_is_an_error(cluster, api, tmp_path):
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "plan-in-ci"}}
    resources = ["nodes", "pods", "loadbalancers", "nodeprofiles", "hostinventories"]
    rule = {"apiGroups": ["", GROUP], "resources": resources, "verbs": ["list"]}
    api.apply({**rbac, "kind": "ClusterRole", "rules": [rule]})
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "plan-in-ci"}
    account = {"kind": "ServiceAccount", "namespace": "web", "name": "default"}
    api.apply({**rbac, "kind": "ClusterRoleBinding", "roleRef": role, "subjects": [account]})
    flags = [
        f"--kubeconfig={cluster.write_kubeconfig(api.token_for('web/default'))}",
        "plan",
        "-n",
        "lb-system",
    ]
    eventually(lambda: run_cli(*flags).returncode == 0)
    api.apply(token_manifest("hunter2"))

    with WebServer() as server:
        server.serve("[]")
        api.apply(from_url(server.url, TOKEN_REF))
        refused = run_cli(*flags)
        given = run_cli(*flags, "-f", write_manifests(tmp_path / "token.yaml", token_manifest("hunter3")))

    assert refused.returncode == 2
    assert "Secret lb-system/cmdb" in refused.stderr
    assert given.returncode == 0, given.stderr


def test_json_is_read_as_kubectl_reads_it_and_a_bad_namespace_is_refused(api, cli):
    add_candidates(api, "n1")
    source = pool(replicas=1.0)
    source["metadata"]["annotations"] = {"note": "\N{ROCKET}"}

    assert "n1" in cli("plan", "-f", "-", stdin=json.dumps(source)).stdout
    refused = cli("plan", "-f", "-", stdin=json.dumps(pool("Web Shop/public")))
    assert refused.returncode == 2
    assert "metadata.namespace" in refused.stderr


PROFILE = f"""apiVersion: {GROUP}/v1alpha2
kind: NodeProfile
metadata:
  name: a
spec:
  nodes:
    names: [a]
"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PROFILE.replace("    names", "\tnames"), "line 7 has a tab"),
        (PROFILE.replace("  name", "\xa0\xa0name", 1), "line 4 has a no-break space"),
        (PROFILE.replace("kind: ", "kind:\xa0"), "line 2 has a no-break space"),
        (PROFILE.replace("\n", "\r"), "carriage return"),
        ("# edge\r" + PROFILE.replace("\n", "\r"), "carriage return"),
    ],
    ids=["tab", "nbsp-indent", "nbsp-after-colon", "cr", "cr-after-comment"],
)
def test_a_character_that_an_editor_hides_is_named(cli, tmp_path, text, cause):
    (tmp_path / "a.yaml").write_bytes(text.encode())

    result = cli("plan", "-f", tmp_path / "a.yaml")

    assert result.returncode == 2
    assert cause in result.stderr
