"""Records every state that objects pass through, for "not even for a moment" assertions."""

import contextlib
import http.client
import json
import socket
import threading
from typing import Self

from .api import Api, Json, ref_of
from .kinds import Kind
from .wait import eventually


class Recorder:
    """`with Recorder(api, NODE) as seen:` records from now on; leaving the block waits for the rest.

    The objects that exist at the start come first, as ADDED events. A watch cannot be resumed across an
    API server restart with certainty, so a broken one fails the test rather than leave a gap.
    """

    def __init__(self, api: Api, kind: Kind, namespace: str = ""):
        self._api, self._kind, self._namespace = api, kind, namespace
        path = kind.path(f"{namespace}/")
        listing = api.request("GET", path)
        self.events: list[Json] = [{"type": "ADDED", "object": item} for item in listing["items"]]
        self._connection = api.connect(timeout=None)
        version = listing["metadata"]["resourceVersion"]
        self._connection.request("GET", f"{path}?watch=1&resourceVersion={version}", headers=api.headers)
        self._thread = threading.Thread(target=self._read, args=[self._connection.getresponse()], daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self.catch_up()
        finally:
            self.close()

    def states(self, ref: str) -> list[Json]:
        """Each stored version of one object, oldest first."""
        objects = (event["object"] for event in self.events if event["type"] in ("ADDED", "MODIFIED"))
        return [item for item in objects if ref_of(item) == ref]

    def catch_up(self) -> None:
        def current() -> bool:
            if not self._thread.is_alive():
                raise RuntimeError(f"the recorder's watch on {self._kind.plural} broke")
            return self._versions() == {
                ref_of(item): item["metadata"]["resourceVersion"]
                for item in self._api.items(self._kind, self._namespace)
            }

        eventually(current, f"the recorder to catch up with {self._kind.plural}")

    def close(self) -> None:
        if self._connection.sock:
            with contextlib.suppress(OSError):
                # The plain socket's shutdown: the TLS one would pull its state from under the reader.
                socket.socket.shutdown(self._connection.sock, socket.SHUT_RDWR)
        self._thread.join()
        self._connection.close()

    def _versions(self) -> dict[str, str]:
        last = {ref_of(event["object"]): event for event in list(self.events)}
        return {
            ref: event["object"]["metadata"]["resourceVersion"]
            for ref, event in last.items()
            if event["type"] != "DELETED"
        }

    def _read(self, response: http.client.HTTPResponse) -> None:
        with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
            for line in response:
                event = json.loads(line)
                if event.get("type") not in ("ADDED", "MODIFIED", "DELETED"):
                    return
                self.events.append(event)
