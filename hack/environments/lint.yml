# Formatters and linters, and the compiler that builds the fuzzers.
name: lb-operator-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=21.1.8
  - clang-21=21.1.8
  - compiler-rt=21.1.8
  - python=3.11
  - ruff=0.16.9
  - mypy=2.3.0
  - types-pyyaml=6.0.12.20260815
  - shellcheck=0.11.0
