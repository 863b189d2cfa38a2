"""The images that the hosts can pull, made of this machine's own files."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hack.cluster import operator_binary, tool
from hack.cluster.tools import debian_environment, debian_folder

LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
_SHELL_TOOLS = ("/bin", "/usr/bin", "/etc/alternatives")


@dataclass(frozen=True)
class Image:
    entrypoint: list[str]
    # From a path in the container to one on this machine.
    files: Mapping[str, str]
    user: int = 0
    env: Mapping[str, str] = field(default_factory=dict)


def machine_files(*paths: str) -> dict[str, str]:
    return {path: path for path in paths if Path(path).exists()}


def repository(reference: str) -> str:
    """The last part of an image's name: `traefik` for docker.io/library/traefik:v3."""
    return re.split("[:@]", reference.rpartition("/")[2])[0]


def standard_images() -> dict[str, Image]:
    """By repository; any tag will do. `shell` is for pods that a test makes up."""
    shell = machine_files(*_SHELL_TOOLS)
    return {
        "traefik": Image(["traefik"], {**shell, "/usr/local/bin/traefik": str(tool("traefik"))}),
        "lb-operator": _operator_image(),
        "shell": Image([], shell),
    }


def _operator_image() -> Image:
    """Like the Dockerfile's, it has no shell. It has BIRD once `make bgp-test` has installed that."""
    program = str(operator_binary())
    loaded = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    folders = {str(Path(path).parent) for path in re.findall(r"=> (/.*) \(0x", loaded)}
    own = [folder for folder in folders if not folder.startswith(LIBRARIES)]
    files = {**machine_files(*own), "/usr/bin/lb-operator": program}
    if (bird := debian_folder("bird")).exists():
        files |= {str(bird): str(bird), "/usr/bin/bird": f"{bird}/usr/sbin/bird"}
    return Image(["/usr/bin/lb-operator"], files, 65532, debian_environment("bird"))
