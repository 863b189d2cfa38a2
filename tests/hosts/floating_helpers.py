"""What the tests of floating addresses share."""

from hack.cluster import eventually
from hack.cluster.kinds import DAEMON_SET
from hack.cluster.objects import load_balancer
from hack.hosts import fetch, vip, vip6
from hack.hosts.floating import AGENT_VALUES, AGENTS, answering, orders, traces, wait_holder, wait_peers

from helpers import members, wait_condition, wait_equal

REF = "web/public"
BOTH = [vip(), vip6()]
TRAEFIK = {"type": "traefik", "serviceAccountName": "traefik", "drainFor": "3s"}


def start_site(site, start_operator, count, *values):
    """Nodes edge-1 and so on, and the operator with the agent enabled, which it returns."""
    for number in range(1, count + 1):
        site.add_node(f"edge-{number}", labels={"tier": "edge"})
    site.route(REF)
    return start_operator(*site.install_chart(*AGENT_VALUES, *values))


def floating(vips, ref=REF, proxy=None, replicas=2, **settings):
    providers = {"floating": {"vips": vips, **settings}}
    selector = {"matchLabels": {"tier": "edge"}}
    return load_balancer(ref, selector=selector, replicas=replicas, proxy=proxy, providers=providers)


def serve(site, vips, proxy=TRAEFIK, replicas=2, **settings):
    """Applies the load balancer, and waits until all is at rest."""
    balancer = site.api.apply(floating(vips, proxy=proxy, replicas=replicas, **settings))
    wait_peers(site.api, REF, replicas)
    wait_condition(site.api, balancer, "ProvidersReady")
    for address in vips if proxy else []:
        wait_fetch(address)
    return balancer


def wait_fetch(address):
    eventually(lambda: fetch(address, timeout=1)[0] == 200, f"an answer at {address}")


def wait_answering(site, address, *names):
    wait_equal(lambda: answering(site.network, address), list(names))


def holder(site, address, other_than=""):
    """The node that the status names, once it alone answers for the address."""

    def agreed():
        name = wait_holder(site.api, REF, address, other_than)
        return answering(site.network, address) == [name] and name

    return eventually(agreed, f"the status and the wire to agree on {address}", 60)


def wait_clean(*hosts):
    wait_equal(lambda: "".join(map(traces, hosts)), "")


def wait_spread(api):
    """Waits until each member has had its share, after which nothing moves for 30 s."""

    def spread():
        found = orders(api, REF)
        return set(found["spreadOver"]) == members(api, REF) and "moveTo" not in str(found)

    eventually(spread, "the addresses to be spread", 60)


def wait_rolled(api, ref):
    def rolled():
        found = api.get(DAEMON_SET, ref)
        now = found["status"]
        assert now["observedGeneration"] == found["metadata"]["generation"]
        return now["updatedNumberScheduled"] == now["numberAvailable"] == now["desiredNumberScheduled"]

    eventually(rolled, f"{ref} to be rolled out", 120)


def upgrade_agents(api):
    template = {"metadata": {"labels": {"release": "next"}}}
    api.patch(DAEMON_SET, AGENTS, {"spec": {"minReadySeconds": 0, "template": template}})
    wait_rolled(api, AGENTS)
