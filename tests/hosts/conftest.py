"""Fixtures of the test hosts. pytest restarts itself in the sandbox, where each worker has its own bridge."""

import contextlib

import pytest

from hack.hosts import Network, Site, control_plane, sandbox
from hack.hosts.echo import Echo

SITE = pytest.StashKey[Site]()


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main():
    sandbox.enter()


def pytest_configure(config):
    # The kubelet is made of threads, and a test must not pass because one of them has died.
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnhandledThreadExceptionWarning")


@pytest.fixture(scope="session", autouse=True)
def bridge():
    return Network()


@pytest.fixture
def network(bridge):
    """For hosts that need no cluster: `network.add_host(name)`."""
    yield bridge
    bridge.remove_hosts()


@pytest.fixture(scope="session")
def shared_cluster(bridge):
    with control_plane() as cluster:
        yield cluster


@pytest.fixture
def site(request, bridge, cluster, tmp_path):
    """The cluster with its scheduler, controllers and kubelet, and no node yet: `site.add_node(name)`."""
    with contextlib.closing(Site(bridge, cluster, tmp_path)) as site:
        request.node.stash[SITE] = site
        yield site


@pytest.fixture
def echo(site):
    """echo(*ports) starts an Echo on each host, and gives them by the host's name."""
    with contextlib.ExitStack() as stack:
        yield lambda *ports: {
            name: stack.enter_context(contextlib.closing(Echo(host, *ports)))
            for name, host in site.hosts.items()
        }


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and SITE in item.stash:
        report.sections += [(f"log of {name}", log[-6000:]) for name, log in item.stash[SITE].logs().items()]
    return report
