"""One run of a container: a process in a chroot, with the container's user and capabilities."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path, PurePosixPath

from hack.cluster import Json, clean_environment

from . import pod_spec, sandbox
from .images import LIBRARIES, Image, machine_files
from .inputs import Inputs
from .network import Namespace

_SETPRIV = "/.runtime/setpriv"
_PATH = "/usr/local/bin:/usr/bin:/bin"
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


class Run:
    def __init__(
        self, pod: Json, container: Json, image: Image, inputs: Inputs, network: Namespace, log: Path
    ):
        variables = inputs.environment(container)
        self._env = clean_environment(
            {"PATH": _PATH, "HOME": "/", "TMPDIR": "/tmp", **image.env, **variables}
        )
        self._setpriv = [
            _SETPRIV,
            *pod_spec.setpriv_options(pod, container, image, sandbox.has_one_user()),
            "--",
        ]
        root = log.with_suffix(".root")
        root.mkdir(exist_ok=True)
        plan = {
            "root": str(root),
            "hostname": (
                pod["spec"]["nodeName"] if pod["spec"].get("hostNetwork") else pod["metadata"]["name"]
            )[:63],
            "mounts": _mounts(container, image, inputs),
            "readOnlyRoot": container.get("securityContext", {}).get("readOnlyRootFilesystem", False),
            "workingDir": container.get("workingDir", "/"),
            "command": [*self._setpriv, *pod_spec.command_line(container, image, variables)],
            "env": self._env,
        }
        launch = [sys.executable, "-IS", str(Path(__file__).with_name("launch.py")), json.dumps(plan)]
        with log.open("ab") as output, network.entered():
            self._process = subprocess.Popen(
                launch, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
        self.pid = self._process.pid

    def wait(self) -> int:
        """The exit code, as a runtime reports it. What the process started ends with it."""
        status = self._process.wait()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        return status if status >= 0 else 128 - status

    def send_signal(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def execute(self, command: list[str], timeout: float) -> subprocess.CompletedProcess[str]:
        """Like `kubectl exec`. Raises subprocess.TimeoutExpired."""
        enter = [
            str(shutil.which("nsenter")),
            f"--target={self.pid}",
            "--net",
            "--uts",
            "--mount",
            "--root",
            "--wd",
        ]
        return subprocess.run(
            [*enter, *self._setpriv, *command], env=self._env, capture_output=True, text=True, timeout=timeout
        )


def _mounts(container: Json, image: Image, inputs: Inputs) -> list[tuple[str, str, bool]]:
    """Each is a target, a source and whether it is read-only. A folder comes before what lies in it."""
    files = {**machine_files(*LIBRARIES, "/proc/sys"), **image.files, _SETPRIV: str(shutil.which("setpriv"))}
    mounts = [(target, source, True) for target, source in files.items()]
    mounts += [(path, path, False) for path in ("/proc", *_DEVICES)]
    for one in container.get("volumeMounts", []):
        source = inputs.path(one["name"]) / one.get("subPath", "")
        # A kubelet makes the mount points inside a volume that it fills, since that is mounted read-only.
        for inner in container["volumeMounts"] if inputs.is_read_only(one["name"]) else []:
            path = PurePosixPath(inner["mountPath"])
            if PurePosixPath(one["mountPath"]) in path.parents and "subPath" not in inner:
                (source / path.relative_to(one["mountPath"])).mkdir(parents=True, exist_ok=True)
        mounts.append(
            (one["mountPath"], str(source), one.get("readOnly") or inputs.is_read_only(one["name"]))
        )
    return sorted(mounts)
