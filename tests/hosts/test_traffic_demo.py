"""The part of `make demo` that needs the test hosts."""

import os
import re
import subprocess
import sys

import pytest

from hack.cluster import ROOT
from hack.hosts import sandbox


def test_the_demo_counts_failed_requests_and_leaves_nothing_behind(tmp_path):
    command = [sys.executable, "-m", "hack.demo"]
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    demo = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=400)

    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert re.search(r"^  0 of \d{3,} requests failed", demo.stdout, re.MULTILINE), demo.stdout
    assert re.search(r"edge-\d took over. The longest time with no answer was \d+ ms", demo.stdout)
    assert "198.51.100.224:5432 answers" in demo.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_machine_that_refuses_namespaces_is_told_what_to_enable(tmp_path, monkeypatch):
    (tmp_path / "unshare").write_text("#!/bin/sh\necho 'unshare failed: Operation not permitted' >&2; exit 1")
    (tmp_path / "unshare").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    with pytest.raises(sandbox.Unavailable, match=r"(?s)Operation not permitted.*user.max_user_namespaces"):
        sandbox.command()
