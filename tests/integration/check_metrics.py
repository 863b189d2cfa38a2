"""Run by hack/promtool-test, which provides $PROMTOOL."""

import os
import subprocess

from chart_helpers import exercise


def test_promtool_finds_no_fault_in_the_metrics(api, operator):
    exercise(api)
    command = [os.environ["PROMTOOL"], "check", "metrics"]
    result = subprocess.run(command, input=operator.metrics().text, capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
