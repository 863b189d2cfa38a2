"""The pool that the pool tests share."""

from hack.cluster import eventually
from hack.cluster.objects import load_balancer

from helpers import add_nodes, label_key, labels_of, members

POOL = "web/pool"
EDGE = {"pool": "edge"}
EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"


def pool(ref=POOL, **fields):
    return load_balancer(ref, selector={"matchLabels": EDGE}, **fields)


def add_candidates(api, *names, **options):
    add_nodes(api, *names, labels=EDGE, **options)


def wait_size(api, size):
    """Waits until the pool has this many members, and returns them."""
    return eventually(lambda: len(found := members(api, POOL)) == size and found, f"{size} members")


def history(recorder):
    """The pool's members after each change that a Recorder of nodes saw, without repeats."""
    current, found = set(), []
    for event in recorder.events:
        name = event["object"]["metadata"]["name"]
        is_member = event["type"] != "DELETED" and label_key(POOL) in labels_of(event["object"])
        current = current | {name} if is_member else current - {name}
        if current != (found[-1] if found else set()):
            found.append(current)
    return found
