"""The pool and the floating address know of each other, and planned changes fail no request."""

import contextlib
import json

from hack.cluster import eventually, run_cli
from hack.cluster.kinds import LOAD_BALANCER, POD
from hack.cluster.objects import cordon, load_balancer, set_labels
from hack.hosts import Load, fetch, vip
from hack.hosts.floating import AGENT_VALUES, holders, wait_holder
from hack.hosts.racks import Racks

from helpers import members, status, wait_condition, wait_equal, wait_members

REF = "web/public"
EDGE = {"tier": "edge"}
TRAEFIK = {"type": "traefik", "serviceAccountName": "traefik", "drainFor": "3s"}
PROVIDERS = {"floating": {"vips": [vip()]}}


def start(site, start_operator, *names):
    for name in names:
        site.add_node(name, EDGE)
    site.route(REF)
    start_operator(*site.install_chart(*AGENT_VALUES))


def balancer(proxy=TRAEFIK, providers=PROVIDERS, **nodes):
    return load_balancer(REF, proxy=proxy, providers=providers, **nodes)


def wait_states(api, expected):
    def check():
        listed = status(api, balancer())["nodeStatuses"]["nodes"]
        assert {one["name"]: one["state"] for one in listed} == expected
        return True

    eventually(check, f"the members to be {expected}", 90)


def serve(api, manifest, *names):
    api.apply(manifest)
    wait_states(api, dict.fromkeys(names, "Serving"))
    wait_condition(api, manifest)


@contextlib.contextmanager
def no_failed_request():
    eventually(lambda: fetch(vip(), timeout=1)[0] == 200, "a first answer")
    with Load([vip()]) as load:
        load.wait_answers()
        yield
        load.wait_answers()
    assert not load.failures, load.summary()


def command(site, *arguments):
    result = run_cli(f"--kubeconfig={site.cluster.kubeconfig}", *arguments, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_change_of_names_a_cordon_and_a_drain_fail_no_request(site, api, start_operator):
    start(site, start_operator, "edge-1", "edge-2", "edge-3")
    serve(api, balancer(names=["edge-1"]), "edge-1")
    wait_condition(api, balancer(), "BackupReady", "False")
    with no_failed_request():
        serve(api, balancer(names=["edge-2", "edge-3"]), "edge-2", "edge-3")
        first = wait_holder(api, REF, vip(), other_than="edge-1")
        cordon(api, first)
        second = wait_holder(api, REF, vip(), other_than=first)
        cordon(api, first, False)
        wait_condition(api, balancer(), "BackupReady")

        (row,) = json.loads(command(site, "status", "-o", "json"))["addresses"]
        assert (row["address"], row["holders"], row["backups"]) == (vip(), [second], [first])
        assert (row["reason"], bool(row["since"])) == ("HolderLeaving", True)
        assert vip() in command(site, "explain", first)

        assert command(site, "drain", second).endswith("drained\n")
        # As the reboot that follows a drain would.
        site.hosts[second].cut()
    assert members(api, REF) == {first}


def test_a_cordoned_member_stays_while_its_spares_agent_cannot_start(site, api, start_operator):
    start(site, start_operator, "edge-1", "edge-2")
    # The pool takes a node with no such label for amd64, but the agent's DaemonSet passes it over.
    set_labels(api, "edge-2", {"kubernetes.io/arch": None})
    serve(api, balancer(selector={"matchLabels": EDGE}, replicas=1), "edge-1")
    with no_failed_request():
        cordon(api, "edge-1")
        wait_equal(lambda: status(api, balancer())["proxyStatus"]["readyReplicas"], 2)
        wait_states(api, {"edge-1": "Leaving", "edge-2": "Joining"})
        set_labels(api, "edge-2", {"kubernetes.io/arch": "arm64"})
        wait_members(api, REF, "edge-1")
        set_labels(api, "edge-2", {"kubernetes.io/arch": "amd64"})
        wait_states(api, {"edge-2": "Serving"})
        wait_holder(api, REF, vip(), other_than="edge-1")


def test_a_member_on_another_subnet_is_replaced_by_one_that_can_hold(site, api, start_operator):
    with contextlib.closing(Racks(site.network)) as racks:
        for name in ("near-1", "near-2"):
            site.add_node(name, EDGE, zone="near")
        site.add_node("far-1", EDGE, zone="far", segment=racks.add_rack())
        start(site, start_operator)
        api.apply(balancer(proxy=None, selector={"matchLabels": EDGE}, replicas=2, failoverAfter="2s"))
        wait_states(api, {"near-1": "Serving", "near-2": "Serving"})
        wait_condition(api, balancer(), "BackupReady")
        assert [one["name"] for one in status(api, balancer())["nodeStatuses"]["passedOver"]] == ["far-1"]


def test_traefik_routes_until_its_last_pod_has_drained_after_a_change_of_type(site, api, operator):
    host = site.add_node("edge-1")
    site.route(REF)
    serve(api, balancer({**TRAEFIK, "drainFor": "10s"}, None, names=["edge-1"]), "edge-1")
    eventually(lambda: fetch(host.ip)[0] == 200, "a first answer")
    (old,) = api.items(POD, "web")
    template = {"spec": {"containers": [{"name": "proxy", "image": "example.com/no-such-image:1"}]}}
    with Load([host.ip]) as load:
        load.wait_answers()
        api.patch(LOAD_BALANCER, REF, {"spec": {"proxy": {"type": "custom", "template": template}}})
        eventually(lambda: api.get(POD, f"web/{old['metadata']['name']}")["metadata"]["deletionTimestamp"])
        # Traefik acts on a change within its throttle of 2 s.
        seen = len(load.results)
        eventually(lambda: len(load.results) > seen + 60, "three seconds of requests")
    assert not load.failures, load.summary()


def test_each_pod_is_checked_by_its_own_probe_so_a_typo_leaves_the_address_with_the_one_that_serves(
    site, api, start_operator
):
    start(site, start_operator, "a", "b")
    serve(api, balancer(names=["a", "b"]), "a", "b")
    probe = {"httpGet": {"path": "/", "port": 8099}, "periodSeconds": 1}
    typo = {**TRAEFIK, "template": {"spec": {"containers": [{"name": "traefik", "readinessProbe": probe}]}}}
    with no_failed_request():
        api.apply(balancer(typo, names=["a", "b"]))

        def new_pod_runs_on():
            pods = api.items(POD, "web", fieldSelector="status.phase=Running")
            return next((pod["spec"]["nodeName"] for pod in pods if "8099" in str(pod["spec"])), None)

        broken = eventually(new_pod_runs_on, "the first new pod", 60)
        assert wait_holder(api, REF, vip(), other_than=broken)


def test_an_address_is_not_ready_while_every_agent_or_every_proxy_is_down(site, api, start_operator):
    start(site, start_operator, "a", "b")
    manifest = balancer(names=["a", "b"])
    serve(api, manifest, "a", "b")
    for name, reason in (("agent", "NoHolder"), ("traefik", "ProxyNotServing")):
        containers = [site.container(host, name) for host in site.hosts]
        for one in containers:
            one.crash()
        wait_condition(api, manifest, "ProvidersReady", "False", reason)
        assert bool(holders(api, REF, vip())) == (name != "agent")
        for one in containers:
            one.revive()
        wait_condition(api, manifest)
