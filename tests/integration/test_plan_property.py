"""For random clusters and edits, `plan` equals what the operator then does. Every pod becomes ready."""

import copy
import itertools
import os
import random

import pytest
from played_nodes import play_agents, play_pods

from hack.cluster import chart, eventually
from hack.cluster.api import kind_of, ref_of
from hack.cluster.kinds import HOST_INVENTORY, LOAD_BALANCER, NODE, Kind
from hack.cluster.objects import LEDGER, cordon, load_balancer, node_profile, taint_text

from helpers import add_nodes, labels_of, taints_of, wait_equal, write_manifests
from inventory_helpers import from_config_map, hosts_manifest
from plan_helpers import object_changes, publish_settings, run_plan
from proxy_helpers import CREATED_BY

# For a longer search: PLAN_SEEDS=100 make integration-test ARGS='-k test_plan_property'
SEEDS = range(int(os.environ.get("PLAN_SEEDS", "3")))
ROUNDS = 6
NODES = [f"n{number}" for number in range(7)]
VALUES = ("--set=agent.enabled=true", "--set=agent.allowedRanges={198.51.100.192/26}")
# The last one is not allowed.
VIPS = ["198.51.100.200", "198.51.100.201", "198.51.100.202", "198.51.100.20"]
OBJECT_KINDS = {
    "ConfigMap": Kind("v1", "configmaps"),
    "Service": Kind("v1", "services"),
    "DaemonSet": Kind("apps/v1", "daemonsets"),
    "Deployment": Kind("apps/v1", "deployments"),
    "Ingress": Kind("networking.k8s.io/v1", "ingresses"),
    "IngressClass": Kind("networking.k8s.io/v1", "ingressclasses"),
}


class Author:
    """Writes random manifests, and remembers which objects exist."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.stored = {}
        # Timestamps cannot order load balancers within a second, so a later one also has a later name.
        self.new_refs = (f"web/lb-{number:02}" for number in itertools.count())

    def some(self, **choices):
        return {
            key: self.random.choice(values) for key, values in choices.items() if self.random.random() < 0.6
        }

    def nodes(self, *keys):
        if self.random.random() < 0.35:
            return {"names": self.random.sample(NODES, self.random.randint(1, 3))}
        return {"selector": {"matchLabels": {self.random.choice(keys): self.random.choice("aab")}}}

    def sheet(self):
        heading = self.random.choice(["tier", "tier", "tier", "Tier Name"])
        rows = [f"{name},{self.random.choice(['a', 'a', 'b', '', 'a.'])}\n" for name in NODES]
        return hosts_manifest(f"hostname,{heading}\n" + "".join(self.random.sample(rows, 6)))

    def profile(self):
        spec = self.some(
            labels=[{"team": "a"}, {"team": "b"}],
            annotations=[{"example.com/note": "1"}, {"example.com/note": "2"}],
            taints=[["slow:PreferNoSchedule"], ["gpu=a:NoSchedule"]],
            adopt=[True],
        )
        return node_profile(self.random.choice("pq"), self.nodes("tier", "disk"), roles=["worker"], **spec)

    def balancer(self):
        refs = [ref for kind, ref in self.stored if kind == "LoadBalancer"]
        ref = self.random.choice(refs) if len(refs) > self.random.randrange(3) else next(self.new_refs)
        nodes = self.nodes("tier", "disk", "team") | self.some(taintEffect=["NoSchedule", "PreferNoSchedule"])
        if "selector" in nodes and self.random.random() < 0.7:
            # A slow machine must not cause a failover, to which plan does not look ahead.
            nodes |= {"replicas": self.random.randint(1, 3), "failoverAfter": "1h"}
        proxy = {"type": "traefik", **self.some(image=["traefik:v3.98", "traefik:v3.99"], httpPort=[81, 82])}
        if self.random.random() < 0.15:
            return load_balancer(ref, proxy=proxy, replicas=self.random.randint(1, 2))
        floating = {"floating": {"vips": self.random.sample(VIPS, self.random.randint(1, 2))}}
        providers = self.random.choice([{"external": {"vip": "192.0.2.10"}}, floating, floating, None, None])
        return load_balancer(
            ref, proxy=self.random.choice([proxy, proxy, None]), providers=providers, **nodes
        )

    def edit(self):
        """Manifests to apply, and stored ones to delete after them."""
        makers = [self.sheet, self.profile, self.profile, self.balancer, self.balancer, self.balancer]
        applied = {}
        for _ in range(self.random.randint(1, 3)):
            manifest = self.random.choice(makers)()
            applied.setdefault((manifest["kind"], ref_of(manifest)), manifest)
        others = [key for key in self.stored if key not in applied and key[0] != "ConfigMap"]
        deleted = self.random.sample(others, 1) if others and self.random.random() < 0.3 else []
        self.stored |= applied
        return list(applied.values()), [self.stored.pop(key) for key in deleted]


def node_marks(api):
    return {
        one["metadata"]["name"]: {
            "Labels": labels_of(one),
            "Annotations": {k: v for k, v in one["metadata"].get("annotations", {}).items() if k != LEDGER},
            "Taints": set(taints_of(one)),
        }
        for one in api.items(NODE)
    }


def with_changes(marks, output):
    marks = copy.deepcopy(marks)
    for change in output["nodes"]:
        node = marks[change["name"]]
        for section in ("Labels", "Annotations"):
            added = change.get(f"add{section}", {})
            assert not added.items() & node[section].items(), "the plan adds what is there"
            node[section] |= added
            for key in change.get(f"remove{section}", []):
                del node[section][key]
        for one in change["removeTaints"]:
            node["Taints"].remove(taint_text(one))
        node["Taints"] |= set(map(taint_text, change["addTaints"]))
    return marks


def proxy_objects(api):
    return {
        f"{name} {one['metadata']['name']}": {key: one.get(key) for key in ("data", "spec")}
        for name, kind in OBJECT_KINDS.items()
        for one in api.items(kind, labelSelector=CREATED_BY)
    }


def changes_between(before, after):
    def action(old, new):
        if not old or not new:
            return "create" if new else "delete"
        return (
            "update"
            if (old["spec"] or {}).get("template") == (new["spec"] or {}).get("template")
            else "restart"
        )

    names = (name for name in before | after if before.get(name) != after.get(name))
    return {name: action(before.get(name), after.get(name)) for name in names}


def addresses(api):
    return {
        (ref_of(one), address)
        for one in api.items(LOAD_BALANCER)
        for address in one.get("status", {}).get("accessIPs", [])
    }


def listed(output, field):
    return {(one["loadBalancer"], address) for one in output.get("addresses", []) for address in one[field]}


def inventory_freeze(api):
    (ready,) = api.get(HOST_INVENTORY, "racks")["status"]["conditions"]
    return [] if ready["reason"] in ("NodesMarked", "Conflict") else [ready["reason"]]


def wait_for_no_drift(api, cli, operator):
    def check():
        operator.settle()
        assert not play_pods(api) | play_agents(api)
        output = run_plan(cli)[1]
        assert (output["nodes"], output["objects"], output.get("addresses")) == ([], [], None)
        return True

    eventually(check, "the operator to finish")


def check_edit(api, cli, operator, folder, applied, deleted):
    marks, objects, served = node_marks(api), proxy_objects(api), addresses(api)
    flags = ["-f", write_manifests(folder / "applied.yaml", *applied)]
    flags += ["--delete", write_manifests(folder / "deleted.yaml", *deleted)] if deleted else []
    code, output = run_plan(cli, *flags)
    print("applied:", applied, "deleted:", deleted, "plan:", output, sep="\n  ")

    for manifest in applied:
        api.apply(manifest)
        wait_for_no_drift(api, cli, operator)
    for manifest in deleted:
        api.delete(kind_of(manifest), ref_of(manifest))
        wait_for_no_drift(api, cli, operator)

    wait_equal(lambda: node_marks(api), with_changes(marks, output))
    wait_equal(lambda: changes_between(objects, proxy_objects(api)), object_changes(output))
    assert (addresses(api) - served, served - addresses(api)) == (
        listed(output, "add"),
        listed(output, "remove"),
    )
    frozen = [one["reason"] for one in output["frozen"] if one["source"] == "HostInventory/racks"]
    wait_equal(lambda: inventory_freeze(api), frozen)
    assert code == int(
        any(output.get(part) for part in ("nodes", "objects", "addresses", "frozen", "leaving"))
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_plan_equals_what_the_operator_then_does(api, cli, start_operator, tmp_path, seed):
    chart.install_access(api, *VALUES)
    publish_settings(api, "Deployment", *VALUES)
    operator = start_operator(*chart.operator_flags(*VALUES))
    author = Author(seed)
    for name in NODES:
        labels = author.some(disk=["a", "a", "b"], team=["a"])
        add_nodes(api, name, labels=labels, zone=author.random.choice("xyz"))
    cordon(api, author.random.choice(NODES))

    check_edit(api, cli, operator, tmp_path, [author.sheet(), from_config_map()], [])
    for _ in range(ROUNDS):
        check_edit(api, cli, operator, tmp_path, *author.edit())
