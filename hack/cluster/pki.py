"""A certificate authority for one test run."""

import secrets
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .tools import tool

LOOPBACK_NAMES = "IP:127.0.0.1,IP:::1,DNS:localhost"


@dataclass(frozen=True)
class KeyPair:
    cert: Path
    key: Path


class Authority:
    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._root = self._create("/CN=throwaway-ca", "-addext", "keyUsage=critical,keyCertSign")
        self.cert = self._root.cert

    def server(self, names: str = LOOPBACK_NAMES) -> KeyPair:
        """A serving certificate; `names` is an OpenSSL subjectAltName."""
        return self._issue("/CN=server", "extendedKeyUsage=serverAuth", f"subjectAltName={names}")

    def client(self, user: str, *groups: str) -> KeyPair:
        subject = "".join(f"/O={group}" for group in groups) + f"/CN={user}"
        return self._issue(subject, "extendedKeyUsage=clientAuth")

    def _issue(self, subject: str, *extensions: str) -> KeyPair:
        options: list[str | Path] = ["-CA", self._root.cert, "-CAkey", self._root.key]
        for extension in ("basicConstraints=critical,CA:FALSE", *extensions):
            options += ["-addext", extension]
        return self._create(subject, *options)

    def _create(self, subject: str, *options: str | Path) -> KeyPair:
        stem = self._folder / secrets.token_hex(4)
        pair = KeyPair(stem.with_suffix(".crt"), stem.with_suffix(".key"))
        command: list[str | Path] = [tool("openssl"), "req", "-x509", "-noenc", "-days", "30"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", subject]
        command += ["-out", pair.cert, "-keyout", pair.key, *options]
        subprocess.run(command, check=True, capture_output=True)
        return pair
