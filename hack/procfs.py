"""What the kernel has counted for a process."""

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


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def cpu_seconds(pid: int) -> float:
    """User and system time of the living threads. The scheduler counts nanoseconds; `stat` has only ticks."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
