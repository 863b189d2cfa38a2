"""The steps of docs/from-metallb.md, on objects written from MetalLB's documented fields."""

from pathlib import Path

import yaml

from hack.cluster import ApiError, chart, eventually, run_cli
from hack.cluster.api import kind_of
from hack.cluster.kinds import CRD
from hack.cluster.services import ASSIGNED, addresses_of, service, set_addresses, wait_reason

from helpers import add_nodes
from service_helpers import give, ip

OBJECTS = list(yaml.safe_load_all((Path(__file__).parent / "data/metallb.yaml").read_text()))
SERVICES = {
    "web/plain": ([ip(101)], {}),
    "web/dual": ([ip(40), "2001:db8::142"], {"ipFamilyPolicy": "RequireDualStack"}),
    "web/pooled": ([ip(66)], {"annotations": {"metallb.universe.tf/address-pool": "expensive"}}),
    "web/asked": ([ip(65)], {"annotations": {"metallb.io/loadBalancerIPs": ip(65)}}),
    "web/tcp": ([ip(33)], {"annotations": {"metallb.io/allow-shared-ip": "dns"}}),
    "web/udp": ([ip(33)], {"annotations": {"metallb.io/allow-shared-ip": "dns"}, "protocols": ["UDP"]}),
    "shop/tenant": ([ip(129)], {"labels": {"team": "x"}}),
}


def install_metallb(api):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for one in OBJECTS:
        plural, version = kind_of(one).plural, one["apiVersion"].partition("/")[2]
        spec = {
            "group": "metallb.io",
            "scope": "Namespaced",
            "names": {"kind": one["kind"], "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        metadata = {"name": f"{plural}.metallb.io"}
        api.apply(
            {
                "apiVersion": CRD.api_version,
                "kind": "CustomResourceDefinition",
                "metadata": metadata,
                "spec": spec,
            }
        )

        def stored(one=one):
            try:
                return api.apply(one)
            except ApiError as error:
                raise AssertionError from error

        eventually(stored)


def test_every_service_keeps_its_address(private_cluster, start_operator):
    api = private_cluster.api
    chart.install(api)
    export = (f"--kubeconfig={private_cluster.kubeconfig}", "export", "--from", "metallb", "-n", "lb-system")
    assert "found no IPAddressPool" in run_cli(*export).stderr
    for namespace in ("web", "shop", "metallb-system"):
        api.ensure_namespace(namespace)
    add_nodes(api, "a", "b")
    install_metallb(api)
    for ref, (addresses, fields) in {
        **SERVICES,
        "web/classed": ([ip(34)], {"loadBalancerClass": "metallb.io/x"}),
    }.items():
        api.apply(service(ref, **fields))
        set_addresses(api, ref, *addresses)

    result = run_cli(*export)

    assert "not-for-the-output" not in result.stdout + result.stderr
    for words in (
        "priority",
        "any of",
        "aggregationLength:",
        "localPref",
        "lb-system/bgp-router",
        "unnumbered",
        "web/classed",
    ):
        assert words in result.stderr
    specs = {one["metadata"]["name"]: one["spec"] for one in yaml.safe_load_all(result.stdout)}
    assert specs.keys() == {"office", "expensive", "tenants", "router", "router-2"}
    assert specs["office"]["nodes"]["selector"]["matchExpressions"][0]["values"] == ["a", "b"]
    assert specs["office"]["providers"]["floating"]["interface"] == "eth1"
    assert specs["expensive"]["providers"]["floating"]["communities"] == ["1234:1", "64512:1:2"]
    assert specs["tenants"]["providers"]["floating"]["announce"] == "None"
    assert specs["router-2"] == {
        "address": ip(1),
        "localASN": 4200000000,
        "asn": 64501,
        "holdTime": "1m30s",
        "multihop": True,
        "passwordSecretRef": {"name": "bgp-router"},
        "bfd": {"interval": "380ms", "multiplier": 3},
        "nodeSelector": {"matchExpressions": [{"key": "row", "operator": "In", "values": ["on"]}]},
    }

    values = [f"--set={word}" for word in result.stdout.splitlines()[0].split() if "=" in word]
    assert f"{ip(100)}/31,{ip(102)}/32" in values[1]
    chart.install_access(api, *values)
    start_operator(*chart.operator_flags(*values), cluster=private_cluster)
    private_cluster.kubectl("apply", "-f", "-", stdin=result.stdout)
    for ref, (addresses, _) in SERVICES.items():
        wait_reason(api, ref, ASSIGNED, "Assigned")
        assert addresses_of(api, ref) == addresses
    assert give(api, "new", "") == [ip(41)]
