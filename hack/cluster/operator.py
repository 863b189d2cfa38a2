"""The lb-operator binary: as a running operator, and as a command."""

import http.client
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .api import Api
from .chart import OPERATOR_NAMESPACE
from .kinds import HOST_INVENTORY, LOAD_BALANCER, NODE, NODE_PROFILE, Kind
from .metrics import Metrics
from .ports import free_port
from .process import Process, clean_environment
from .tools import operator_binary
from .wait import TIMEOUT

_SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|WARNING: ThreadSanitizer|: runtime error: ")
_OUTSTANDING_WORK = (
    "workqueue_depth",
    "controller_runtime_active_workers",
    "lb_operator_pending_statuses",
    "lb_operator_pending_events",
)
_FULLY_WATCHED = (NODE, LOAD_BALANCER, NODE_PROFILE, HOST_INVENTORY)


def check_sanitizers(output: str) -> None:
    if report := _SANITIZER_REPORT.search(output):
        raise AssertionError(f"sanitizer report:\n{output[max(report.start() - 200, 0) :]}")


def run_cli(
    *args: str | Path, env: Mapping[str, str] | None = None, stdin: str = "", timeout: float = 60
) -> subprocess.CompletedProcess[str]:
    """Runs lb-operator to its end, with no way to find a cluster but what `args` and `env` give."""
    result = subprocess.run(
        [operator_binary(), *args],
        input=stdin,
        env=clean_environment(env),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    check_sanitizers(result.stderr)
    return result


def http_get(port: int, path: str, host: str = "127.0.0.1") -> tuple[int, str]:
    """The status and the body; status 0 if nothing answers."""
    connection = http.client.HTTPConnection(host, port, timeout=10)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    except OSError as error:
        return 0, str(error)
    finally:
        connection.close()


class Operator:
    """One operator, on ports of its own. The log file runs on across restarts.

    `flags` win over the defaults for --kubeconfig, --namespace and the two addresses.
    """

    process: Process

    def __init__(
        self,
        api: Api,
        kubeconfig: Path | None,
        log: Path,
        flags: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ):
        self._api, self._log_path, self._env = api, log, env
        self._expected_running = False
        self.metrics_port, self.health_port = free_port(), free_port()
        defaults = {
            "--kubeconfig": kubeconfig,
            "--namespace": OPERATOR_NAMESPACE,
            "--metrics-bind-address": f"127.0.0.1:{self.metrics_port}",
            "--health-probe-bind-address": f"127.0.0.1:{self.health_port}",
        }
        given = {flag.partition("=")[0] for flag in flags}
        self.flags = [*flags, *(f"{k}={v}" for k, v in defaults.items() if v and k not in given)]

    def start(self, wait: bool = True) -> None:
        self.process = Process([operator_binary(), *self.flags], self._log_path, self._env)
        self._expected_running = True
        if wait:
            self.wait_ready()

    def stop(self) -> None:
        """Sends SIGTERM, and fails unless the operator was still running and exits with 0."""
        self._expected_running = False
        if not self.process.running:
            raise AssertionError(f"the operator had exited with {self.process.wait()}")
        if status := self.process.stop():
            raise AssertionError(f"the operator exited with {status} on SIGTERM")

    def kill(self) -> None:
        self._expected_running = False
        self.process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def send_signal(self, number: signal.Signals) -> None:
        self.process.send_signal(number)

    def wait_exit(self, timeout: float = TIMEOUT) -> int:
        """For an exit that the test expects; any other fails it."""
        status = self.process.wait(timeout)
        self._expected_running = False
        return status

    def close(self) -> None:
        try:
            if self._expected_running:
                self.stop()
        finally:
            check_sanitizers(self.log())

    def log(self) -> str:
        return self._log_path.read_text(errors="replace")

    def probe(self, path: str) -> int:
        return http_get(self.health_port, path)[0]

    def wait_ready(self, timeout: float = TIMEOUT) -> None:
        self.process.wait_until(lambda: self.probe("/readyz") == 200, "/readyz to pass", timeout)

    def metrics(self) -> Metrics:
        status, body = http_get(self.metrics_port, "/metrics")
        if status != 200:
            raise AssertionError(f"/metrics: {status} {body}")
        return Metrics(body)

    def settle(self, timeout: float = TIMEOUT) -> None:
        """The barrier before a "nothing happened" assertion. It writes nothing.

        Returns once the operator has seen every change so far to nodes and to its three kinds, its own
        writes included, and has no work queued or running. Timers that have yet to fire do not count.
        """
        self.process.wait_until(self._is_settled, "the operator to settle", timeout)

    def _is_settled(self) -> bool:
        # Idle with the same count of work before and after the lists, it cannot have written in between.
        before = self.metrics()
        if not _is_idle(before) or not all(self._has_seen(kind, before) for kind in _FULLY_WATCHED):
            return False
        after = self.metrics()
        return _is_idle(after) and after.value("workqueue_adds_total") == before.value("workqueue_adds_total")

    def _has_seen(self, kind: Kind, metrics: Metrics) -> bool:
        versions = [int(item["metadata"]["resourceVersion"]) for item in self._api.items(kind)]
        seen = metrics.value("lb_operator_informer_last_resource_version", informer=kind.plural)
        cached = metrics.value("lb_operator_informer_objects", informer=kind.plural)
        return seen >= max(versions, default=0) and cached == len(versions)


def _is_idle(metrics: Metrics) -> bool:
    return not any(map(metrics.value, _OUTSTANDING_WORK))
