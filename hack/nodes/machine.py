"""An emulated machine on the test's bridge, since a kubelet and kube-proxy change the whole kernel."""

import contextlib
import shlex
import socket
from pathlib import Path

from hack.cluster import ROOT
from hack.cluster.tools import debian_environment, debian_folder
from hack.hosts.network import BRIDGE, Network

# The bridge's address on the machines' segment, which is that of the docs.
GATEWAY = "192.0.2.254"
_DISK = ROOT / ".tools/node"
_QEMU = debian_folder("qemu")
_SHELL_PORT = 22


class Machine:
    """Starts to boot at once. Nothing that it writes reaches the disk's file."""

    def __init__(self, network: Network, number: int, folder: Path):
        self.name, self.ip = f"worker-{number}", f"192.0.2.{100 + number}"
        self.mac = f"02:00:00:00:02:{number:02x}"
        self.pod_subnet, self.pod_gateway = f"198.18.{number}.0/24", f"198.18.{number}.1"
        tap = f"tap{number}"
        network.configure(f"tuntap add {tap} mode tap", f"link set {tap} master {BRIDGE} up")
        kernel_flags = (
            "console=ttyS0 quiet panic=-1 no_timer_check mitigations=off root=/dev/nvme0n1 rootwait rw"
        )
        self._qemu = network.start(
            _QEMU / "usr/bin/qemu-system-x86_64",
            *("-accel", "tcg", "-cpu", "Nehalem", "-m", "2048", "-nodefaults", "-no-reboot"),
            *("-L", _QEMU / "usr/share/qemu", "-L", _QEMU / "usr/share/seabios"),
            *("-display", "none", "-serial", "stdio", "-kernel", _DISK / "vmlinuz"),
            *("-append", f"{kernel_flags} init=/init NODE={self.name} ADDRESS={self.ip} GATEWAY={GATEWAY}"),
            *("-drive", f"id=disk,if=none,format=raw,snapshot=on,file={_DISK / 'disk.img'}"),
            *("-device", "nvme,drive=disk,serial=disk"),
            *("-netdev", f"tap,id=cable,ifname={tap},script=no,downscript=no"),
            *("-device", f"virtio-net-pci,netdev=cable,mac={self.mac},romfile="),
            log=folder / f"{self.name}.console.log",
            env={**debian_environment("qemu"), "QEMU_MODULE_DIR": f"{_QEMU}/usr/lib/x86_64-linux-gnu/qemu"},
        )

    def close(self) -> None:
        self._qemu.kill()

    def wait_booted(self) -> None:
        def answers() -> bool:
            with contextlib.suppress(OSError), socket.create_connection((self.ip, _SHELL_PORT), 1):
                return True
            return False

        self._qemu.wait_until(answers, f"{self.name} to boot", 180)

    def run(self, script: str) -> str:
        """The output of a shell script that must succeed."""
        with socket.create_connection((self.ip, _SHELL_PORT), 60) as shell:
            shell.sendall(f"(set -e\n{script}\n) </dev/null 2>&1; printf '\\n%s' $?; exit\n".encode())
            with shell.makefile(errors="replace") as reply:
                output, _, status = reply.read().rpartition("\n")
        if status != "0":
            raise RuntimeError(f"{self.name}: {script}: {output}")
        return output

    def write(self, path: str, text: str) -> None:
        self.run(f"printf %s {shlex.quote(text)} >{path}")

    def start(self, program: str, *args: str) -> None:
        self.run(f"{shlex.join([program, *args])} >/var/log/{program}.log 2>&1 &")

    def logs(self) -> str:
        """Those of the node's programs and of its pods, and the state of its network."""
        return self.run(
            "set +e; tail -n 150 /var/log/*.log /var/log/pods/*/*/*.log; dmesg | tail -n 20\n"
            "top -bn1 | head -n 20; ip address; ip rule; ip route show table all; ip neighbour\n"
            "nft list ruleset; conntrack -L; true"
        )
