"""The part of `make demo` that sends real requests. hack.demo runs it in the sandbox."""

import contextlib
import json
import sys
import time

from hack.cluster import eventually
from hack.cluster.services import wait_addresses
from hack.demo import heading, kubectl, say, table

from . import sandbox
from .floating import AGENT_VALUES, wait_holder, wait_peers
from .kube_proxy import translate
from .load import Load, fetch
from .network import Network, vip
from .pool import EDGE, PATIENCE, Pool
from .site import NAMESPACE, Site, control_plane

_SERVICE_RANGE = "198.51.100.224/28"


def _show(pool: Pool) -> None:
    status = pool.status()
    say(table([["MEMBER", "STATE"], *pool.states().items()]))
    say(f"  accessIPs: {', '.join(status['accessIPs'])}")


def _drain(site: Site, pool: Pool) -> None:
    heading("A drain under load. Clients follow accessIPs 2s late, and the proxy drains for 6s, not 30s")
    with pool.load() as load:
        load.wait_answers()
        kubectl(site.cluster, "drain", "edge-1", "--ignore-daemonsets")
        pool.wait_serving("edge-2", "edge-3")
        load.wait_answers()
    say()
    _show(pool)
    say(f"\n  {load.summary()}; {sum(one.slow for one in load.results)} of the requests took 2s each")


def _pull_cable(site: Site, pool: Pool) -> None:
    heading(f"The pool gets the floating address {vip()}")
    patch = f'{{"spec":{{"providers":{{"floating":{{"vips":["{vip()}"]}}}}}}}}'
    kubectl(site.cluster, "-n", NAMESPACE, "patch", "lb", "public", "--type=merge", "-p", patch)
    wait_peers(site.api, pool.ref, 2)
    holder = wait_holder(site.api, pool.ref, vip())
    eventually(lambda: fetch(vip(), timeout=1)[0] == 200, "the address to answer", PATIENCE)

    heading(f"{holder} holds it. Its cable is pulled, under 100 requests a second")
    with Load([vip()], rate=100, timeout=0.9) as load:
        load.wait_answers(100)
        site.hosts[holder].cut()
        cut_at = time.monotonic()
        load.wait_answers(100)
    source = next(one for one in load.results if one.began > cut_at and one.status == 200).text.split()[-1]
    (successor,) = (name for name, host in site.hosts.items() if host.ip == source)
    say(f"  {successor} took over. The longest time with no answer was {1000 * load.longest_gap:.0f} ms")


def _serve_service(site: Site) -> None:
    heading("A Service of type LoadBalancer gets an address")
    for host in site.hosts.values():
        host.heal()
        translate(host, [_SERVICE_RANGE], {5432: 80})
    patch = {
        "spec": {"providers": {"floating": {"services": {"addresses": [_SERVICE_RANGE], "default": True}}}}
    }
    kubectl(site.cluster, "-n", NAMESPACE, "patch", "lb", "public", "--type=merge", "-p", json.dumps(patch))
    kubectl(site.cluster, "-n", NAMESPACE, "create", "service", "loadbalancer", "db", "--tcp=5432")
    (address,) = wait_addresses(site.api, f"{NAMESPACE}/db")
    eventually(lambda: fetch(address, port=5432, timeout=1)[0] == 200, f"{address} to answer", PATIENCE)
    kubectl(site.cluster, "-n", NAMESPACE, "get", "service", "db")
    say(f"  {address}:5432 answers")


def _show_faults(pool: Pool) -> None:
    for condition in pool.status().get("conditions", []):
        if condition["status"] != "True":
            say("  {type} is {status} ({reason}): {message}".format_map(condition))


def main() -> int:
    heading("Starting three hosts in network namespaces, and a pool of two real Traefik proxies on them")
    network = Network()
    with (
        control_plane(audit=False) as cluster,
        contextlib.closing(Site(network, cluster, cluster.folder)) as site,
    ):
        for number in (1, 2, 3):
            site.add_node(f"edge-{number}", EDGE)
        with contextlib.closing(site.start_operator(*AGENT_VALUES)):
            pool = Pool(site, {"drainFor": "6s"}, replicas=2)
            try:
                pool.wait_serving("edge-1", "edge-2")
                _show(pool)
                _drain(site, pool)
                _pull_cable(site, pool)
                _serve_service(site)
            except AssertionError as error:
                heading(f"The demo failed: {error}")
                _show_faults(pool)
                return 1
    return 0


if __name__ == "__main__":
    sandbox.enter()
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
