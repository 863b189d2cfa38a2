"""Faults and edits around floating addresses on test hosts, under one rule: once the status has had 5 s to
settle, Ready is true only if a real request to each address is answered.
"""

import argparse
import contextlib
import random
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from hack.cluster import Json, Operator, eventually
from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.objects import bgp_neighbor, cordon, load_balancer, set_labels
from hack.hosts import Network, Site, control_plane, fetch, sandbox, vip, vip6
from hack.hosts.racks import Racks, routed_vip
from hack.hosts.routers import Bird
from hack.hosts.spread import PEERS, VALUES

REF = "web/public"
SETTLING = 5
MODES: dict[str, Json] = {
    "ActivePassive": {"vips": [vip(), vip(1), vip6()]},
    "ActiveActive": {"vips": [vip(), vip6()], "haMode": "ActiveActive"},
    "BGP": {"vips": [routed_vip(), routed_vip(1)], "announce": "BGP"},
}
_EDGE = {"tier": "edge"}
_NODES = ("edge-1", "edge-2", "edge-3")
_DRAIN = "node.loadbalance.caicloud.io/drain"
_NOT_ALLOWED = "203.0.113.250"
_PROBE_OF_A_CLOSED_PORT = {
    "spec": {"containers": [{"name": "traefik", "readinessProbe": {"httpGet": {"port": 9}}}]}
}
_PATIENCE = 120
# Each is on a connection of its own, so that some go to every member that takes a share.
_REQUESTS = 8


class TrafficSoak:
    def __init__(self, site: Site, operator: Operator, floating: Json, chance: random.Random):
        self._site, self._api, self._operator = site, site.api, operator
        self._floating, self._chance = floating, chance
        self.faults: dict[str, Callable[[], AbstractContextManager[None]]] = {
            "holder's host dies": self._host_dies,
            "holder cordoned": self._cordon,
            "holder drained": self._drain,
            "holder's proxy crashes": lambda: self._crash("traefik", [self._holder()]),
            "holder's agent crashes": lambda: self._crash("agent", [self._holder()]),
            "every proxy crashes": lambda: self._crash("traefik", self._members()),
            "every agent crashes": lambda: self._crash("agent", self._members()),
            "rollout": lambda: self._edit(config={"log.level": "WARN"}),
            "rollout of a bad image": lambda: self._edit(image="example.com/no-such-image:1"),
            "pool becomes names": lambda: self._edit(nodes={"names": self._chance.sample(_NODES, 2)}),
            "rollout of a bad probe": lambda: self._edit(template=_PROBE_OF_A_CLOSED_PORT),
            "address mistyped": self._mistype,
            "operator restarts": self._restart,
        }
        if floating.get("announce") == "BGP":
            self.faults["neighbor mistyped"] = self._mistype_neighbor
        site.route(REF)
        self._apply()

    def round(self, name: str) -> bool:
        """Holds one fault, and judges under it and after it. Returns whether Ready was true under it."""
        self._come_to_rest()
        with self.faults[name]():
            was_ready = self.judge()
        self._come_to_rest()
        return was_ready

    def judge(self) -> bool:
        """The verdict counts only if the status was the same for 5 s before the requests, and after them."""
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            before = self._status()
            time.sleep(SETTLING)
            if self._status() != before:
                continue
            unanswered = self._unanswered() if _is_ready(before) else []
            if self._status() == before:
                assert not unanswered, f"Ready is true, but {unanswered}: {before}"
                return _is_ready(before)
        raise AssertionError(f"the status never settled: {self._status()}")

    def _unanswered(self) -> list[str]:
        replies = {one: [fetch(one, timeout=2) for _ in range(_REQUESTS)] for one in self._floating["vips"]}
        return [f"{one} gives {reply}" for one, all_ in replies.items() for reply in all_ if reply[0] != 200]

    def _come_to_rest(self) -> None:
        def at_rest() -> bool:
            stored = self._api.get(LOAD_BALANCER, REF)
            status = stored["status"]
            assert status["observedGeneration"] == stored["metadata"]["generation"]
            assert all(one["status"] == "True" for one in status["conditions"]), status["conditions"]
            assert [one["state"] for one in status["nodeStatuses"]["nodes"]] == ["Serving"] * 2, status
            assert not (unanswered := self._unanswered()), unanswered
            return True

        eventually(at_rest, "two members to serve every address", _PATIENCE)

    def _apply(self, nodes: Json | None = None, **proxy: object) -> None:
        spec = {"type": "traefik", "serviceAccountName": "traefik", "drainFor": "2s", **proxy}
        nodes = nodes or {"selector": {"matchLabels": _EDGE}, "replicas": 2, "failoverAfter": "10s"}
        self._api.apply(load_balancer(REF, proxy=spec, providers={"floating": self._floating}, **nodes))

    def _status(self) -> Json:
        return dict(self._api.get(LOAD_BALANCER, REF)["status"])

    def _members(self) -> list[str]:
        return [one["name"] for one in self._status()["nodeStatuses"]["nodes"]]

    def _holder(self) -> str:
        return str(self._chance.choice(self._status()["providersStatuses"]["floating"]["holders"])["node"])

    @contextmanager
    def _host_dies(self) -> Iterator[None]:
        """Its Node stays Ready, as it does for the first 50 s."""
        host = self._site.hosts[self._holder()]
        host.cut()
        yield
        host.heal()

    @contextmanager
    def _cordon(self) -> Iterator[None]:
        name = self._holder()
        cordon(self._api, name)
        yield
        cordon(self._api, name, False)

    @contextmanager
    def _drain(self) -> Iterator[None]:
        name = self._holder()
        set_labels(self._api, name, {_DRAIN: "true"})
        yield
        set_labels(self._api, name, {_DRAIN: None})

    @contextmanager
    def _crash(self, program: str, hosts: list[str]) -> Iterator[None]:
        containers = [self._site.container(host, program) for host in hosts]
        for container in containers:
            container.crash()
        yield
        for container in containers:
            container.revive()

    @contextmanager
    def _edit(self, nodes: Json | None = None, **proxy: object) -> Iterator[None]:
        self._apply(nodes, **proxy)
        yield
        self._apply()

    @contextmanager
    def _mistype(self) -> Iterator[None]:
        """The new address is outside the allowed ranges, so the old ones must go on answering."""
        self._api.patch(LOAD_BALANCER, REF, {"spec": {"providers": {"floating": {"vips": [_NOT_ALLOWED]}}}})
        yield
        assert not (unanswered := self._unanswered()), unanswered
        self._apply()

    @contextmanager
    def _mistype_neighbor(self) -> Iterator[None]:
        self._api.apply(_neighbor(PEERS.router_asn + 1))
        yield
        self._api.apply(_neighbor())

    @contextmanager
    def _restart(self) -> Iterator[None]:
        self._operator.kill()
        self._operator.start()
        yield


def _neighbor(asn: int = PEERS.router_asn) -> Json:
    return bgp_neighbor("router", address="gateway", asn=asn, localASN=PEERS.asn, bfd={})


def _is_ready(status: Json) -> bool:
    return any(one["type"] == "Ready" and one["status"] == "True" for one in status["conditions"])


@contextmanager
def _stage(network: Network, mode: str, logs: Path) -> Iterator[tuple[Site, Operator]]:
    """Three nodes on one segment, or for BGP each in a rack of its own."""
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(control_plane(audit=False))
        racks = stack.enter_context(contextlib.closing(Racks(network))) if mode == "BGP" else None
        site = stack.enter_context(contextlib.closing(Site(network, cluster, logs)))
        for name in _NODES:
            site.add_node(name, _EDGE, segment=racks.add_rack() if racks else None)
        if racks:
            stack.enter_context(contextlib.closing(Bird(racks, logs / "router", PEERS)))
            site.api.apply(_neighbor())
        yield site, stack.enter_context(contextlib.closing(site.start_operator(*VALUES)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hack.soak.traffic", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1 << 20), help="default: a random one")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument(
        "--faults", nargs="+", default=[""], help="only those whose names have one of these words"
    )
    parser.add_argument("--rounds", type=int, help="for each mode; default: every fault once")
    arguments = parser.parse_args()
    sandbox.enter()
    network, chance, began = Network(), random.Random(arguments.seed), time.monotonic()
    logs = Path(tempfile.mkdtemp(prefix="lb-soak-"))
    print(f"seed {arguments.seed}; logs are in {logs}, and stay if the run fails")
    for mode in arguments.modes:
        (logs / mode).mkdir()
        with _stage(network, mode, logs / mode) as (site, operator):
            soak = TrafficSoak(site, operator, MODES[mode], chance)
            order = [name for name in soak.faults if any(word in name for word in arguments.faults)]
            if not order:
                parser.error(f"--faults: none matches; there are: {', '.join(soak.faults)}")
            chance.shuffle(order)
            for number in range(arguments.rounds or len(order)):
                name = order[number % len(order)]
                print(f"{time.monotonic() - began:5.0f}s  {mode:<14} {name:<26}", end="", flush=True)
                print("Ready, and answered" if soak.round(name) else "not Ready", flush=True)
    shutil.rmtree(logs)
    print("whenever Ready had settled on true, every address answered")


if __name__ == "__main__":
    main()
