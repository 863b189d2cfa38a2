"""A small Kubernetes client: one kept-alive connection per thread."""

import http.client
import json
import select
import ssl
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .kinds import NAMESPACE, SERVICE_ACCOUNT, Kind

Json = dict[str, Any]

USER_AGENT = "test-client"


class ApiError(Exception):
    def __init__(self, request: str, code: int, body: str):
        self.code = code
        self.message: str = json.loads(body).get("message", body) if body.startswith("{") else body
        super().__init__(f"{request}: {code} {self.message}")


def kind_of(manifest: Json) -> Kind:
    return Kind.named(manifest["apiVersion"], manifest["kind"])


def ref_of(manifest: Json) -> str:
    metadata = manifest["metadata"]
    return "/".join(metadata[key] for key in ("namespace", "name") if metadata.get(key))


class Api:
    """Objects are addressed by a Kind and a ref: "name" or "namespace/name" (see Kind.path)."""

    def __init__(self, port: int, ca: Path, token: str, host: str = "127.0.0.1"):
        self._host, self._port = host, port
        self._tls = ssl.create_default_context(cafile=ca)
        self._connections: dict[int, http.client.HTTPSConnection] = {}
        self.headers = {"Authorization": f"Bearer {token}", "User-Agent": USER_AGENT}

    def connect(self, timeout: float | None = 60) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self._host, self._port, context=self._tls, timeout=timeout)

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def request(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> Json:
        """Raises ApiError unless the status is 2xx. A reply that is not JSON comes as {"text": ...}."""
        connection = self._connection()
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        try:
            connection.request(method, path, payload, {**self.headers, "Content-Type": content_type})
            response = connection.getresponse()
            text = response.read().decode()
        except BaseException:
            connection.close()
            raise
        if response.status >= 300:
            raise ApiError(f"{method} {path}", response.status, text)
        reply: Json = json.loads(text) if text.startswith("{") else {"text": text}
        return reply

    def get(self, kind: Kind, ref: str) -> Json:
        return self.request("GET", kind.path(ref))

    def find(self, kind: Kind, ref: str) -> Json | None:
        return self._unless(404, "GET", kind.path(ref))

    def items(self, kind: Kind, namespace: str = "", **query: str) -> list[Json]:
        found: list[Json] = self.request("GET", f"{kind.path(namespace + '/')}?{urlencode(query)}")["items"]
        return found

    def create(self, manifest: Json) -> Json:
        namespace = manifest["metadata"].get("namespace", "")
        return self.request("POST", kind_of(manifest).path(f"{namespace}/"), manifest)

    def apply(self, manifest: Json) -> Json:
        """Server-side apply: creates or updates, and drops the fields that the last apply had."""
        path = f"{kind_of(manifest).path(ref_of(manifest))}?fieldManager={USER_AGENT}&force=true"
        return self.request("PATCH", path, manifest, "application/apply-patch+yaml")

    def replace(self, manifest: Json) -> Json:
        return self.request("PUT", kind_of(manifest).path(ref_of(manifest)), manifest)

    def patch(self, kind: Kind, ref: str, patch: Json, subresource: str = "") -> Json:
        """A merge patch: None removes a field."""
        path = f"{kind.path(ref)}/{subresource}".rstrip("/")
        return self.request("PATCH", path, patch, "application/merge-patch+json")

    def delete(self, kind: Kind, ref: str, **options: object) -> Json | None:
        """Takes DeleteOptions as keywords. Returns None if there was nothing to delete."""
        return self._unless(404, "DELETE", kind.path(ref), options or None)

    def ensure_namespace(self, name: str) -> None:
        """With the default ServiceAccount, which pods need and no controller is there to make."""
        self._unless(409, "POST", NAMESPACE.path(), {"metadata": {"name": name}})
        self._unless(409, "POST", SERVICE_ACCOUNT.path(f"{name}/"), {"metadata": {"name": "default"}})

    def token_for(self, service_account: str, seconds: int = 24 * 3600) -> str:
        path = f"{SERVICE_ACCOUNT.path(service_account)}/token"
        return str(self.request("POST", path, {"spec": {"expirationSeconds": seconds}})["status"]["token"])

    def _unless(self, code: int, method: str, path: str, body: object = None) -> Json | None:
        try:
            return self.request(method, path, body)
        except ApiError as error:
            if error.code != code:
                raise
        return None

    def _connection(self) -> http.client.HTTPSConnection:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = self.connect()
        connection = self._connections[thread]
        if connection.sock and _closed_by_peer(connection.sock.fileno()):
            connection.close()
        return connection


def _closed_by_peer(descriptor: int) -> bool:
    # An idle connection has nothing to read but its end.
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(0))
