"""BGP daemons that make a namespace the nodes' router. Their configurations are those of docs/bgp.md."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from hack.cluster import Process
from hack.cluster.tools import debian_environment, debian_folder

from .network import Namespace


@dataclass(frozen=True)
class Peers:
    """Whom a router accepts sessions from."""

    subnet: str
    router_asn: int = 64500
    asn: int = 64512
    password: str = ""
    # The router's end of sessions that are not on a segment.
    multihop_at: str = ""


class Router:
    def __init__(self, namespace: Namespace, folder: Path):
        folder.mkdir()
        self._namespace, self._folder = namespace, folder
        self._daemons: list[Process] = []

    def close(self) -> None:
        for daemon in reversed(self._daemons):
            daemon.stop()

    def log(self) -> str:
        return "".join(daemon.log() for daemon in self._daemons)

    def connections(self) -> set[str]:
        """The nodes' ends of the sessions' TCP connections. A session that was reset has another port."""
        listed = self._namespace.run("ss", "-Htn", "state", "established", "sport", "179")
        return {line.split()[-1] for line in listed.splitlines()}


class Bird(Router):
    def __init__(self, namespace: Namespace, folder: Path, peers: Peers):
        super().__init__(namespace, folder)
        password = f'password "{peers.password}";' if peers.password else ""
        (folder / "bird.conf").write_text(f"""
log stderr all;
router id 198.19.0.1;
protocol device {{}}
protocol direct {{ ipv4; ipv6; }}
protocol kernel {{ merge paths on; ipv4 {{ export where source = RTS_BGP; }}; }}
protocol kernel {{ merge paths on; ipv6 {{ export where source = RTS_BGP; }}; }}
protocol bfd {{
  interface "*" {{ interval 100 ms; multiplier 3; }};
  multihop {{ interval 100 ms; multiplier 3; }};
}}
protocol bgp nodes {{
  local {peers.multihop_at} as {peers.router_asn};
  neighbor range {peers.subnet} as {peers.asn};
  {"multihop" if peers.multihop_at else "direct"}; {password}
  bfd on;
  error wait time 1, 4;
  debug {{ states }};
  ipv4 {{ import all; export none; }};
  ipv6 {{ import all; export none; }};
}}
""")
        program = debian_folder("bird") / "usr/sbin/bird"
        self._daemons.append(
            namespace.start(
                program,
                "-f",
                "-c",
                "bird.conf",
                "-s",
                "ctl",
                log=folder / "log",
                env=debian_environment("bird"),
            )
        )
        self._daemons[0].wait_until((folder / "ctl").exists, "BIRD to start")

    def route(self, address: str) -> str:
        """Every path to the address, with its attributes."""
        client = debian_folder("bird") / "usr/sbin/birdcl"
        return self._namespace.run(client, "-s", self._folder / "ctl", f"show route for {address} all")


class Frr(Router):
    def __init__(self, namespace: Namespace, folder: Path, peers: Peers):
        super().__init__(namespace, folder)
        password = f"neighbor nodes password {peers.password}" if peers.password else ""
        self._start("zebra", "")
        self._daemons[0].wait_until((folder / "zserv").exists, "zebra to start")
        self._start(
            "bfdd", "bfd\n profile fast\n  receive-interval 100\n  transmit-interval 100\n", "--bfdctl=bfd"
        )
        self._start(
            "bgpd",
            f"""
router bgp {peers.router_asn}
 no bgp ebgp-requires-policy
 neighbor nodes peer-group
 neighbor nodes remote-as {peers.asn}
 neighbor nodes bfd profile fast
 {password}
 bgp listen range {peers.subnet} peer-group nodes
 address-family ipv6 unicast
  neighbor nodes activate
""",
        )

    def _start(self, name: str, config: str, *flags: str) -> None:
        folder = self._folder
        (folder / f"{name}.conf").write_text(config)
        # FRR insists on this group, and writes under /var. It is given both in a mount namespace of its own.
        (folder / "group").write_text("root:x:0:\nfrrvty:x:0:root\n")
        daemon = [
            f"{debian_folder('frr')}/usr/lib/frr/{name}",
            *("--user=root", "--group=root", "--log=stdout", "--vty_port=0", f"--vty_socket={folder}"),
            *(
                f"--config_file={folder}/{name}.conf",
                f"--pid_file={folder}/{name}.pid",
                f"--socket={folder}/zserv",
            ),
            *flags,
        ]
        script = f"mount --bind group /etc/group; mount -t tmpfs tmpfs /var/tmp; exec {shlex.join(daemon)}"
        self._daemons.append(
            self._namespace.start(
                "unshare",
                "--mount",
                "sh",
                "-ec",
                script,
                log=folder / f"{name}.log",
                env=debian_environment("frr"),
            )
        )
