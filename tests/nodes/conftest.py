"""One cluster of emulated machines for all cases, set up by the commands of docs/getting-started.md."""

import os
import shutil
from pathlib import Path

import pytest

from hack.cluster import ROOT
from hack.hosts import Network, sandbox
from hack.nodes import Cluster

from node_helpers import follow_walk_through, hide_modules_that_talos_lacks

CLUSTER = pytest.StashKey[Cluster]()
LOGS = ROOT / "build/node-test"


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main():
    sandbox.enter()


@pytest.fixture(scope="session")
def nodes(request):
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir(parents=True)
    image = Path(os.environ.get("IMAGE_LAYOUT") or ROOT / "build/image")
    with Cluster(Network(), image, (os.environ.get("MODE") or "iptables").lower(), LOGS) as cluster:
        request.session.stash[CLUSTER] = cluster
        yield cluster


@pytest.fixture(scope="session")
def walk_through(nodes):
    """What the page's last command printed."""
    hide_modules_that_talos_lacks(nodes)
    return follow_walk_through(nodes)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when != "teardown" and CLUSTER in item.session.stash:
        item.session.stash[CLUSTER].save_logs(item.name)
        report.sections.append(("the machines' logs and the cluster's objects", f"{LOGS}/{item.name}.*"))
    return report
