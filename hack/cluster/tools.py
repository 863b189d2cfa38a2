"""Where the programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")


def tool(name: str) -> Path:
    """A program of the test environment. $K8S_BIN selects another Kubernetes release."""
    folder = ROOT / ".tools/test/bin"
    if name in _CONTROL_PLANE and os.environ.get("K8S_BIN"):
        folder = Path(os.environ["K8S_BIN"]).absolute()
    return _existing(folder / name, "`make test` installs it")


def operator_binary() -> Path:
    path = Path(os.environ.get("LB_OPERATOR") or ROOT / "build/lb-operator").absolute()
    return _existing(path, "run `make build`, or set LB_OPERATOR")


def debian_folder(name: str) -> Path:
    """Where the Makefile has hack/install-debian-tools unpack a tool."""
    return (ROOT / ".tools" / name).resolve()


def debian_environment(name: str) -> dict[str, str]:
    """What the programs in that folder need to find their libraries."""
    folders = ("lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu", f"usr/lib/x86_64-linux-gnu/{name}")
    return {"LD_LIBRARY_PATH": ":".join(str(debian_folder(name) / one) for one in folders)}


def _existing(path: Path, remedy: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: {remedy}")
    return path
