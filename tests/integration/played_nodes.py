"""The part of kubelets and agents, one step at a time: every pod is ready, and every agent can hold."""

import json

from hack.cluster import eventually
from hack.cluster.api import ref_of
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import CONFIG_MAP, DAEMON_SET, GROUP, LEASE, NODE, POD

from helpers import labels_of
from proxy_helpers import add_pod, set_pod_state

ORDERS = f"{GROUP}/agent-orders"
REPORT = f"{GROUP}/agent-report"


def all_orders(api):
    stored = api.items(CONFIG_MAP, OPERATOR_NAMESPACE, labelSelector=ORDERS)
    return [json.loads(one["data"]["orders.json"]) for one in stored]


def write_report(api, node, groups, **about_node):
    """Returns whether the report changed."""
    annotations = {REPORT: json.dumps(groups), f"{GROUP}/agent-node": json.dumps(about_node)}
    metadata = {
        "namespace": OPERATOR_NAMESPACE,
        "name": f"lb-operator-agent.{node}",
        "labels": {REPORT: "true"},
    }
    stored = api.find(LEASE, ref_of({"metadata": metadata}))
    if stored and stored["metadata"]["annotations"] == annotations:
        return False
    api.apply(
        {
            "apiVersion": LEASE.api_version,
            "kind": "Lease",
            "metadata": {**metadata, "annotations": annotations},
        }
    )
    return True


def play_agents(api):
    """Returns whether anything changed."""
    reports = {ref_of(one): [] for one in api.items(NODE, labelSelector=f"{GROUP}/agent")}
    for group in (group for orders in all_orders(api) for group in orders.get("groups", [])):
        peers = group.get("peers", [])
        wanted = [group["moveTo"]] if "moveTo" in group else group.get("holders", [])
        candidates = [one for one in peers if one["state"] != "Released" and one["node"] in reports]
        holder = min(
            candidates, key=lambda one: (one["state"] != "Serving", one["node"] not in wanted), default=None
        )
        for peer in (one for one in peers if one["node"] in reports):
            report = {
                "id": group["id"],
                "holds": peer is holder,
                "serves": True,
                "fit": peer["state"] == "Serving",
            }
            reports[peer["node"]].append({**report, "drainedIn": peer.get("releasedIn", 0)})
    changed = [write_report(api, node, groups) for node, groups in reports.items()]
    for lease in api.items(LEASE, OPERATOR_NAMESPACE, labelSelector=REPORT):
        if lease["metadata"]["name"].partition(".")[2] not in reports:
            changed.append(api.delete(LEASE, ref_of(lease)))
    return any(changed)


def play_until(api, check, what="", timeout=30):
    """Plays the agents until `check` passes."""

    def played():
        play_agents(api)
        return check()

    return eventually(played, what, timeout)


def play_pods(api):
    """Gives each DaemonSet in web one pod on each of its nodes. Returns whether anything changed."""
    nodes = api.items(NODE)
    wanted = {
        f"{owner['metadata']['uid'][:8]}-{ref_of(node)}": (owner, ref_of(node))
        for owner in api.items(DAEMON_SET, "web")
        for node in nodes
        if owner["spec"]["template"]["spec"]["nodeSelector"].items() <= labels_of(node).items()
    }
    present = {pod["metadata"]["name"] for pod in api.items(POD, "web")}
    for name in present - wanted.keys():
        api.delete(POD, f"web/{name}", gracePeriodSeconds=0)
    for name in wanted.keys() - present:
        owner, node = wanted[name]
        owner |= {"apiVersion": DAEMON_SET.api_version, "kind": "DaemonSet"}
        set_pod_state(api, add_pod(api, name, owner["spec"]["template"]["metadata"]["labels"], owner, node))
    return present != wanted.keys()
