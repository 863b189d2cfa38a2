"""What a kubelet fetches for a pod: its volumes, its token and its environment."""

import base64
from pathlib import Path

from hack.cluster import ControlPlane, Json
from hack.cluster.kinds import CONFIG_MAP, SECRET, SERVICE_ACCOUNT

from .pod_spec import ConfigError, expand, field

Files = dict[str, bytes]


class Inputs:
    """Raises ConfigError for an object that is missing, and for what the test hosts do not offer."""

    def __init__(self, cluster: ControlPlane, pod: Json, folder: Path):
        self._cluster, self._pod, self._folder = cluster, pod, folder
        self._namespace = pod["metadata"]["namespace"]

    def path(self, volume: str) -> Path:
        return self._folder / "volumes" / volume

    def is_read_only(self, volume: str) -> bool:
        return not any(one["name"] == volume and "emptyDir" in one for one in self._pod["spec"]["volumes"])

    def write_volumes(self) -> None:
        for volume in self._pod["spec"].get("volumes", []):
            self._write(volume)

    def refresh_volumes(self) -> None:
        """Those made only of ConfigMaps and Secrets."""
        for volume in self._pod["spec"].get("volumes", []):
            sources = volume.get("projected", {}).get("sources", [volume])
            if all("configMap" in one or "secret" in one for one in sources):
                self._write(volume)

    def environment(self, container: Json) -> dict[str, str]:
        variables = {
            "KUBERNETES_SERVICE_HOST": self._cluster.host,
            "KUBERNETES_SERVICE_PORT": str(self._cluster.port),
        }
        for source in container.get("envFrom", []):
            kind = "configMap" if "configMapRef" in source else "secret"
            for key, data in self._data(kind, source[f"{kind}Ref"]).items():
                variables[source.get("prefix", "") + key] = data.decode()
        for one in container.get("env", []):
            value = self._value(one["valueFrom"]) if "valueFrom" in one else None
            variables[one["name"]] = (
                expand(one.get("value", ""), variables) if value is None else value.decode()
            )
        return variables

    def _value(self, source: Json) -> bytes | None:
        ((kind, reference),) = source.items()
        if kind == "fieldRef":
            return field(self._pod, reference["fieldPath"]).encode()
        value = self._data(kind.removesuffix("KeyRef"), reference).get(reference["key"])
        if value is None and not reference.get("optional"):
            raise ConfigError(f"couldn't find key {reference['key']} in {reference['name']}")
        return value

    def _write(self, volume: Json) -> None:
        folder = self.path(volume["name"])
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o777 if "emptyDir" in volume else 0o755)
        for name, content in self._files({key: volume[key] for key in volume.keys() - {"name"}}).items():
            target, staged = folder / name, self._folder / "staged"
            if not target.exists() or target.read_bytes() != content:
                target.parent.mkdir(parents=True, exist_ok=True)
                staged.write_bytes(content)
                staged.chmod(0o644)
                staged.replace(target)

    def _files(self, source: Json) -> Files:
        ((kind, spec),) = source.items()
        match kind:
            case "emptyDir":
                return {}
            case "projected":
                return {name: data for one in spec["sources"] for name, data in self._files(one).items()}
            case "serviceAccountToken":
                return {spec["path"]: self._token(spec).encode()}
            case "downwardAPI":
                items = spec["items"]
                return {one["path"]: field(self._pod, one["fieldRef"]["fieldPath"]).encode() for one in items}
        data = self._data(kind, spec)
        if "items" not in spec:
            return data
        if missing := [
            one["key"] for one in spec["items"] if one["key"] not in data and not spec.get("optional")
        ]:
            raise ConfigError(f"{kind} references non-existent key {missing[0]}")
        return {one["path"]: data[one["key"]] for one in spec["items"] if one["key"] in data}

    def _data(self, kind: str, reference: Json) -> Files:
        if kind not in ("configMap", "secret"):
            raise ConfigError(f"the test hosts do not offer {kind}")
        name = reference.get("name") or reference["secretName"]
        if name == "kube-root-ca.crt":
            return {"ca.crt": self._cluster.authority.cert.read_bytes()}
        found = self._cluster.api.find(
            SECRET if kind == "secret" else CONFIG_MAP, f"{self._namespace}/{name}"
        )
        if found is None and not reference.get("optional"):
            raise ConfigError(f'{kind} "{name}" not found')
        data = (found or {}).get("data", {})
        return {
            key: base64.b64decode(text) if kind == "secret" else text.encode() for key, text in data.items()
        }

    def _token(self, projection: Json) -> str:
        """It is bound to the pod: it names the pod and its node, and stops working when the pod is gone."""
        pod = {key: self._pod["metadata"][key] for key in ("name", "uid")}
        spec = {
            "audiences": [projection["audience"]] if "audience" in projection else [],
            "expirationSeconds": projection["expirationSeconds"],
            "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", **pod},
        }
        account = SERVICE_ACCOUNT.path(f"{self._namespace}/{self._pod['spec']['serviceAccountName']}")
        return str(self._cluster.api.request("POST", f"{account}/token", {"spec": spec})["status"]["token"])
