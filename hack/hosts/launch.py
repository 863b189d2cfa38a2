"""Becomes a container's process: launch.py PLAN, where PLAN is the JSON that runtime.py writes.

It runs as a script of its own, since only a new process may leave its mount namespace and its root.
"""

import ctypes
import json
import os
import signal
import sys
from pathlib import Path

_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE = 1, 32, 4096, 16384
_libc = ctypes.CDLL(None, use_errno=True)


def mount(source: str, target: Path, flags: int, kind: bytes | None = None) -> None:
    if _libc.mount(source.encode(), bytes(target), kind, ctypes.c_ulong(flags), None) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(target))


def make_read_only(target: Path) -> None:
    # A user namespace may not lift these three from a mount that it inherited.
    locked = os.statvfs(target).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    mount("", target, _REMOUNT | _BIND | _READ_ONLY | locked)


def bind(source: str, target: Path, read_only: bool) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        if Path(source).is_dir():
            target.mkdir()
        else:
            target.touch()
    mount(source, target, _BIND | _RECURSIVE)
    if read_only:
        make_read_only(target)


def main() -> None:
    plan = json.loads(sys.argv[1])
    root = Path(plan["root"])
    os.umask(0o022)
    os.unshare(os.CLONE_NEWNS | os.CLONE_NEWUTS)
    _libc.sethostname(plan["hostname"].encode(), len(plan["hostname"]))
    mount("tmpfs", root, 0, b"tmpfs")
    root.chmod(0o755)
    (root / "tmp").mkdir()
    (root / "tmp").chmod(0o1777)
    for target, source, read_only in plan["mounts"]:
        bind(source, root / target.lstrip("/"), read_only)
    (root / "dev/fd").symlink_to("/proc/self/fd")
    if plan["readOnlyRoot"]:
        make_read_only(root)
    os.chroot(root)
    os.chdir(plan["workingDir"])
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(plan["command"][0], plan["command"], plan["env"])


if __name__ == "__main__":
    main()
