"""Undoes a test on a shared control plane, going by the audit log."""

from . import chart
from .api import Api, ApiError, ref_of
from .audit import Request
from .control_plane import ControlPlane
from .kinds import Kind

_NOT_STORED = ("authentication.k8s.io/", "authorization.k8s.io/")


def reset(cluster: ControlPlane, since: int) -> None:
    """Deletes all that was created after the audit mark, and restores the chart's RBAC if it was touched.

    Namespaces stay, empty: finishing their deletion takes a controller, and many seconds.
    """
    cluster.stop_controller_manager()
    writes = cluster.audit.writes(since, agent="")
    created = {(write.kind, write.namespace, write.name) for write in writes if _is_leftover(write)}
    for kind, namespace, name in created:
        # The log has no name for an object made with generateName.
        refs = [f"{namespace}/{name}"] if name else map(ref_of, cluster.api.items(kind, namespace))
        for ref in refs:
            _remove(cluster.api, kind, ref)
    if any(write.name.startswith(chart.RELEASE) and _is_access(write) for write in writes):
        chart.install_access(cluster.api)


def _is_access(write: Request) -> bool:
    return write.api_version.startswith(("rbac.", "admissionregistration."))


def _is_leftover(write: Request) -> bool:
    permanent = write.resource == "namespaces" or (write.resource, write.name) == (
        "serviceaccounts",
        "default",
    )
    stored = not write.subresource and not write.api_version.startswith(_NOT_STORED)
    return write.code == 201 and stored and not permanent


def _remove(api: Api, kind: Kind, ref: str) -> None:
    reply = api.delete(kind, ref, gracePeriodSeconds=0, propagationPolicy="Background")
    if reply and reply["metadata"].get("finalizers"):
        try:
            api.patch(kind, ref, {"metadata": {"finalizers": None}})
        except ApiError as error:
            if error.code != 404:
                raise
