"""Services of type LoadBalancer: their manifests, their endpoints, and what their status says."""

from collections.abc import Iterable, Mapping

from .api import Api, Json
from .kinds import ENDPOINT_SLICE, GROUP, SERVICE
from .wait import eventually

ASSIGNED, ANNOUNCED = f"{GROUP}/AddressAssigned", f"{GROUP}/Announced"


def class_of(balancer: str) -> str:
    return f"{GROUP}/{balancer.replace('/', '.')}"


def service(
    ref: str,
    balancer: str = "",
    *,
    port: int = 80,
    protocols: Iterable[str] = ("TCP",),
    annotations: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    **spec: object,
) -> Json:
    """With no `balancer`, it has no class. The other keywords are fields of the spec."""
    namespace, name = ref.split("/")
    ports = [{"name": one.lower(), "port": port, "protocol": one} for one in protocols]
    own_class = {"loadBalancerClass": class_of(balancer)} if balancer else {}
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {
            "namespace": namespace,
            "name": name,
            "annotations": annotations or {},
            "labels": labels or {},
        },
        "spec": {
            "type": "LoadBalancer",
            "allocateLoadBalancerNodePorts": False,
            "ports": ports,
            **own_class,
            **spec,
        },
    }


def endpoint_slice(
    ref: str, ready: Mapping[str, str], terminating: Mapping[str, str] | None = None, port: int = 80
) -> Json:
    """The Service's endpoints, each as {node: address}, in one family."""
    namespace, name = ref.split("/")
    endpoints = [
        {
            "addresses": [address],
            "nodeName": node,
            "conditions": {"ready": is_ready, "serving": True, "terminating": not is_ready},
        }
        for is_ready, some in ((True, ready), (False, terminating or {}))
        for node, address in some.items()
    ]
    family = "IPv6" if any(":" in one for one in ready.values()) else "IPv4"
    return {
        "apiVersion": ENDPOINT_SLICE.api_version,
        "kind": "EndpointSlice",
        "metadata": {
            "namespace": namespace,
            "name": f"{name}-{family.lower()}",
            "labels": {"kubernetes.io/service-name": name},
        },
        "addressType": family,
        "endpoints": endpoints,
        "ports": [{"name": one.lower(), "port": port, "protocol": one} for one in ("TCP", "UDP")],
    }


def addresses_in(stored: Json) -> list[str]:
    return [one["ip"] for one in stored["status"].get("loadBalancer", {}).get("ingress", [])]


def addresses_of(api: Api, ref: str) -> list[str]:
    return addresses_in(api.get(SERVICE, ref))


def set_addresses(api: Api, ref: str, *addresses: str) -> None:
    """As another controller would."""
    api.patch(
        SERVICE, ref, {"status": {"loadBalancer": {"ingress": [{"ip": one} for one in addresses]}}}, "status"
    )


def wait_addresses(api: Api, ref: str) -> list[str]:
    return eventually(lambda: addresses_of(api, ref), f"an address for {ref}")


def condition_of(api: Api, ref: str, type_: str) -> Json:
    """Raises KeyError if it has none."""
    conditions: dict[str, Json] = {one["type"]: one for one in api.get(SERVICE, ref)["status"]["conditions"]}
    return conditions[type_]


def wait_reason(api: Api, ref: str, type_: str, reason: str) -> str:
    """Returns the condition's message."""

    def message() -> str:
        condition = condition_of(api, ref, type_)
        assert condition["reason"] == reason, condition
        return str(condition["message"])

    return eventually(message, f"{type_} of {ref} to have the reason {reason}")
