# The work is done by CMake and by the scripts in hack/. `make help` lists the targets.

ifeq ($(shell command -v git 2>/dev/null),)
$(error git is needed and is not on PATH; get it from https://git-scm.com/downloads)
endif

PRESET ?= release
LAST_RELEASE ?= 540de0e
JOBS ?= $(shell nproc)
BUILD_TOOLS := .tools/build/installed.yml
TEST_TOOLS := .tools/test/installed.yml
LINT_TOOLS := .tools/lint/installed.yml
NETWORK_TOOLS := .tools/network/installed
KEEPALIVED := .tools/keepalived/installed
BIRD := .tools/bird/installed
FRR := .tools/frr/installed
QEMU := .tools/qemu/installed
NODE_DISK := .tools/node/disk.img
IMAGE_LAYOUT := build/image/index.json
IMAGE_SOURCES = $(shell find Dockerfile CMake* cmake environment.yml hack/make-rootfs informer operator workqueue \
                             charts/lb-operator/files/crds -type f)
CMAKE := .tools/build/bin/cmake
PYTHON := .tools/test/bin/python
export LB_OPERATOR := $(CURDIR)/build/$(PRESET)/lb-operator

ifdef K8S
TEST_TOOLS += .tools/kubernetes-$(K8S)/installed.yml
export K8S_BIN := $(CURDIR)/.tools/kubernetes-$(K8S)/bin
endif

.NOTPARALLEL:
.PHONY: tools build program demo test unit-test integration-test hosts-test lint format image-test promtool-test \
        keepalived-test bgp-test upgrade-test node-tools node-test unit-programs bench bench-floating bench-services bench-bgp soak soak-traffic fuzz \
        install package clean help

build: program ## Build build/lb-operator. PRESET=release|sanitize|dev
	@ln -sf $(PRESET)/lb-operator build/lb-operator

tools: build/$(PRESET)/build.ninja $(TEST_TOOLS) $(LINT_TOOLS) ## Install the tools now, and not when first needed

demo: build $(TEST_TOOLS) ## Show it at work on a throwaway control plane. KEEP=1 stays up
	@$(MAKE) --silent $(NETWORK_TOOLS) || echo "The demo goes on without its test hosts."
	@$(PYTHON) -m hack.demo $(if $(filter-out 0,$(KEEP)),--keep)

test: unit-test integration-test hosts-test ## Run all three tiers of tests. K8S=1.30.3 picks the API server

unit-test: unit-programs ## Run the GoogleTest unit tests
	.tools/build/bin/ctest --test-dir build/$(PRESET) -j $(JOBS) --output-on-failure --no-tests=error

integration-test: build $(TEST_TOOLS) ## Run the tests against a real API server. ARGS go to pytest
	$(PYTHON) -m pytest -n 3 $(ARGS)

hosts-test: build $(TEST_TOOLS) $(NETWORK_TOOLS) ## Send real traffic across test hosts. ARGS go to pytest
	$(PYTHON) -m pytest -n 3 -o testpaths=tests/hosts $(ARGS)

keepalived-test: build $(TEST_TOOLS) $(NETWORK_TOOLS) $(KEEPALIVED) ## Run the agent against Debian's keepalived
	$(PYTHON) -m pytest tests/hosts/check_keepalived.py $(ARGS)

bgp-test: build $(TEST_TOOLS) $(NETWORK_TOOLS) $(BIRD) $(FRR) ## Run BGP on routed racks, against Debian's BIRD and FRR
	$(PYTHON) -m pytest -n 3 tests/hosts/check_bgp.py $(ARGS)

upgrade-test: build $(TEST_TOOLS) $(NETWORK_TOOLS) ## Build the last release from git, and upgrade from it under load
	mkdir -p build/last-release
	git archive $(LAST_RELEASE) | tar --extract --directory build/last-release
	$(MAKE) -C build/last-release build PRESET=dev
	$(PYTHON) -m pytest tests/hosts/check_upgrade.py $(ARGS)

node-test: node-tools $(IMAGE_LAYOUT) ## Run the image on two emulated nodes. MODE=iptables|nftables|ipvs
	$(PYTHON) -m pytest --durations=5 tests/nodes $(ARGS)

node-tools: $(TEST_TOOLS) $(NETWORK_TOOLS) $(BIRD) $(QEMU) $(NODE_DISK)

lint: build/$(PRESET)/build.ninja $(LINT_TOOLS) ## Check formatting, lint and types
	.tools/lint/bin/python hack/lint.py --build build/$(PRESET)

format: $(LINT_TOOLS) ## Format C++ and Python in place
	.tools/lint/bin/python hack/lint.py --format

image-test: $(TEST_TOOLS) ## Build the image, and reconcile a LoadBalancer from inside it
	hack/image-test

promtool-test: build $(TEST_TOOLS) ## Check the metrics and the alerts with promtool
	hack/promtool-test

bench: build $(TEST_TOOLS) ## Measure everything. With ARGS, only the operator, and they go to its benchmark
	$(CMAKE) --build --preset $(PRESET) -j $(JOBS) --target micro_benchmarks
	build/$(PRESET)/tests/bench/micro_benchmarks
	$(PYTHON) -m hack.bench $(ARGS)
	$(if $(ARGS),,$(MAKE) bench-floating bench-services bench-bgp)

bench-floating: build $(TEST_TOOLS) $(NETWORK_TOOLS) $(KEEPALIVED) ## Measure the agent beside keepalived. ARGS go to the benchmark
	$(PYTHON) -m hack.bench.floating $(ARGS)

bench-services: build $(TEST_TOOLS) $(NETWORK_TOOLS) ## Measure 1, 1,000 and 10,000 Services. ARGS go to the benchmark
	$(PYTHON) -m hack.bench.services $(ARGS)

bench-bgp: build $(TEST_TOOLS) $(NETWORK_TOOLS) $(BIRD) ## Measure BGP, and ActiveActive on one segment. ARGS go to the benchmark
	$(PYTHON) -m hack.bench.bgp $(ARGS)

soak: build $(TEST_TOOLS) ## Mix faults, edits and node churn for 15 minutes. With no ARGS, soak-traffic follows
	$(PYTHON) -m hack.soak $(ARGS)
	$(if $(ARGS),,$(MAKE) soak-traffic)

soak-traffic: build $(TEST_TOOLS) $(NETWORK_TOOLS) $(BIRD) ## Mix faults under real requests, in each mode of floating addresses
	$(PYTHON) -m hack.soak.traffic $(ARGS)

fuzz: $(BUILD_TOOLS) $(LINT_TOOLS) ## Run the libFuzzer targets. ARGS are seconds, then targets
	hack/fuzz $(ARGS)

install: build ## Install the program and the three libraries. PREFIX=/usr/local
	$(CMAKE) --install build/$(PRESET) $(if $(PREFIX),--prefix $(PREFIX))

package: build ## Pack the program into build/lb-operator-VERSION-linux-x86_64.tar.gz
	.tools/build/bin/cpack --config build/$(PRESET)/CPackConfig.cmake -B build

clean: ## Remove what was built, but not the tools
	rm -rf build

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 18

program: build/$(PRESET)/build.ninja
	$(CMAKE) --build --preset $(PRESET) -j $(JOBS) --target lb-operator

unit-programs: build/$(PRESET)/build.ninja
	$(CMAKE) --build --preset $(PRESET) -j $(JOBS) --target unit_tests

build/$(PRESET)/build.ninja: $(BUILD_TOOLS) CMakePresets.json
	$(CMAKE) --preset $(PRESET)

$(BUILD_TOOLS): environment.yml
	@hack/install-tools $< $(@D)

$(NETWORK_TOOLS): hack/install-network-tools
	@hack/install-network-tools $(@D)

$(KEEPALIVED):
	@hack/install-debian-tools $(@D) keepalived

$(BIRD):
	@hack/install-debian-tools $(@D) bird2

$(FRR):
	@hack/install-debian-tools $(@D) frr

$(QEMU):
	@hack/install-debian-tools $(@D) qemu-system-x86

$(NODE_DISK): hack/nodes/make-disk $(wildcard hack/nodes/guest/*) hack/environments/test.yml | $(TEST_TOOLS)
	@hack/nodes/make-disk $(@D)

$(IMAGE_LAYOUT): $(IMAGE_SOURCES) | $(TEST_TOOLS)
	hack/image-test

.tools/%/installed.yml: hack/environments/%.yml
	@hack/install-tools $< $(@D)

.tools/kubernetes-%/installed.yml:
	@mkdir -p .tools
	@printf 'dependencies:\n  - kubernetes-server=$*\n' > $(@D).yml
	@hack/install-tools $(@D).yml $(@D)
