"""Watches for anything being taken away, if only for a moment."""

from collections.abc import Iterator
from typing import NamedTuple

from hack.cluster import Api, Json, Recorder
from hack.cluster.api import ref_of
from hack.cluster.kinds import DAEMON_SET, NODE, POD, Kind
from hack.cluster.objects import taint_text

ALIVE = "its life"


class Loss(NamedTuple):
    """`subject` is a node's name or "pods/namespace/name"; `what` is a mark, or ALIVE."""

    subject: str
    what: str


def taint_mark(taint: Json) -> str:
    return f"taint {taint_text(taint)}" + (f" since {taint['timeAdded']}" if "timeAdded" in taint else "")


def marks_of(node: Json) -> set[str]:
    """Labels and taints in one notation: "label KEY=VALUE" and "taint KEY=VALUE:EFFECT[ since TIME]"."""
    labels = {f"label {key}={value}" for key, value in node["metadata"].get("labels", {}).items()}
    return labels | set(map(taint_mark, node["spec"].get("taints", [])))


class Vigil:
    """Compares each stored version of every node, pod and DaemonSet with the one before it."""

    def __init__(self, api: Api):
        self._api = api
        self._recorders: dict[Kind, Recorder] = {}
        self._last: dict[str, tuple[int, set[str]]] = {}
        self._losses: list[Loss] = []
        self.resume()

    def take_losses(self) -> list[Loss]:
        """All since the last call, in order. A node that is deleted loses nothing."""
        # The next watches open before these close, so nothing falls between them.
        recorders = self._recorders
        self.resume()
        self._finish(recorders)
        losses, self._losses = self._losses, []
        return losses

    def pause(self) -> None:
        """For a restart of the API server. Keep the operator from writing until `resume`."""
        self._finish(self._recorders)

    def resume(self) -> None:
        self._recorders = {kind: Recorder(self._api, kind) for kind in (NODE, POD, DAEMON_SET)}

    def close(self) -> None:
        for recorder in self._recorders.values():
            recorder.close()

    def _finish(self, recorders: dict[Kind, Recorder]) -> None:
        for kind, recorder in recorders.items():
            recorder.catch_up()
            recorder.close()
            for event in recorder.events:
                self._losses += self._compare(kind, event)

    def _compare(self, kind: Kind, event: Json) -> Iterator[Loss]:
        item, metadata = event["object"], event["object"]["metadata"]
        version, had = self._last.get(metadata["uid"], (0, set()))
        if int(metadata["resourceVersion"]) <= version:
            return
        if kind == NODE:
            subject, has = ref_of(item), marks_of(item)
        else:
            dying = event["type"] == "DELETED" or "deletionTimestamp" in metadata
            subject, has = f"{kind.plural}/{ref_of(item)}", set() if dying else {ALIVE}
        self._last[metadata["uid"]] = (int(metadata["resourceVersion"]), has)
        yield from (Loss(subject, what) for what in sorted(had - has))
