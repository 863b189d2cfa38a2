"""An upgrade from the last release, under load. `make upgrade-test` builds that release and runs this."""

import pytest

from hack.cluster import ROOT, chart
from hack.hosts import Load
from hack.hosts.floating import AGENT_VALUES, AGENTS, traces
from hack.hosts.images import standard_images

from floating_helpers import BOTH, holder, serve, start_site, wait_rolled
from helpers import wait_condition

RELEASE = ROOT / "build/last-release"
# Three heartbeats and a request's timeout, and as much again for a busy machine.
FAILOVER = 1.0


def test_the_address_is_unanswered_for_no_longer_than_a_failover(site, api, start_operator):
    with pytest.MonkeyPatch.context() as old:
        old.setenv("LB_OPERATOR", str(RELEASE / "build/dev/lb-operator"))
        old.setattr(chart, "CHART", RELEASE / "charts/lb-operator")
        site.kubelet.images["released"] = standard_images()["lb-operator"]
        operator = start_site(site, start_operator, 2, "--set=image.repository=released")
    balancer = serve(site, BOTH)
    assert any("local" in traces(one) for one in site.hosts.values())

    with Load(BOTH[:1], rate=100, timeout=0.3) as first, Load(BOTH[1:], rate=100, timeout=0.3) as second:
        first.wait_answers()
        # Helm changes the roles and the agents while the old operator still leads.
        flags = site.install_chart(*AGENT_VALUES)
        first.wait_answers(300)
        operator.stop()
        start_operator(*flags)
        wait_rolled(api, AGENTS)
        wait_rolled(api, "web/public-proxy")
        wait_condition(api, balancer)
        first.wait_answers(100)

    print(f"longest gaps: {first.longest_gap:.3f} s and {second.longest_gap:.3f} s")
    assert max(first.longest_gap, second.longest_gap) < FAILOVER
    for address in BOTH:
        holder(site, address)
    for host in site.hosts.values():
        assert sorted(traces(host).split("table ")[1:]) == ["ip lb-operator", "ip6 lb-operator"]
        assert "local" not in traces(host)
