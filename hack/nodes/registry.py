"""The registry that the machines pull from, in place of every other."""

import hashlib
import http.server
import io
import json
import re
import tarfile
import threading
from pathlib import Path

from hack.cluster import Json

from .machine import GATEWAY

_PORT = 5000
_OCI = "application/vnd.oci.image"
# By the last part of an image's name. Their programs are on the machines' disk.
_STAND_INS = {
    "pause": ["/bin/sleep", "infinity"],
    "traefik": ["/bin/traefik"],
    "whoami": ["/bin/whoami", "80", "5353"],
}


class Registry(http.server.ThreadingHTTPServer):
    """Serves `image`, an OCI layout, as lb-operator, and the stand-ins. Any tag will do."""

    def __init__(self, image: Path):
        super().__init__((GATEWAY, _PORT), _Handler)
        self.blobs = {f"sha256:{path.name}": path.read_bytes() for path in image.glob("blobs/sha256/*")}
        self.manifests = {name: self._add_stand_in(command) for name, command in _STAND_INS.items()}
        self.manifests["lb-operator"] = json.loads((image / "index.json").read_text())["manifests"][0][
            "digest"
        ]
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_bind(self) -> None:
        # The base class would look its own name up.
        self.socket.bind(self.server_address)

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def _add(self, media_type: str, content: bytes) -> Json:
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        self.blobs[digest] = content
        return {"mediaType": f"{_OCI}.{media_type}", "digest": digest, "size": len(content)}

    def _add_stand_in(self, entrypoint: list[str]) -> str:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.addfile(tarfile.TarInfo("stand-in"))
        layer = self._add("layer.v1.tar", archive.getvalue())
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {"Entrypoint": entrypoint, "Env": ["PATH=/bin"]},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        }
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_OCI}.manifest.v1+json",
            "config": self._add("config.v1+json", json.dumps(config).encode()),
            "layers": [layer],
        }
        return str(self._add("manifest.v1+json", json.dumps(manifest).encode())["digest"])


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Registry

    def do_HEAD(self) -> None:
        self._begin_reply()

    def do_GET(self) -> None:
        self.wfile.write(self._begin_reply())

    def log_message(self, *_: object) -> None:
        pass

    def _begin_reply(self) -> bytes:
        *_, name, kind, reference = re.sub(r"\?.*", "", self.path).split("/")
        digest = reference if reference.startswith("sha256:") else self.server.manifests.get(name, "")
        if digest not in self.server.blobs:
            self.send_error(404)
            return b""
        content = self.server.blobs[digest]
        self.send_response(200)
        if kind == "manifests":
            self.send_header("Content-Type", json.loads(content).get("mediaType", f"{_OCI}.manifest.v1+json"))
        self.send_header("Docker-Content-Digest", digest)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content
