"""What tests read from the cluster, and wait for."""

import json

import yaml

from hack.cluster import eventually
from hack.cluster.api import kind_of, ref_of
from hack.cluster.chart import OPERATOR_NAMESPACE
from hack.cluster.kinds import EVENT, GROUP, NODE
from hack.cluster.objects import DEDICATED, LEDGER, config_map, host_inventory, node, taint_text

# A node with these refuses every claim: the ledger would take it past the server's limit of 256 KiB.
FULL_ANNOTATIONS = {"filler": "x" * (256 * 1024 - 16)}


def label_key(ref):
    """The node label of the LoadBalancer "namespace/name"."""
    return f"{GROUP}/{ref.replace('/', '.')}"


def dedicated(ref, effect="NoSchedule"):
    """The taint of the LoadBalancer "namespace/name", in kubectl's notation."""
    return f"{DEDICATED}={ref.replace('/', '.')}:{effect}"


def labels_of(node_object):
    return node_object["metadata"].get("labels", {})


def taints_of(node_object):
    return sorted(map(taint_text, node_object["spec"].get("taints", [])))


def labels(api, name):
    return labels_of(api.get(NODE, name))


def taints(api, name):
    return taints_of(api.get(NODE, name))


def ledger(api, name):
    """The parsed ledger of a node, or None."""
    text = api.get(NODE, name)["metadata"].get("annotations", {}).get(LEDGER)
    return None if text is None else json.loads(text)


def add_nodes(api, *names, **options):
    """Registers nodes; the keywords are those of objects.node."""
    for name in names:
        api.create(node(name, **options))


def members(api, ref):
    """The names of the nodes that carry a LoadBalancer's label."""
    return {ref_of(item) for item in api.items(NODE, labelSelector=f"{label_key(ref)}=true")}


def wait_equal(read, expected):
    """Waits until read() gives `expected`, and shows the difference if it never does."""

    def check():
        assert read() == expected
        return True

    eventually(check, repr(expected))


def wait_members(api, ref, *names):
    wait_equal(lambda: members(api, ref), set(names))


def status(api, source):
    """The present status of a source, which is given as a manifest."""
    return api.get(kind_of(source), ref_of(source)).get("status", {})


def wait_condition(api, source, type_="Ready", state="True", reason=None):
    """Waits until the status describes the present spec and has this condition. Returns the condition."""

    def check():
        current = api.get(kind_of(source), ref_of(source))
        assert current["status"]["observedGeneration"] == current["metadata"]["generation"]
        condition = {one["type"]: one for one in current["status"]["conditions"]}[type_]
        assert (condition["status"], condition["reason"]) == (state, reason or condition["reason"]), condition
        return condition

    return eventually(check, f"{type_}={state} ({reason or 'any reason'}) on {ref_of(source)}")


def apply_ready(api, source):
    """Applies a source and waits until it is Ready."""
    applied = api.apply(source)
    wait_condition(api, source)
    return applied


def events(api, name, reason=None):
    """The Events about the object of this name."""
    found = (one for one in api.items(EVENT) if one.get("regarding", {}).get("name") == name)
    return [one for one in found if reason in (None, one["reason"])]


def wait_event(api, name, reason):
    return eventually(lambda: events(api, name, reason), f"a {reason} Event about {name}")[0]


def wait_taints(api, name, *expected):
    wait_equal(lambda: taints(api, name), sorted(expected))


def wait_label(api, name, key, value):
    """Waits until the node's label has this value; None waits until it is gone."""
    wait_equal(lambda: labels(api, name).get(key), value)


def settled_mark(cluster, operator):
    """An audit mark that comes after all the work that earlier changes caused."""
    operator.settle()
    return cluster.audit.mark()


def writes_since(cluster, operator, mark, resource=""):
    """The operator's writes after the mark, once it has dealt with every change so far."""
    operator.settle()
    return cluster.audit.writes(mark, resource)


def write_manifests(path, *manifests):
    path.write_text(yaml.safe_dump_all(manifests))
    return path


def version_of(item):
    """All kinds share one etcd here, so resource versions put writes in order."""
    return int(item["metadata"]["resourceVersion"])


def add_inventory(api, name, hosts):
    """Applies a HostInventory that reads {hostname: labels} from a ConfigMap."""
    document = json.dumps([{"hostname": host, "labels": found} for host, found in hosts.items()])
    api.apply(config_map(f"{OPERATOR_NAMESPACE}/{name}", {"hosts": document}))
    return api.apply(
        host_inventory(name, source={"configMap": {"name": name, "key": "hosts"}}, format="json")
    )
