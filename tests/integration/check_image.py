"""Run by hack/image-test, which builds $IMAGE with $IMAGE_ENGINE."""

import json
import os
import subprocess

import pytest

from hack.cluster import Process, eventually, free_port
from hack.cluster.kinds import LOAD_BALANCER
from hack.cluster.objects import load_balancer
from hack.cluster.operator import http_get

from chart_helpers import ACCOUNT_FOLDER, container_of, rendered, write_account
from helpers import add_nodes, apply_ready, dedicated, taints, wait_members

IMAGE = os.environ["IMAGE"]
DOCKER = os.environ["IMAGE_ENGINE"] == "docker"


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def image():
    """The image's configuration, with the bytes of its unpacked layers as "Size"."""
    if DOCKER:
        [details] = json.loads(output("docker", "image", "inspect", IMAGE))
        return {**details["Config"], "Size": details["Size"]}
    details = json.loads(output("buildah", "inspect", "--type=image", IMAGE))
    size = sum(layer["size"] for layer in json.loads(details["Manifest"])["layers"])
    return {**details["OCIv1"]["config"], "Size": size}


def run_command(image, options, args, program=""):
    program = program or image["Entrypoint"][0]
    if DOCKER:
        return [
            "docker",
            "run",
            "--rm",
            "--network=host",
            "--read-only",
            f"--entrypoint={program}",
            *options,
            IMAGE,
            *args,
        ]
    return ["buildah", "run", *options, os.environ["IMAGE_CONTAINER"], "--", program, *args]


def test_the_image_is_under_40_mb(image):
    print(f"{image['Size'] / 1e6:.1f} MB")
    assert image["Size"] < 40e6


def test_the_image_runs_as_the_charts_user(image):
    pod = rendered("Deployment")["spec"]["template"]["spec"]["securityContext"]
    assert image["User"] == f"{pod['runAsUser']}:{pod['runAsGroup']}"
    assert pod["runAsUser"] != 0


def test_the_image_prints_the_crds(image):
    assert output(*run_command(image, [], ["crds"])).count("kind: CustomResourceDefinition") == 4


def test_the_image_has_bird_2_on_its_path(image):
    command = run_command(image, [], ["--version"], "bird")
    assert "BIRD version 2." in subprocess.run(command, check=True, capture_output=True, text=True).stderr


def test_the_image_reconciles_and_finds_the_server_by_name(image, cluster, api, tmp_path):
    health = free_port()
    args = container_of(rendered("Deployment", f"health.port={health}", f"metrics.port={free_port()}"))[
        "args"
    ]
    options = [
        f"--volume={write_account(cluster, tmp_path / 'account')}:{ACCOUNT_FOLDER}:ro",
        "--env=KUBERNETES_SERVICE_HOST=localhost",
        f"--env=KUBERNETES_SERVICE_PORT={cluster.port}",
    ]
    operator = Process(run_command(image, options, args), tmp_path / "image.log", os.environ)
    try:
        operator.wait_until(lambda: http_get(health, "/readyz")[0] == 200, "/readyz to pass")
        add_nodes(api, "edge-1")
        apply_ready(api, load_balancer("web/public", names=["edge-1"], taintEffect="NoSchedule"))
        wait_members(api, "web/public", "edge-1")
        assert taints(api, "edge-1") == [dedicated("web/public")]
        api.delete(LOAD_BALANCER, "web/public")
        wait_members(api, "web/public")
    except AssertionError:
        print(operator.log())
        raise
    finally:
        operator.stop()
    eventually(lambda: http_get(health, "/healthz")[0] == 0, "the container to be gone")
