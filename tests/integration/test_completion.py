"""Shell completion, and the program as a kubectl plugin."""

import os
import shlex
import subprocess

import pytest

from hack.cluster import run_cli
from hack.cluster.tools import operator_binary


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("dr", ["drain"]),
        ("-n drain st", ["status"]),
        ("drain edge-1 --u", ["--undo"]),
        ("status --kubec", ["--kubeconfig"]),
        ("status --pod", []),
        ("plan -o ''", ["json", "table"]),
        ("--log-format = j", ["json"]),
        ("plan -f ''", []),
        ("completion ''", ["bash", "fish", "zsh"]),
    ],
)
def test_bash_completes(line, expected):
    program = shlex.quote(str(operator_binary()))
    script = f"""
        source <({program} completion bash)
        COMP_WORDS=({program} {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _lb_operator; echo "${{COMPREPLY[@]}}"
    """
    result = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True)
    assert result.stdout.split() == expected


def test_each_shell_has_a_script_and_another_is_refused():
    assert run_cli("completion", "zsh").stdout.startswith("#compdef lb-operator")
    assert "complete -c lb-operator" in run_cli("completion", "fish").stdout
    refused = run_cli("completion", "csh")
    assert (refused.returncode, "bash, zsh, fish" in refused.stderr) == (2, True)


def test_a_bare_plugin_prints_the_help_and_runs_no_operator(tmp_path):
    plugin = tmp_path / "kubectl-lb"
    plugin.symlink_to(operator_binary())
    environment = {**os.environ, "KUBECONFIG": str(tmp_path / "none"), "HOME": str(tmp_path)}
    result = subprocess.run([plugin], capture_output=True, text=True, env=environment, timeout=30)
    assert (result.returncode, "drain" in result.stdout) == (0, True)
