"""Child processes that log to a file and cannot outlive us."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from .wait import eventually

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl
_INHERITED = ("PATH", "TMPDIR", "ASAN_OPTIONS", "ASAN_SYMBOLIZER_PATH", "LSAN_OPTIONS", "UBSAN_OPTIONS")


def clean_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """An environment that cannot lead to the developer's cluster: no KUBECONFIG, real HOME or proxy."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # Not even root can create a folder in /proc, so no tool leaves a cache there.
    return {**inherited, "HOME": "/proc/nonexistent", **(extra or {})}


def _die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class Process:
    """Starts at once. The kernel kills it when the starting thread ends, so start it on the main one."""

    def __init__(self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None):
        self.name = Path(command[0]).name
        self.log_path = log
        with log.open("ab") as output:
            self._popen = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=log.parent,
                env=clean_environment(env),
                # Ctrl-C reaches only us, and we stop the children in order.
                start_new_session=True,
                preexec_fn=_die_with_parent,
            )

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def running(self) -> bool:
        return self._popen.poll() is None

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait_until(self, check: Callable[[], object], what: str, timeout: float = 90) -> None:
        """Like `eventually`, but gives up at once, showing the log, if the process ends."""

        def alive_and_true() -> object:
            if not self.running:
                raise RuntimeError(f"{self.name} exited with {self.wait()}:\n{self.log()[-4000:]}")
            return check()

        eventually(alive_and_true, what, timeout)

    def send_signal(self, number: signal.Signals) -> None:
        self._popen.send_signal(number)

    def wait(self, timeout: float = 30) -> int:
        return self._popen.wait(timeout)

    def stop(self, timeout: float = 20) -> int:
        """Sends SIGTERM, then SIGKILL if that is not enough. Returns the exit status."""
        self.send_signal(signal.SIGTERM)
        self.send_signal(signal.SIGCONT)
        try:
            return self.wait(timeout)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self._popen.kill()
        return self.wait()
