"""Namespaces from which nothing outside can be reached, and in which nothing outlives the first process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from hack.cluster import ROOT

_INSIDE = "LB_TEST_HOSTS_SANDBOX"
_NETWORK_TOOLS = ROOT / ".tools/network/bin"
_REMEDY = """\
Run as root with CAP_SYS_ADMIN and CAP_NET_ADMIN, or allow unprivileged user namespaces:
  Ubuntu 24.04 and later   sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  Debian 10 and earlier    sudo sysctl kernel.unprivileged_userns_clone=1
  others                   sudo sysctl user.max_user_namespaces=15000
  in a container           start it with --privileged"""


class Unavailable(Exception):
    """This machine cannot have test hosts. The text says what to enable."""


def enter() -> None:
    """Restarts this program in the sandbox, and returns once it is there, or exits with the remedy."""
    if not is_inside():
        try:
            prefix = command()
        except Unavailable as error:
            sys.exit(str(error))
        sys.stdout.flush()
        os.execvp(prefix[0], [*prefix, sys.executable, *sys.orig_argv[1:]])
    # The first process of a PID namespace gets only the signals that it handles.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def is_inside() -> bool:
    return _INSIDE in os.environ


def has_one_user() -> bool:
    """Whether this is a user namespace that maps only root, so that no process can become another user."""
    return Path("/proc/self/uid_map").read_text().split()[2] == "1"


def command() -> list[str]:
    """What to put before a command to run it in a new sandbox. Raises Unavailable."""
    if not (_NETWORK_TOOLS / "ip").exists():
        raise Unavailable(f"{_NETWORK_TOOLS}/ip is missing: `make hosts-test` installs it")
    environment = ["env", f"{_INSIDE}=1", f"PATH={_NETWORK_TOOLS}:{os.environ['PATH']}"]
    namespaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
    for user in ([], ["--map-root-user"]):
        prefix = [*environment, "unshare", *user, *namespaces]
        trial = [*prefix, "ip", "link", "add", "name", "trial", "type", "bridge"]
        result = subprocess.run(trial, capture_output=True, text=True)
        if result.returncode == 0:
            return prefix
    raise Unavailable(f"The test hosts need namespaces of their own ({result.stderr.strip()}).\n{_REMEDY}")
