"""A cluster of emulated machines, each with a real kubelet, containerd and kube-proxy."""

from .cluster import Cluster
from .machine import GATEWAY, Machine

__all__ = ["GATEWAY", "Cluster", "Machine"]
