"""`plan` shows each Service's address that would come, go or stop being served."""

from hack.cluster.objects import bgp_neighbor
from hack.cluster.services import ANNOUNCED, service, wait_addresses, wait_reason

from helpers import write_manifests
from plan_helpers import NO_CHANGE, publish_settings, run_plan
from service_helpers import REF, VALUES, give, ip, pool, start_with_ranges


def changes(output):
    return {
        (one["service"], field, address)
        for one in output.get("addresses", [])
        for field in ("add", "remove", "serve", "stopServing")
        for address in one[field]
    }


def test_plan_shows_what_would_happen_to_services(api, cli, start_operator, tmp_path):
    start_with_ranges(api, start_operator)
    publish_settings(api, "Deployment", *VALUES)
    api.apply(pool())
    assert give(api, "db") == [ip(32)]
    wait_reason(api, "web/db", ANNOUNCED, "AnnounceNone")
    api.apply(service("web/classless"))

    def plan(flag, *manifests):
        return run_plan(cli, flag, write_manifests(tmp_path / "plan.yaml", *manifests))

    assert plan("-f", pool(), service("web/db", REF)) == (0, NO_CHANGE)
    assert changes(plan("--delete", pool())[1]) == {("web/db", "stopServing", ip(32))}
    assert "no longer served   Service web/db" in cli("plan", "--delete", tmp_path / "plan.yaml").stdout
    assert changes(plan("--delete", service("web/db", REF))[1]) == {("web/db", "remove", ip(32))}
    moved = plan("-f", service("web/db", REF, loadBalancerIP=ip(40)))[1]
    assert changes(moved) == {("web/db", "remove", ip(32)), ("web/db", "add", ip(40))}

    code, output = plan("-f", pool(f"{ip(64)}/28"), service("web/new", REF, loadBalancerIP=ip(32)))
    assert (code, changes(output)) == (1, set())
    assert {(one["source"], one["reason"]) for one in output["frozen"]} == {
        ("Service/web/db", "OutOfRange"),
        ("Service/web/new", "OutOfRange"),
    }

    assert changes(plan("-f", pool(default=True))[1]) == {("web/classless", "add", ip(33))}
    api.apply(pool(default=True))
    assert wait_addresses(api, "web/classless") == [ip(33)]


def test_plan_checks_a_neighbor(cli, tmp_path):
    good = bgp_neighbor("router", address="gateway", localASN=64512)
    assert run_plan(cli, "-f", write_manifests(tmp_path / "good.yaml", good)) == (0, NO_CHANGE)
    typo = bgp_neighbor("router", address="gateway", localASN=64512, bdf={})
    result = cli("plan", "-f", write_manifests(tmp_path / "typo.yaml", typo))
    assert (result.returncode, "spec.bdf: unknown field" in result.stderr) == (2, True)
