"""Loopback ports that nobody else takes between our choosing them and a child binding them.

They lie below the kernel's ephemeral range, so no outgoing connection gets one, and each process draws
from blocks that it has locked, so parallel test workers never get the same one.
"""

import socket
from collections.abc import Iterator

_BLOCK_SIZE = 200
_BLOCKS = range(20000, 32000, _BLOCK_SIZE)
_held_locks: list[socket.socket] = []


def _lock(block: int) -> bool:
    # A name in the abstract socket namespace is a lock that ends with its process and leaves no file.
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0lb-operator-ports-{block}")
    except OSError:
        lock.close()
        return False
    _held_locks.append(lock)
    return True


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def _own_ports() -> Iterator[int]:
    for block in filter(_lock, _BLOCKS):
        yield from filter(_is_free, range(block, block + _BLOCK_SIZE))


_ports = _own_ports()


def free_port() -> int:
    """A port that this function never returns again, in any process, while this one lives."""
    return next(_ports)
