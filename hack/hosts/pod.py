"""A pod's life under a kubelet: its volumes and network, its containers, its status and its end."""

import contextlib
import copy
import functools
import http.client
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from hack.cluster import ApiError, ControlPlane, Json
from hack.cluster.api import ref_of
from hack.cluster.kinds import POD
from hack.cluster.objects import now

from .container import Container, ImageMissing
from .images import Image, repository
from .inputs import Inputs
from .network import Host, Namespace
from .pod_network import PodNetwork
from .pod_spec import ConfigError
from .runtime import Run

_TICK = 0.05
_CONFIG_MAP_REFRESH = 2.0
API_FAILURES = (ApiError, OSError, http.client.HTTPException)


class Pod:
    """While its host is cut off, a pod runs on, but hears of no deletion and reports nothing."""

    def __init__(
        self, cluster: ControlPlane, pod: Json, host: Host, images: Mapping[str, Image], folder: Path
    ):
        self.ref, self.host = ref_of(pod), host
        # The grace period, once the pod has been deleted.
        self.deleted_with: float | None = None
        self._api, self._pod, self._images, self._folder = cluster.api, copy.deepcopy(pod), images, folder
        self._spec = self._pod["spec"]
        self._inputs = Inputs(cluster, self._pod, folder)
        self._network: Namespace = host
        self._init = [self._container(spec) for spec in self._spec.get("initContainers", [])]
        self.containers = [self._container(spec) for spec in self._spec["containers"]]
        self._reported: Json = {}
        self._transitions: dict[str, tuple[bool, str]] = {}
        self._problem = ""
        self._ending, self._aborted = threading.Event(), threading.Event()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._thread = threading.Thread(target=self._live, daemon=True)
        self._thread.start()

    def abort(self) -> None:
        """Kills it, and tells the API server nothing."""
        self._aborted.set()
        self._stop(0)
        self._thread.join()

    def _container(self, spec: Json) -> Container:
        log = self._folder / f"{spec['name']}.log"
        return Container(self._pod, spec, self.host, log, functools.partial(self._start, spec, log))

    def _start(self, spec: Json, log: Path) -> Run:
        if not (image := self._images.get(repository(spec["image"]))):
            raise ImageMissing(f'Back-off pulling image "{spec["image"]}"')
        return Run(self._pod, spec, image, self._inputs, self._network, log)

    def _live(self) -> None:
        self._folder.mkdir(parents=True)
        self._connect()
        self._worker.start()
        refreshed = time.monotonic()
        while (self.deleted_with is None or not self.host.connected) and self._tick():
            if self.host.connected and time.monotonic() > refreshed + _CONFIG_MAP_REFRESH:
                refreshed = time.monotonic()
                with contextlib.suppress(ConfigError, *API_FAILURES):
                    if any(one.running for one in self.containers):
                        self._inputs.refresh_volumes()
        # A kubelet allows a second even to a pod that is deleted with no grace.
        self._stop(max(self.deleted_with or 0, 1))
        while self._worker.is_alive() and self._tick():
            pass
        self._worker.join()
        if self._network is not self.host:
            self._network.close()
        while self._tick() and not self._remove():
            pass

    def _tick(self) -> bool:
        if self._aborted.wait(_TICK):
            return False
        self._report()
        return True

    def _connect(self) -> None:
        host_addresses = pod_addresses = [self.host.ip, self.host.ip6]
        if not self._spec.get("hostNetwork"):
            self._network = PodNetwork(self.host, self._spec)
            pod_addresses = [self._network.ip]
        self._pod["status"] = {"startTime": now()}
        for name, addresses in (("hostIP", host_addresses), ("podIP", pod_addresses)):
            self._pod["status"] |= {name: addresses[0], f"{name}s": [{"ip": one} for one in addresses]}

    def _work(self) -> None:
        while not self._mount():
            if self._ending.wait(0.5):
                return
        policy = self._spec["restartPolicy"]
        for container in self._init:
            container.supervise("Never" if policy == "Never" else "OnFailure")
            if container.exit_code != 0:
                return
        threads = [
            threading.Thread(target=one.supervise, args=[policy], daemon=True) for one in self.containers
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def _mount(self) -> bool:
        if not self.host.connected:
            return False
        try:
            self._inputs.write_volumes()
        except (ConfigError, *API_FAILURES) as error:
            self._problem = str(error)
            return False
        self._problem = ""
        return True

    def _stop(self, grace: float) -> None:
        self._ending.set()
        for container in (*self._init, *self.containers):
            threading.Thread(target=container.stop, args=[grace], daemon=True).start()

    def _report(self) -> None:
        if not self.host.connected:
            # The control plane may change the status meanwhile, so it is written again afterwards.
            self._reported = {}
        elif (status := self._status()) != self._reported:
            patch = {"metadata": {"uid": self._pod["metadata"]["uid"]}, "status": status}
            try:
                self._api.patch(POD, self.ref, patch, "status")
                self._reported = status
            except API_FAILURES:
                self._aborted.wait(0.2)

    def _status(self) -> Json:
        containers = [one.status() for one in self.containers]
        ready = all(one["ready"] for one in containers)
        conditions = {
            "PodScheduled": True,
            "Initialized": all(one.exit_code == 0 for one in self._init),
            "ContainersReady": ready,
            "Ready": ready,
        }
        return {
            **self._pod["status"],
            "phase": self._phase(containers),
            "message": self._problem,
            "conditions": [self._condition(name, state) for name, state in conditions.items()],
            "initContainerStatuses": [one.status() for one in self._init],
            "containerStatuses": containers,
        }

    def _phase(self, containers: list[Json]) -> str:
        if not self._worker.is_alive():
            return "Succeeded" if all(one.exit_code == 0 for one in self.containers) else "Failed"
        return (
            "Pending"
            if any("waiting" in one["state"] and not one["lastState"] for one in containers)
            else "Running"
        )

    def _condition(self, name: str, state: bool) -> Json:
        if name not in self._transitions or self._transitions[name][0] != state:
            self._transitions[name] = (state, now())
        return {"type": name, "status": str(state), "lastTransitionTime": self._transitions[name][1]}

    def _remove(self) -> bool:
        if not self.host.connected:
            return False
        try:
            same = {"uid": self._pod["metadata"]["uid"]}
            self._api.delete(POD, self.ref, gracePeriodSeconds=0, preconditions=same)
        except API_FAILURES as error:
            return isinstance(error, ApiError) and error.code == 409
        return True
