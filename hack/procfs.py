"""What the kernel has counted for a process."""

import contextlib
import ctypes
import os
import time
from pathlib import Path

MIB = 1 << 20


def bytes_in(path: Path, field: str) -> int:
    """A "Field: 123 kB" line of a file in /proc."""
    fields = dict(line.split(":", 1) for line in path.read_text().splitlines())
    return int(fields[field].split()[0]) * 1024


def resident(pid: int) -> int:
    return bytes_in(Path(f"/proc/{pid}/status"), "VmRSS")


def peak_resident(pid: int) -> int:
    return bytes_in(Path(f"/proc/{pid}/status"), "VmHWM")


def children(pid: int) -> list[int]:
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{pid}\n" in status.read_text():
                found.append(int(status.parent.name))
    return found


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def cpu_seconds(pid: int) -> float:
    """User and system time, also of threads that have ended. The clock has nanoseconds; `stat` only ticks."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)
