"""Debian's keepalived on a test host, as a peer of the agent and as the yardstick."""

import os
import platform
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

from hack.cluster import ROOT, Process

from .network import Host

_PACKAGES = ROOT / ".tools/keepalived"


class Keepalived:
    """Unicast VRRPv3 for each address, with the router ID that the agent would use. It starts as a backup.

    `settings` go into each instance. With `check_proxy`, it holds nothing while port 80 is closed.
    The addresses in `followers` move with the first instance.
    """

    def __init__(
        self,
        host: Host,
        peers: Sequence[Host],
        vrids: Mapping[str, int],
        folder: Path,
        settings: Sequence[str] = (),
        check_proxy: bool = False,
        followers: Sequence[str] = (),
    ):
        self._host, self._folder, self._addresses = host, folder, [*vrids, *followers]
        folder.mkdir(parents=True, exist_ok=True)
        lines = ["global_defs {", "vrrp_version 3", "script_user root", "}"]
        if check_proxy:
            # It runs a script once a second at most.
            script = "script \"/bin/bash -c ':</dev/tcp/127.0.0.1/80'\""
            lines += ["vrrp_script proxy {", script, "interval 1", "timeout 1", "}"]
            settings = [*settings, "track_script {", "proxy", "}"]
        for number, (address, vrid) in enumerate(vrids.items()):
            own, *others = (one.ip6 if ":" in address else one.ip for one in (host, *peers))
            lines += [f"vrrp_instance address{number} {{", "interface eth0", f"virtual_router_id {vrid}"]
            lines += [*settings, f"unicast_src_ip {own}", "unicast_peer {", *others, "}"]
            if followers and number == 0:
                lines += ["virtual_ipaddress_excluded {", *followers, "}"]
            lines += ["virtual_ipaddress {", address, "}", "}"]
        (folder / "keepalived.conf").write_text("\n".join(lines) + "\n")
        self.process = self._run()

    def restart(self) -> None:
        """Also removes the addresses that a killed one left behind."""
        self.close()
        self._host.configure(*(f"address flush dev eth0 to {address}" for address in self._addresses))
        self.process = self._run()

    def pids(self) -> list[int]:
        """The parent, and the child that speaks VRRP."""
        return [self.process.pid, int((self._folder / "vrrp.pid").read_text())]

    def takeovers(self) -> int:
        return self.process.log().count("Entering MASTER STATE")

    def kill(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        self.process.stop()

    def _run(self) -> Process:
        program = _PACKAGES / "usr/sbin/keepalived"
        if not program.exists():
            raise FileNotFoundError(f"{program} is missing: `make keepalived-test` installs it")
        for stale in self._folder.glob("*.pid"):
            stale.unlink()
        libraries = (f"{_PACKAGES}/{prefix}/{platform.machine()}-linux-gnu" for prefix in ("usr/lib", "lib"))
        return self._host.start(
            program,
            *("--dont-fork", "--log-console", "--no-syslog", "--vrrp"),
            f"--use-file={self._folder}/keepalived.conf",
            f"--pid={self._folder}/main.pid",
            f"--vrrp_pid={self._folder}/vrrp.pid",
            log=self._folder / "log",
            env={"LD_LIBRARY_PATH": ":".join(libraries)},
        )
