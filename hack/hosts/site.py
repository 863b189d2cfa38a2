"""A cluster whose nodes are test hosts, with the real scheduler and workload controllers."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from hack.cluster import ControlPlane, Operator, chart, eventually
from hack.cluster.api import ref_of
from hack.cluster.kinds import POD
from hack.cluster.objects import edit_taints, node, now, set_ready
from hack.cluster.operator import check_sanitizers

from . import backend
from .container import Container
from .kubelet import Kubelet
from .network import GATEWAY, Host, Network, Segment

NAMESPACE = "web"
TRAEFIK_ACCOUNT = (
    "--set=traefik.serviceAccount.create=true",
    f"--set=traefik.serviceAccount.namespaces={{{NAMESPACE}}}",
)
_CONTROLLERS = ("daemonset", "deployment", "replicaset", "garbagecollector", "taint-eviction-controller")
_PLATFORM = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
_CAPACITY = {"cpu": "8", "memory": "16Gi", "pods": "110"}
_UNREACHABLE = [f"node.kubernetes.io/unreachable:{effect}" for effect in ("NoSchedule", "NoExecute")]


@contextlib.contextmanager
def control_plane(audit: bool = True) -> Iterator[ControlPlane]:
    """One that hosts can reach, with the chart's CRDs and RBAC and web/traefik. Make the Network first."""
    with ControlPlane(host=GATEWAY, audit=audit) as cluster:
        cluster.api.ensure_namespace(NAMESPACE)
        chart.install_access(cluster.api, *TRAEFIK_ACCOUNT)
        chart.install_crds(cluster.api, chart.crds())
        yield cluster


class Site:
    """Starts with no host, and with the Service web/backend. `close` ends the pods and removes the hosts."""

    def __init__(self, network: Network, cluster: ControlPlane, folder: Path):
        self.network, self.cluster, self.api = network, cluster, cluster.api
        self.hosts, self._folder = network.hosts, folder
        self._start_controllers()
        self.kubelet = Kubelet(cluster, self.hosts, folder / "pods")
        self._backend = backend.Backend()
        self._apiserver_stopped = False
        for manifest in backend.service(f"{NAMESPACE}/backend", 80, self._backend.server_port):
            self.api.apply(manifest)

    def close(self) -> None:
        self.kubelet.close()
        self._backend.close()
        self.network.remove_hosts()
        self.cluster.stop_scheduler()
        self.cluster.stop_controller_manager()
        if self._apiserver_stopped:
            self.cluster.start_apiserver()
        for log in self.logs().values():
            check_sanitizers(log)

    def add_node(
        self,
        name: str,
        labels: Mapping[str, str] | None = None,
        zone: str = "",
        dual_stack: bool = False,
        segment: Segment | None = None,
    ) -> Host:
        """A host and its Node. Each host has both families; `dual_stack` puts IPv6 in the Node too."""
        host = self.network.add_host(name, segment)
        manifest = node(name, {**_PLATFORM, **(labels or {})}, zone=zone, ip=host.ip)
        manifest["status"] |= {"capacity": _CAPACITY, "allocatable": _CAPACITY}
        if dual_stack:
            manifest["status"]["addresses"].insert(1, {"type": "InternalIP", "address": host.ip6})
        self.api.create(manifest)
        return host

    def route(self, balancer: str, host: str = backend.SITE_NAME) -> None:
        """Gives the LoadBalancer "namespace/name" an Ingress that leads to the backend."""
        self.api.apply(backend.ingress(f"{NAMESPACE}/{host}", balancer.replace("/", "."), host))

    def install_chart(self, *flags: str) -> list[str]:
        """Applies the chart's RBAC and DaemonSets, and returns the flags that it gives the operator."""
        chart.install_access(self.api, *TRAEFIK_ACCOUNT, *flags)
        for manifest in chart.render(*flags):
            if manifest["kind"] == "DaemonSet":
                self.api.apply(manifest)
        return chart.operator_flags(*flags)

    def start_operator(self, *flags: str) -> Operator:
        """`install_chart`, and the operator as the chart would run it. The caller closes it."""
        kubeconfig = self.cluster.write_kubeconfig(self.api.token_for(chart.OPERATOR_ACCOUNT))
        operator = Operator(self.api, kubeconfig, self._folder / "operator.log", self.install_chart(*flags))
        operator.start()
        return operator

    def container(self, host: str, name: str = "traefik") -> Container:
        """Waits until a container of this name runs on the host. Of several, it gives the newest."""

        def newest() -> Container:
            pods = [pod for pod in list(self.kubelet.pods.values()) if pod.host.name == host]
            return [one for pod in pods for one in pod.containers if one.name == name and one.running][-1]

        return eventually(newest, f"{name} to run on {host}", 60)

    def logs(self) -> dict[str, str]:
        return {
            f"{pod.ref} ({one.name}) on {pod.host.name}": one.log()
            for pod in list(self.kubelet.pods.values())
            for one in pod.containers
        }

    def report_unreachable(self, name: str) -> None:
        """Does at once what the node lifecycle controller does when a kubelet has been silent for 50 s."""
        set_ready(self.api, name, None)
        edit_taints(self.api, name, add=_UNREACHABLE)
        unready = {
            "status": {"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": now()}]}
        }
        for pod in self.api.items(POD, fieldSelector=f"spec.nodeName={name}"):
            path = f"{POD.path(ref_of(pod))}/status"
            self.api.request("PATCH", path, unready, "application/strategic-merge-patch+json")

    def report_reachable(self, name: str) -> None:
        set_ready(self.api, name, True)
        edit_taints(self.api, name, remove=_UNREACHABLE)

    def stop_apiserver(self) -> None:
        self._apiserver_stopped = True
        self.cluster.kill_apiserver()

    def start_apiserver(self) -> None:
        self.cluster.start_apiserver()
        self._apiserver_stopped = False
        # The running ones have backed off, and would stay away for up to a minute.
        self._start_controllers()

    def _start_controllers(self) -> None:
        self.cluster.start_controller_manager(*_CONTROLLERS)
        self.cluster.start_scheduler()
