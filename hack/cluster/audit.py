"""The API server's own record of who asked for what."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .api import Json
from .kinds import Kind

WRITE_VERBS = ["create", "update", "patch", "delete", "deletecollection"]

POLICY: Json = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": ["system:apiserver"]},
        {"level": "Request", "verbs": WRITE_VERBS},
        {"level": "Metadata"},
    ],
}


@dataclass(frozen=True)
class Request:
    verb: str
    resource: str
    subresource: str
    namespace: str
    name: str
    code: int
    body: Any
    api_version: str = field(repr=False)
    uri: str = field(repr=False)
    user: str = field(repr=False)
    user_agent: str = field(repr=False)

    @property
    def kind(self) -> Kind:
        return Kind(self.api_version, self.resource)

    @property
    def ref(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def _request(entry: Json) -> Request:
    target = entry.get("objectRef", {})
    return Request(
        verb=entry["verb"],
        resource=target.get("resource", ""),
        subresource=target.get("subresource", ""),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
        code=entry.get("responseStatus", {}).get("code", 0),
        body=entry.get("requestObject"),
        api_version="/".join(target[key] for key in ("apiGroup", "apiVersion") if target.get(key)),
        uri=entry["requestURI"],
        user=entry["user"].get("username", ""),
        user_agent=entry.get("userAgent", ""),
    )


def _is_first_record(entry: Json) -> bool:
    # A watch is recorded when it opens, and again when it ends.
    return (entry["verb"], entry["stage"]) != ("watch", "ResponseComplete")


class AuditLog:
    def __init__(self, path: Path):
        self.path = path

    def mark(self) -> int:
        """A position to pass as `since`."""
        return self.path.stat().st_size

    def requests(self, since: int, resource: str = "", agent: str = "lb-operator") -> list[Request]:
        """Requests, refused ones too, whose User-Agent starts with `agent`: by default the operator's."""
        with self.path.open("rb") as log:
            # A mark may fall inside a line. From one byte earlier, the first piece is never a whole one.
            log.seek(max(since - 1, 0))
            lines = log.read().split(b"\n")[1 if since else 0 : -1]
        found = map(_request, filter(_is_first_record, map(json.loads, lines)))
        return [one for one in found if one.user_agent.startswith(agent) and resource in ("", one.resource)]

    def writes(self, since: int, resource: str = "", agent: str = "lb-operator") -> list[Request]:
        return [one for one in self.requests(since, resource, agent) if one.verb in WRITE_VERBS]
