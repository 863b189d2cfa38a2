"""The desired set while its cache of LoadBalancers lags behind that of their objects."""

import contextlib

import pytest

from hack.cluster import chart, eventually
from hack.cluster.kinds import CONFIG_MAP, DAEMON_SET, LOAD_BALANCER
from hack.faults import tampering
from hack.faults.proxy import FaultProxy, calls

from proxy_helpers import REF, WORKLOAD, made_kinds, run_proxy, traefik


@pytest.fixture
def start_deaf_operator(cluster, start_operator):
    """Starts an operator that lists LoadBalancers, and then hears no more of them."""
    with (
        contextlib.closing(FaultProxy(cluster)) as proxy,
        proxy.inject(tampering.go_silent, calls("watch", "loadbalancers")),
    ):
        kubeconfig = cluster.write_kubeconfig(cluster.api.token_for(chart.OPERATOR_ACCOUNT), proxy.url)
        yield lambda: start_operator(kubeconfig=kubeconfig)


def wait_for_doubt(cluster, operator, mark):
    """Until it has asked for the LoadBalancer itself, and finished acting on the answer."""
    eventually(lambda: any(one.verb == "get" for one in cluster.audit.requests(mark, "loadbalancers")))
    eventually(
        lambda: not operator.metrics().value("controller_runtime_active_workers", controller="loadbalancer")
    )


def test_an_owner_that_only_seems_gone_keeps_its_objects(cluster, api, start_operator, start_deaf_operator):
    deaf = start_deaf_operator()
    other = start_operator()
    mark = cluster.audit.mark()
    run_proxy(api, traefik())
    other.stop()

    later = cluster.audit.mark()
    api.patch(CONFIG_MAP, WORKLOAD, {"metadata": {"annotations": {"loadbalance.caicloud.io/applied": "x"}}})
    wait_for_doubt(cluster, deaf, later)
    assert [one for one in cluster.audit.writes(mark) if one.verb == "delete"] == []
    assert made_kinds(api) == {"configmaps", "ingressclasses", "daemonsets"}


def test_an_owner_that_only_seems_alive_does_not_adopt_its_orphans(
    cluster, api, operator, start_deaf_operator
):
    run_proxy(api, traefik())
    operator.stop()
    deaf = start_deaf_operator()

    mark = cluster.audit.mark()
    api.delete(LOAD_BALANCER, REF, propagationPolicy="Orphan")
    orphan = api.patch(DAEMON_SET, WORKLOAD, {"metadata": {"ownerReferences": None}})
    wait_for_doubt(cluster, deaf, mark)
    assert api.get(DAEMON_SET, WORKLOAD) == orphan
