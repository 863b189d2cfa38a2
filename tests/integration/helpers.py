"""What tests read from the cluster, and wait for."""

import json

from hack.cluster import eventually
from hack.cluster.api import kind_of, ref_of
from hack.cluster.kinds import EVENT, GROUP, NODE
from hack.cluster.objects import DEDICATED, LEDGER, node, taint_text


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
