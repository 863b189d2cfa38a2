"""Running `lb-operator plan` in tests."""

import json

from hack.cluster import chart
from hack.cluster.chart import OPERATOR_NAMESPACE

NO_CHANGE = {"nodes": [], "objects": [], "frozen": [], "skipped": []}


def run_plan(cli, *flags, namespace=OPERATOR_NAMESPACE):
    """The exit status and the JSON output."""
    result = cli("plan", "-o", "json", "--namespace", namespace, *flags)
    assert result.returncode in (0, 1), result.stderr
    return result.returncode, json.loads(result.stdout)


def object_changes(output):
    """{"Kind name": action}, where the action is "restart" for an update that replaces the pods."""
    return {
        f"{one['kind']} {one['name']}": "restart" if one["restartsPods"] else one["action"]
        for one in output["objects"]
    }


def publish_settings(api, kind, *values):
    """The chart's Deployment, or only a pod of it."""
    (deployment,) = (one for one in chart.render(*values) if one["kind"] == "Deployment")
    template = deployment["spec"]["template"]
    metadata = {**template["metadata"], "namespace": OPERATOR_NAMESPACE, "name": "operator"}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
    return api.create(deployment if kind == "Deployment" else pod)
