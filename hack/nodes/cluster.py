"""Two emulated machines, joined to a control plane that runs natively."""

import base64
import contextlib
import json
from pathlib import Path
from typing import Self

from hack.cluster import ControlPlane, Json, eventually
from hack.cluster.kinds import NODE
from hack.hosts.network import BRIDGE, Network

from .machine import GATEWAY, Machine
from .registry import Registry

MODES = ("iptables", "nftables", "ipvs")
_POD_RANGE = "198.18.0.0/16"
# As kubeadm sets an API server up.
_APISERVER_FLAGS = (
    f"--advertise-address={GATEWAY}",
    "--endpoint-reconciler-type=lease",
    "--authorization-mode=Node,RBAC",
    "--disable-admission-plugins=",
    "--enable-admission-plugins=NodeRestriction",
    "--allow-privileged",
)
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cgroupDriver": "cgroupfs",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "authentication": {"webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    # Measuring disks would take much of an emulated processor.
    "localStorageCapacityIsolation": False,
}


class Cluster:
    """`with Cluster(...)` returns once both nodes are Ready. Logs are left in `folder`."""

    def __init__(self, network: Network, image: Path, mode: str, folder: Path):
        if mode not in MODES:
            raise ValueError(f"MODE is '{mode}'; use one of {', '.join(MODES)}")
        self.network, self.mode, self.folder = network, mode, folder
        self.machines: dict[str, Machine] = {}
        self._image = image

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self.network.configure(f"address add {GATEWAY}/24 dev {BRIDGE}")
            stack.enter_context(contextlib.closing(Registry(self._image)))
            for number in (1, 2):
                machine = stack.enter_context(contextlib.closing(Machine(self.network, number, self.folder)))
                self.machines[machine.name] = machine
            self.control_plane = stack.enter_context(
                ControlPlane(_APISERVER_FLAGS, audit=False, host=GATEWAY)
            )
            self.api = self.control_plane.api
            self.control_plane.start_controller_manager("*")
            self.control_plane.start_scheduler()
            for machine in self.machines.values():
                machine.wait_booted()
            stack.callback(self.save_logs)
            for machine in self.machines.values():
                self._join(machine)
            eventually(self._are_nodes_ready, "both nodes to be Ready", 180)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def save_logs(self, stage: str = "end") -> None:
        for machine in self.machines.values():
            (self.folder / f"{stage}.{machine.name}.log").write_text(machine.logs())
        listed = "nodes,pods,services,endpointslices,events,leases,configmaps,loadbalancers,bgpneighbors"
        objects = [
            self.control_plane.run("kubectl", "get", "-A", "-o", "yaml", one) for one in listed.split(",")
        ]
        (self.folder / f"{stage}.objects.yaml").write_text("---\n".join(one.stdout for one in objects))

    def _join(self, machine: Machine) -> None:
        bridge = {
            "type": "bridge",
            "isDefaultGateway": True,
            "hairpinMode": True,
            "ipam": {"type": "host-local", "subnet": machine.pod_subnet},
        }
        plugins = [bridge, {"type": "portmap", "capabilities": {"portMappings": True}}]
        files: dict[str, Json] = {
            "/etc/cni/net.d/pods.conflist": {"cniVersion": "0.4.0", "name": "pods", "plugins": plugins},
            "/etc/kubelet.json": _KUBELET,
            "/etc/kubelet.conf": self._kubeconfig(f"system:node:{machine.name}", "system:nodes"),
            "/etc/kube-proxy.conf": self._kubeconfig("system:kube-proxy"),
        }
        for path, content in files.items():
            machine.write(path, json.dumps(content))
        self.network.configure(f"route add {machine.pod_subnet} via {machine.ip}")
        for other in self.machines.values():
            if other is not machine:
                machine.run(f"ip route add {other.pod_subnet} via {other.ip}")
        # Its own certificate would be RSA, which takes an emulated processor long to make.
        serving = self.control_plane.authority.server(f"IP:{machine.ip}")
        machine.write("/etc/kubelet.pem", serving.cert.read_text() + serving.key.read_text())
        machine.start(
            "kubelet",
            "--config=/etc/kubelet.json",
            "--kubeconfig=/etc/kubelet.conf",
            "--tls-cert-file=/etc/kubelet.pem",
            "--tls-private-key-file=/etc/kubelet.pem",
            f"--node-ip={machine.ip}",
        )
        machine.start(
            "kube-proxy",
            "--kubeconfig=/etc/kube-proxy.conf",
            f"--proxy-mode={self.mode}",
            f"--cluster-cidr={_POD_RANGE}",
            "--ipvs-strict-arp",
        )

    def _kubeconfig(self, user: str, *groups: str) -> Json:
        def inline(path: Path) -> str:
            return base64.b64encode(path.read_bytes()).decode()

        authority = self.control_plane.authority
        pair = authority.client(user, *groups)
        server = {"server": self.control_plane.url, "certificate-authority-data": inline(authority.cert)}
        credentials = {"client-certificate-data": inline(pair.cert), "client-key-data": inline(pair.key)}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "node",
            "clusters": [{"name": "node", "cluster": server}],
            "users": [{"name": "node", "user": credentials}],
            "contexts": [{"name": "node", "context": {"cluster": "node", "user": "node"}}],
        }

    def _are_nodes_ready(self) -> bool:
        ready = [
            node
            for node in self.api.items(NODE)
            if any(one["type"] == "Ready" and one["status"] == "True" for one in node["status"]["conditions"])
        ]
        return len(ready) == len(self.machines)
