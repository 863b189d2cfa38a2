"""What is installed or packaged runs without the checkout, and other projects can build on the libraries."""

import json
import os
import shutil
import subprocess
import tarfile
from datetime import UTC, datetime, timedelta

import pytest

from hack.cluster import ROOT, Metrics, Process, clean_environment, eventually, free_port, operator_binary
from hack.cluster.kinds import CONFIG_MAP, LEASE
from hack.cluster.objects import config_map
from hack.cluster.operator import check_sanitizers, http_get

from helpers import add_nodes, labels, wait_event

TOOLCHAIN = ROOT / ".tools/build"
CMAKE = TOOLCHAIN / "bin/cmake"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_folder():
    return operator_binary().resolve().parent


def cache_entry(name):
    cache = (build_folder() / "CMakeCache.txt").read_text().splitlines()
    return next(line.partition("=")[2] for line in cache if line.startswith(f"{name}:"))


def build_on_the_libraries(project, folder):
    """Builds a copy of the project, which thus finds no header but the installed ones."""
    prefix, build = folder / "prefix", folder / "build"
    run(CMAKE, "--install", build_folder(), "--prefix", prefix, "--component", "libraries")
    # Libraries that were built with a sanitizer link only with it.
    flags = f"-DCMAKE_CXX_FLAGS={cache_entry('CMAKE_CXX_FLAGS')}"
    run(
        *(CMAKE, "-S", shutil.copytree(project, folder / "source"), "-B", build, "-G", "Ninja"),
        *("--toolchain", ROOT / "cmake/conda-toolchain.cmake", f"-DCMAKE_PREFIX_PATH={prefix}", flags),
    )
    run(CMAKE, "--build", build)
    return build


def assert_marks_a_node_alone(program, cluster, *also_hidden):
    """Runs it in a mount namespace of its own, where the checkout and the toolchain are empty folders."""
    hidden = sorted({ROOT, TOOLCHAIN.resolve(), *also_hidden}, reverse=True)
    hide = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'
    user = ["--map-root-user"] if os.geteuid() else []
    alone = ["unshare", *user, "--mount", "sh", "-c", hide, "sh", *hidden, "--"]
    options = {"cwd": "/", "env": clean_environment({"KUBECONFIG": str(cluster.kubeconfig)})}
    assert run(*alone, "ls", "-A", ROOT, **options) == ""

    add_nodes(cluster.api, "edge-1")
    run(*alone, program, "mark-node", "edge-1", "--role=edge", **options)
    assert "node-role.kubernetes.io/edge" in labels(cluster.api, "edge-1")
    # A library that this machine happens to have would hide one that was left out.
    loaded = [line.split() for line in run(*alone, "ldd", program, **options).splitlines() if "=>" in line]
    foreign = {words[0] for words in loaded if not words[2].startswith(str(program.parent.parent))}
    assert foreign <= {"libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0"}
    assert str(TOOLCHAIN.resolve()) not in run(next(TOOLCHAIN.glob("bin/*-readelf")), "-d", program)


def test_the_package_marks_a_node_with_the_checkout_hidden(cluster, tmp_path):
    run(TOOLCHAIN / "bin/cpack", "--config", build_folder() / "CPackConfig.cmake", "-B", tmp_path)
    version = run(operator_binary(), "--version").split()[-1]
    with tarfile.open(tmp_path / f"lb-operator-{version}-linux-x86_64.tar.gz") as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    (top,) = (tmp_path / "unpacked").iterdir()
    assert (top / "bin/kubectl-lb").resolve() == (top / "bin/lb-operator").resolve()
    assert_marks_a_node_alone(top / "bin/lb-operator", cluster)


def test_make_install_in_a_fresh_clone_gives_the_same(cluster, tmp_path):
    origin, clone, prefix = tmp_path / "origin", tmp_path / "clone", tmp_path / "prefix"
    env = clean_environment()
    git = [
        "git",
        f"--git-dir={origin}",
        f"--work-tree={ROOT}",
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@example.com",
    ]
    run("git", "init", "--bare", origin, env=env)
    (origin / "info").mkdir(exist_ok=True)
    (origin / "info/exclude").write_text("/.tools\n")
    run(*git, "add", "--all", cwd=ROOT, env=env)
    run(*git, "commit", "-m", "All that is not ignored", env=env)
    run("git", "clone", f"file://{origin}", clone, env=env)

    # A second compilation would take minutes. So the clone must have every file that the first one read, and
    # its compiler hands over the first one's objects. Configuring, linking and installing are real.
    build = build_folder()
    listed = run(TOOLCHAIN / "bin/ninja", "-C", build, "-t", "deps").splitlines()
    read = {(build / name).resolve() for name in {line.strip() for line in listed if line.startswith(" ")}}
    ours = {
        path
        for path in read
        if path.is_relative_to(ROOT / "operator") or path.is_relative_to(ROOT / "informer")
    }
    assert len(ours) > 100
    assert {path for path in ours if path.exists() and not (clone / path.relative_to(ROOT)).exists()} == set()
    launcher = tmp_path / "launcher"
    launcher.write_text(
        '#!/bin/sh\nfor word; do [ "$last" = -o ] && object=$word; last=$word; done\n'
        f'[ -e "{build}/$object" ] && exec cp "{build}/$object" "$object"\nexec "$@"\n'
    )
    launcher.chmod(0o755)

    (clone / ".tools").mkdir()
    (clone / ".tools/build").symlink_to(TOOLCHAIN.resolve())
    presets = {one["name"] for one in json.loads((ROOT / "CMakePresets.json").read_text())["buildPresets"]}
    # The toolchain is borrowed, so the clone must never install it anew.
    make = ["make", "-C", clone, "--assume-old=.tools/build/installed.yml", "install", f"PREFIX={prefix}"]
    make.append(f"PRESET={build.name if build.name in presets else 'release'}")
    make.append(f"MERGE_FOLDERS={cache_entry('LBO_MERGE_FOLDERS')}")
    assert "install-tools" not in run(*make, "--dry-run", env=env)
    run(*make, env=env | {"CMAKE_CXX_COMPILER_LAUNCHER": str(launcher)})

    assert (prefix / "include/operator/runtime/manager.hpp").exists()
    assert_marks_a_node_alone(prefix / "bin/lb-operator", cluster, clone)


def expiring(name, at):
    manifest = config_map(f"web/{name}", {})
    text = at if isinstance(at, str) else (datetime.now(UTC) + at).isoformat()
    manifest["metadata"] |= {
        "labels": {"example.com/expires": ""},
        "annotations": {"example.com/expires-at": text},
    }
    return manifest


@pytest.mark.parametrize("folder", ["examples", "tests/compatibility"], ids=["today's", "the releases'"])
def test_the_example_operator_builds_works_and_stops_cleanly(cluster, api, tmp_path, folder):
    example = ROOT / folder / "controller"
    program = build_on_the_libraries(example, tmp_path) / "expiry-operator"
    cluster.kubectl("apply", "-f", example / "rbac.yaml")
    kubeconfig = cluster.write_kubeconfig(api.token_for("default/expiry-operator"))
    api.apply(expiring("overdue", timedelta(hours=-1)))
    api.apply(expiring("lasting", timedelta(hours=1)))
    api.apply(expiring("garbled", "soon"))
    port = free_port()
    process = Process(
        [program, f"127.0.0.1:{port}"], tmp_path / "example.log", {"KUBECONFIG": str(kubeconfig)}
    )
    try:
        process.wait_until(lambda: http_get(port, "/readyz")[0] == 200, "/readyz to pass")
        wait_event(api, "overdue", "Expired")
        assert "example.com/expires-at" in wait_event(api, "garbled", "InvalidExpiry")["note"]

        api.apply(expiring("garbled", timedelta(seconds=2)))
        assert wait_event(api, "garbled", "Expired")["reportingController"] == "example.com/expiry-operator"
        assert [
            name for name in ("overdue", "lasting", "garbled") if api.find(CONFIG_MAP, f"web/{name}")
        ] == ["lasting"]
        eventually(lambda: Metrics(http_get(port, "/metrics")[1]).value("expired_configmaps_total") == 2)
        assert api.get(LEASE, "default/expiry-operator")["spec"]["holderIdentity"]
    finally:
        status = process.stop()
    check_sanitizers(process.log())
    assert status == 0, process.log()
    assert "did not end" not in process.log()
    assert not api.get(LEASE, "default/expiry-operator")["spec"]["holderIdentity"]
