"""A control plane with the fault proxy before it and the vigil on it."""

import secrets

import yaml

from hack.cluster import ControlPlane, Json, chart, eventually
from hack.cluster.kinds import DAEMON_SET

from .proxy import FaultProxy
from .vigil import Vigil

# A sweep that is misled for an instant then deletes at once, where the defaults would hide it.
EAGER_CLEANUP = ("--pod-cleanup-grace=0s", "--pod-cleanup-interval=250ms")


class Rig:
    """`kubeconfig` leads through the proxy, as the chart's ServiceAccount with its token in a file."""

    def __init__(self, cluster: ControlPlane):
        self.cluster, self.api = cluster, cluster.api
        self.proxy = FaultProxy(cluster)
        self.vigil = Vigil(self.api)
        self.token_file = cluster.folder / f"token-{secrets.token_hex(4)}"
        self.rotate_token()
        self.kubeconfig = cluster.write_kubeconfig("", self.proxy.url)
        config = yaml.safe_load(self.kubeconfig.read_text())
        config["users"][0]["user"] = {"tokenFile": str(self.token_file)}
        self.kubeconfig.write_text(yaml.safe_dump(config))

    def close(self) -> None:
        self.proxy.close()
        self.vigil.close()

    def rotate_token(self) -> None:
        """Swaps the file whole, as the kubelet does."""
        fresh = self.token_file.with_suffix(".new")
        fresh.write_text(self.api.token_for(chart.OPERATOR_ACCOUNT))
        fresh.replace(self.token_file)

    def add_proxy_pod(self, daemon_set: str, node: str) -> Json:
        """Waits for the DaemonSet "namespace/name", and makes its pod as the controllers would."""
        owner = eventually(lambda: self.api.find(DAEMON_SET, daemon_set), f"the DaemonSet {daemon_set}")
        identity, template = owner["metadata"], owner["spec"]["template"]
        reference = {key: identity[key] for key in ("name", "uid")}
        revision = {"controller-revision-hash": "1", "pod-template-generation": "1"}
        metadata = {
            "namespace": identity["namespace"],
            "name": f"{identity['name']}-{node}",
            "labels": template["metadata"]["labels"] | revision,
            "ownerReferences": [
                {"apiVersion": "apps/v1", "kind": "DaemonSet", "controller": True, **reference}
            ],
        }
        spec = {**template["spec"], "nodeName": node}
        return self.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
