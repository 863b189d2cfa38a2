"""`cmake --install` gives a program that runs, and libraries that another project can build on."""

import subprocess

from hack.cluster import ROOT, operator_binary

CMAKE = ROOT / ".tools/build/bin/cmake"
PROJECT = """
cmake_minimum_required(VERSION 3.28)
project(other CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(lb-operator REQUIRED)
add_executable(other main.cpp)
target_link_libraries(other PRIVATE lb-operator::informer lb-operator::workqueue)
"""
PROGRAM = """
#include <cstdio>
#include "informer/informer.hpp"
#include "informer/kube/selector.hpp"
#include "workqueue/queue.hpp"
int main() {
  workqueue::Queue queue(std::chrono::steady_clock::now);
  queue.add(informer::kube::Selector::parse("a in (b)")->to_string());
  std::puts(queue.take()->key().c_str());
}
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_what_is_installed_runs_and_links(tmp_path):
    build, prefix = operator_binary().resolve().parent, tmp_path / "prefix"
    run(CMAKE, "--install", build, "--prefix", prefix)
    assert run("env", "-i", "-C", "/", prefix / "bin/lb-operator", "crds") == run(operator_binary(), "crds")

    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "main.cpp").write_text(PROGRAM)
    cache = (build / "CMakeCache.txt").read_text().splitlines()
    # Libraries that were built with a sanitizer link only with it.
    flags = next(line for line in cache if line.startswith("CMAKE_CXX_FLAGS:"))
    toolchain = ROOT / "cmake/conda-toolchain.cmake"
    run(
        *(CMAKE, "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", "--toolchain", toolchain),
        *(f"-DCMAKE_PREFIX_PATH={prefix}", f"-D{flags}"),
    )
    run(CMAKE, "--build", tmp_path / "build")
    assert run(tmp_path / "build/other") == "a=b\n"
