"""etcd, kube-apiserver and, on request, kube-controller-manager and kube-scheduler."""

import json
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import yaml

from .api import Api, ApiError, Json
from .audit import POLICY, AuditLog
from .kinds import NAMESPACE
from .pki import LOOPBACK_NAMES, Authority
from .ports import free_port
from .process import Process, clean_environment
from .tools import tool

_KUBERNETES_SERVICE = "10.96.0.1"


class ControlPlane:
    """`with ControlPlane() as cluster:` starts it; leaving the block removes every process and file.

    `api` and `kubeconfig` are an administrator's. No kubelet runs: nodes are plain API objects.
    `gc_percent` is the servers' GOGC. Go's own default of 100 saves memory, but slows the tests.
    """

    def __init__(
        self,
        apiserver_flags: Sequence[str] = (),
        audit: bool = True,
        host: str = "127.0.0.1",
        gc_percent: int = 400,
    ):
        self._temporary = tempfile.TemporaryDirectory(prefix="lb-cluster-")
        self.folder = Path(self._temporary.name)
        self.host, self.port = host, free_port()
        self.url = f"https://[{host}]:{self.port}" if ":" in host else f"https://{host}:{self.port}"
        self.etcd_url = f"http://127.0.0.1:{free_port()}"
        self.authority = Authority(self.folder / "pki")
        self.serving = self.authority.server(f"{LOOPBACK_NAMES},IP:{host},IP:{_KUBERNETES_SERVICE}")
        self.admin_token = secrets.token_hex(16)
        self.api = self.api_as(self.admin_token)
        self.kubeconfig = self.write_kubeconfig(self.admin_token)
        self.audit = AuditLog(self.folder / "audit.log")
        given = {flag.partition("=")[0] for flag in apiserver_flags}
        defaults = [flag for flag in self._base_flags() if flag.partition("=")[0] not in given]
        self._flags = [*defaults, *(self._audit_flags() if audit else []), *apiserver_flags]
        self._environment = {"GOGC": str(gc_percent)}
        self._processes: dict[str, Process] = {}

    def __enter__(self) -> Self:
        try:
            self._start_etcd()
            self.start_apiserver()
            self.api.ensure_namespace("default")
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.api.close()
        for name in reversed(list(self._processes)):
            self._kill(name)
        self._temporary.cleanup()

    def api_as(self, token: str) -> Api:
        return Api(self.port, self.authority.cert, token, self.host)

    def write_kubeconfig(self, token: str, server: str = "") -> Path:
        """A new kubeconfig file; `server` may name a proxy in front of the API server."""
        cluster = {"server": server or self.url, "certificate-authority": str(self.authority.cert)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "throwaway",
            "clusters": [{"name": "throwaway", "cluster": cluster}],
            "users": [{"name": "user", "user": {"token": token}}],
            "contexts": [{"name": "throwaway", "context": {"cluster": "throwaway", "user": "user"}}],
        }
        return self._write(f"kubeconfig-{secrets.token_hex(4)}", yaml.safe_dump(config))

    def run(self, program: str, *args: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Runs kubectl, helm or etcdctl against this cluster, as the administrator."""
        env = clean_environment({"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.folder)})
        command = [tool(program), *args]
        return subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, timeout=120)

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        """The output of a kubectl command that must succeed."""
        return self._output("kubectl", *args, stdin=stdin)

    def start_apiserver(self) -> None:
        self._start("kube-apiserver", *self._flags).wait_until(self._is_ready, "kube-apiserver to be ready")

    def kill_apiserver(self) -> None:
        self._kill("kube-apiserver")

    def compact_etcd(self) -> None:
        """Drops all history, so that older resource versions and continue tokens get 410."""
        endpoint = f"--endpoints={self.etcd_url}"
        written: Json = json.loads(self._output("etcdctl", endpoint, "put", "/compacted", "-", "-w", "json"))
        self._output("etcdctl", endpoint, "compact", "--physical", str(written["header"]["revision"]))

    def snapshot_etcd(self) -> Path:
        snapshot = self.folder / "snapshot.db"
        self._output("etcdctl", f"--endpoints={self.etcd_url}", "snapshot", "save", snapshot)
        return snapshot

    def restore_etcd(self, snapshot: Path) -> None:
        """With plain etcdctl, so the revision goes back. The API server is stopped meanwhile."""
        self.kill_apiserver()
        self._kill("etcd")
        shutil.rmtree(self.folder / "etcd")
        # Its readiness is read from the log.
        (self.folder / "etcd.log").unlink()
        self._output("etcdctl", "snapshot", "restore", snapshot, f"--data-dir={self.folder / 'etcd'}")
        self._start_etcd()
        self.start_apiserver()

    def start_controller_manager(self, *controllers: str) -> Process:
        """Runs only the named controllers, such as "daemonset" and "garbagecollector"."""
        self.stop_controller_manager()
        return self._start(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={','.join(controllers)}",
            f"--root-ca-file={self.authority.cert}",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
        )

    def stop_controller_manager(self) -> None:
        self._kill("kube-controller-manager")

    def start_scheduler(self) -> Process:
        self.stop_scheduler()
        return self._start(
            "kube-scheduler", f"--kubeconfig={self.kubeconfig}", "--secure-port=0", "--leader-elect=false"
        )

    def stop_scheduler(self) -> None:
        self._kill("kube-scheduler")

    def _start_etcd(self) -> None:
        peer_url = f"http://127.0.0.1:{free_port()}"
        etcd = self._start(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={self.etcd_url}",
            f"--advertise-client-urls={self.etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            "--unsafe-no-fsync",
            # A lone member still waits out an election before it serves.
            "--heartbeat-interval=20",
            "--election-timeout=100",
        )
        etcd.wait_until(lambda: "ready to serve client requests" in etcd.log(), "etcd to be ready")

    def _base_flags(self) -> list[str]:
        tokens = self._write("tokens.csv", f"{self.admin_token},admin,admin,system:masters\n")
        signer = self.authority.client("service-account-signer")
        return [
            f"--etcd-servers={self.etcd_url}",
            f"--bind-address={self.host}",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112",
            f"--tls-cert-file={self.serving.cert}",
            f"--tls-private-key-file={self.serving.key}",
            f"--client-ca-file={self.authority.cert}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={signer.cert}",
            f"--service-account-signing-key-file={signer.key}",
            # It taints every new node as not ready, and no controller is here to lift that.
            "--disable-admission-plugins=TaintNodesByCondition",
        ]

    def _audit_flags(self) -> list[str]:
        return [
            f"--audit-policy-file={self._write('audit-policy.json', json.dumps(POLICY))}",
            f"--audit-log-path={self.audit.path}",
            # Marks are offsets into the file, so it must never rotate.
            "--audit-log-maxsize=100000",
        ]

    def _is_ready(self) -> bool:
        try:
            self.api.request("GET", "/readyz")
            return self.api.find(NAMESPACE, "default") is not None
        except (OSError, ApiError):
            return False

    def _start(self, name: str, *flags: str) -> Process:
        self._processes[name] = Process([tool(name), *flags], self.folder / f"{name}.log", self._environment)
        return self._processes[name]

    def _kill(self, name: str) -> None:
        if process := self._processes.pop(name, None):
            process.kill()

    def _output(self, program: str, *args: str | Path, stdin: str = "") -> str:
        result = self.run(program, *args, stdin=stdin)
        if result.returncode != 0:
            raise RuntimeError(f"{program} {' '.join(map(str, args))}: {result.stderr}")
        return result.stdout

    def _write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        return path
