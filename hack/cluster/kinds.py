"""API paths of the kinds that tests use."""

from dataclasses import dataclass
from urllib.parse import quote

GROUP = "loadbalance.caicloud.io"
API_VERSION = f"{GROUP}/v1alpha2"


@dataclass(frozen=True)
class Kind:
    api_version: str
    plural: str

    @classmethod
    def named(cls, api_version: str, kind: str) -> "Kind":
        lower = kind.lower()
        if lower.endswith("y"):
            return cls(api_version, lower[:-1] + "ies")
        return cls(api_version, lower + ("es" if lower.endswith("s") else "s"))

    def path(self, ref: str = "") -> str:
        """`ref` is "name", "namespace/name", "namespace/" for a collection, or "" for every object."""
        namespace, _, name = ref.rpartition("/")
        parts = ["/apis" if "/" in self.api_version else "/api", self.api_version]
        if namespace:
            parts += ["namespaces", namespace]
        parts.append(self.plural)
        if name:
            parts.append(quote(name))
        return "/".join(parts)


LOAD_BALANCER = Kind(API_VERSION, "loadbalancers")
NODE_PROFILE = Kind(API_VERSION, "nodeprofiles")
HOST_INVENTORY = Kind(API_VERSION, "hostinventories")
BGP_NEIGHBOR = Kind(API_VERSION, "bgpneighbors")

NODE = Kind("v1", "nodes")
NAMESPACE = Kind("v1", "namespaces")
POD = Kind("v1", "pods")
CONFIG_MAP = Kind("v1", "configmaps")
SECRET = Kind("v1", "secrets")
SERVICE = Kind("v1", "services")
ENDPOINT_SLICE = Kind("discovery.k8s.io/v1", "endpointslices")
SERVICE_ACCOUNT = Kind("v1", "serviceaccounts")
DAEMON_SET = Kind("apps/v1", "daemonsets")
DEPLOYMENT = Kind("apps/v1", "deployments")
REPLICA_SET = Kind("apps/v1", "replicasets")
INGRESS = Kind("networking.k8s.io/v1", "ingresses")
INGRESS_CLASS = Kind("networking.k8s.io/v1", "ingressclasses")
EVENT = Kind("events.k8s.io/v1", "events")
LEASE = Kind("coordination.k8s.io/v1", "leases")
CRD = Kind("apiextensions.k8s.io/v1", "customresourcedefinitions")
CLUSTER_ROLE = Kind("rbac.authorization.k8s.io/v1", "clusterroles")
CLUSTER_ROLE_BINDING = Kind("rbac.authorization.k8s.io/v1", "clusterrolebindings")
