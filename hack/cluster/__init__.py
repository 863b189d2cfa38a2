"""A real, throwaway Kubernetes control plane on loopback, and the means to drive the operator on it."""

from .api import Api, ApiError, Json
from .audit import AuditLog, Request
from .control_plane import ControlPlane
from .kinds import Kind
from .metrics import Metrics
from .operator import Operator, run_cli
from .ports import free_port
from .process import Process, clean_environment
from .tools import ROOT, operator_binary, tool
from .wait import eventually
from .watch import Recorder

__all__ = [
    "ROOT",
    "Api",
    "ApiError",
    "AuditLog",
    "ControlPlane",
    "Json",
    "Kind",
    "Metrics",
    "Operator",
    "Process",
    "Recorder",
    "Request",
    "clean_environment",
    "eventually",
    "free_port",
    "operator_binary",
    "run_cli",
    "tool",
]
