"""What many sources cost: pools that all match every node, large ledgers, shared nodes, a large inventory."""

import http.server
import itertools
import json
import threading
import time
from collections.abc import Iterator

from hack.cluster import Json, Kind, Operator, chart
from hack.cluster.kinds import HOST_INVENTORY, LOAD_BALANCER, NODE, NODE_PROFILE
from hack.cluster.objects import LEDGER, host_inventory, load_balancer, node_profile, ready_condition
from hack.hosts.site import TRAEFIK_ACCOUNT
from hack.procfs import MIB, cpu_seconds

from .population import RACK, lean_node, node_name, rack_of
from .report import NOISE, Figure
from .stage import NAMESPACE, PATIENCE, Stage, node_writes, peak, wait_idle, wait_node_informer
from .wire import MERGE_PATCH, NodeWatch, encode

# The size of cluster that the targets are for.
USUAL_NODES = 2000
_EVERY_NODE = {"matchLabels": {"kubernetes.io/os": "linux"}}
_POOLS = 500
_ADDRESSES = 250
_PROFILES, _PROFILES_ON_EACH_NODE = 200, 130
_SHARING = (25, 100, 200)
_DOCUMENT_BYTES, _DOCUMENT_HOSTS = 31 * MIB, 100_000
_values = itertools.count()


def _target(stage: Stage, value: float) -> float | None:
    return value if stage.nodes <= USUAL_NODES else None


def _wait_statuses(stage: Stage, operator: Operator, kind: Kind, *reasons: str) -> None:
    """Asks the API server, since every scrape of the operator would add to the CPU time being measured."""

    def written() -> bool:
        time.sleep(0.5)
        conditions = [one.get("status", {}).get("conditions", []) for one in stage.api.items(kind)]
        return all(set(reasons) <= {one["reason"] for one in found} for found in conditions)

    operator.process.wait_until(written, f"the status of all {kind.plural}", PATIENCE)


def _cpu_once_quiet(operator: Operator) -> float:
    before, after = -1.0, cpu_seconds(operator.process.pid)
    deadline = time.monotonic() + PATIENCE
    while after - before > 0.002:
        if time.monotonic() > deadline:
            raise TimeoutError("the operator never came to rest")
        time.sleep(0.2)
        before, after = after, cpu_seconds(operator.process.pid)
    return after


def _cpu_per_label_change(stage: Stage, operator: Operator, names: list[str]) -> float:
    """In milliseconds, for a label that no source reads. The changes are sent one at a time."""
    changes = [{"metadata": {"labels": {"example.com/unread": str(next(_values))}}} for _ in names]
    requests = [
        encode(stage.api, "PATCH", NODE.path(name), change, MERGE_PATCH)
        for name, change in zip(names, changes, strict=True)
    ]
    return _cpu_per_change(stage, operator, requests)


def _cpu_per_change(stage: Stage, operator: Operator, requests: list[bytes]) -> float:
    with stage.connection() as connection:
        cpu = _cpu_once_quiet(operator)
        last = [connection.send(request) for request in requests][-1]
        cpu = _cpu_once_quiet(operator) - cpu
    wait_node_informer(
        operator, "last_resource_version", int(json.loads(last)["metadata"]["resourceVersion"])
    )
    return 1000 * cpu / len(requests)


def pools(stage: Stage) -> Iterator[Figure]:
    count = min(_POOLS, stage.nodes)
    manifests = (
        load_balancer(f"{NAMESPACE}/pool-{at}", selector=_EVERY_NODE, replicas=2) for at in range(count)
    )
    with stage.operator() as operator:
        stage.create_all(manifests)
        _wait_statuses(stage, operator, LOAD_BALANCER, "NodesMarked")
        wait_idle(operator)
        names = [node_name(at * stage.nodes // count) for at in range(count)]
        cpu, memory = _cpu_per_label_change(stage, operator, names), peak(operator)
        stage.release_all(operator)
    most = _target(stage, 48) or (64 if stage.nodes <= 5000 else None)
    name = f"Peak resident memory with {count} pools of 2 whose selectors match every node"
    yield Figure(name, memory, "MiB", at_most=most, job=stage.nodes)
    yield Figure("With them, operator CPU for a label that no source reads", cpu, "ms", at_most=0.3, job=1)


def addresses(stage: Stage) -> Iterator[Figure]:
    """No agent runs. A node's readiness is what every address might depend on."""
    count = min(_ADDRESSES, stage.nodes // 2)
    values = ("--set=agent.enabled=true", "--set=agent.allowedRanges={192.0.2.0/24}")
    chart.install_access(stage.api, *values)

    def with_address(at: int) -> Json:
        providers = {"floating": {"vips": [f"192.0.2.{at + 1}"]}}
        return load_balancer(f"{NAMESPACE}/address-{at}", providers=providers, names=[node_name(at)])

    outsider = f"{NODE.path(node_name(stage.nodes - 1))}/status"
    changes = [
        encode(
            stage.api, "PATCH", outsider, {"status": {"conditions": [ready_condition(ready)]}}, MERGE_PATCH
        )
        for ready in [False, True] * 50
    ]
    with stage.operator(*chart.operator_flags(*values)) as operator:
        stage.create_all(map(with_address, range(count)))
        _wait_statuses(stage, operator, LOAD_BALANCER, "NodesMarked", "NoHolder")
        wait_idle(operator)
        cpu = _cpu_per_change(stage, operator, changes)
        stage.release_all(operator)
    name = f"Operator CPU for a change to a node in no pool, with {count} floating addresses"
    yield Figure(name, cpu, "ms", at_most=1, job=1)


def sharing(stage: Stage) -> Iterator[Figure]:
    """The proxies, not the nodes, make this job large, so their number grows with the cluster."""
    counts = [max(one * stage.nodes // USUAL_NODES, at + 1) for at, one in enumerate(_SHARING)]
    shared, cpus = node_name(0), []

    def proxy(at: int) -> Json:
        ports = {"httpPort": 10000 + 2 * at, "httpsPort": 10001 + 2 * at}
        spec = {"type": "traefik", "serviceAccountName": "traefik", **ports}
        return load_balancer(f"{NAMESPACE}/p{at}", proxy=spec, names=[shared])

    chart.install_access(stage.api, *TRAEFIK_ACCOUNT)
    for present, count in itertools.pairwise([0, *counts]):
        # While no operator runs, so that the node is written once and not once for each.
        stage.create_all(map(proxy, range(present, count)))
        with stage.operator() as operator:
            _wait_statuses(stage, operator, LOAD_BALANCER, "NodesMarked", "Progressing")
            wait_idle(operator)
            cpus.append(_cpu_per_label_change(stage, operator, [shared] * 10))
    for count, cpu in zip(counts, cpus, strict=True):
        yield Figure(
            f"Operator CPU for a label change on a node that {count:,} proxies share", cpu, "ms", job=count
        )
    linear = counts[-1] / counts[0]
    detail = f"for {linear:.3g} times the proxies"
    yield Figure("The last of those over the first", cpus[-1] / cpus[0], "times", detail, linear * NOISE)


def node_with_large_ledger(index: int) -> Json:
    """As the profiles of `ledgers` leave it, which saves the operator writing to every node first."""
    manifest = lean_node(index)
    keys = {f"NodeProfile/{_profile_name(at)}": _profile_key(at) for at in range(_PROFILES_ON_EACH_NODE)}
    ledger = {
        "version": 1,
        "sources": {source: {"labels": [key], "taints": []} for source, key in keys.items()},
    }
    manifest["metadata"]["labels"] |= dict.fromkeys(keys.values(), "true")
    manifest["metadata"]["annotations"][LEDGER] = json.dumps(ledger, separators=(",", ":"))
    return manifest


def _profile_name(at: int) -> str:
    return f"profile-{at:03}"


def _profile_key(at: int) -> str:
    return f"example.com/feature-{at:03}"


def ledgers(stage: Stage) -> Iterator[Figure]:
    def profile(at: int) -> Json:
        selector = (
            _EVERY_NODE if at < _PROFILES_ON_EACH_NODE else {"matchLabels": {"example.com/group": "none"}}
        )
        return node_profile(_profile_name(at), {"selector": selector}, labels={_profile_key(at): "true"})

    stage.create_all(map(profile, range(_PROFILES)))
    with stage.operator("--leader-elect", wait=False) as operator:
        _wait_statuses(stage, operator, NODE_PROFILE, "NodesMarked")
        cpu, writes, memory = _cpu_once_quiet(operator), node_writes(operator), peak(operator)
    name = f"Operator CPU to start and lead: {_PROFILES} profiles, {_PROFILES_ON_EACH_NODE} labels a node"
    yield Figure(name, cpu, "s", at_most=_target(stage, 2), job=stage.nodes)
    yield Figure("Node writes in that start", writes, at_most=0)
    yield Figure("Peak resident memory with those ledgers", memory, "MiB", job=stage.nodes)


class _ChangingInventory(http.server.HTTPServer):
    """At each fetch its first host is in another rack. The other nodes have their labels already."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Fetch)
        self.others = b",".join(map(self._host, range(1, _DOCUMENT_HOSTS)))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @staticmethod
    def _host(index: int) -> bytes:
        host = {"hostname": node_name(index), "labels": {RACK: rack_of(index)}, "notes": ""}
        host["notes"] = "x" * (_DOCUMENT_BYTES // _DOCUMENT_HOSTS - len(json.dumps(host)) - 1)
        return json.dumps(host).encode()


class _Fetch(http.server.BaseHTTPRequestHandler):
    server: _ChangingInventory

    def do_GET(self) -> None:
        first = json.dumps({"hostname": node_name(0), "labels": {RACK: f"moved-{next(_values)}"}})
        pieces = [f"[{first},".encode(), self.server.others, b"]"]
        self.send_response(200)
        self.send_header("Content-Length", str(sum(map(len, pieces))))
        self.end_headers()
        try:
            self.wfile.writelines(pieces)
        except ConnectionError:
            # The operator was stopped in mid-fetch.
            self.close_connection = True

    def log_message(self, *_: object) -> None:
        pass


def large_inventory(stage: Stage) -> Iterator[Figure]:
    """The document is as large as one may be, so only the cluster grows."""
    with _ChangingInventory() as server, stage.operator() as operator, NodeWatch(stage.api) as watch:
        source = {"http": {"url": f"http://127.0.0.1:{server.server_port}/hosts.json"}}
        stage.api.create(host_inventory("large", source=source, interval="1s"))
        watch.take()
        cpu, changes = cpu_seconds(operator.process.pid), 4
        watch.take(changes)
        cpu, memory = cpu_seconds(operator.process.pid) - cpu, peak(operator)
        stage.api.delete(HOST_INVENTORY, "large")
        server.shutdown()
    name = f"Peak resident memory with a changing inventory of {_DOCUMENT_BYTES // MIB} MiB"
    yield Figure(name, memory, "MiB", at_most=_target(stage, 96), job=stage.nodes)
    yield Figure("Operator CPU for each change of it", cpu / changes, "s", job=stage.nodes)
