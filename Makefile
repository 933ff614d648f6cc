# The usual tasks, on top of CMake. The README describes them.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
# A folder of tasks for `make bench`. Without one it generates its own.
WORKLOADS ?=

VENV := $(BUILD)/venv
PACKAGES := cmake/debian-packages.sh
# Unity builds parse the gRPC and Abseil headers once per library, which halves a clean build.
CONFIGURE := cmake -S . -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16
PYTHON_SOURCES := $(shell find client/python/src client/python/*.* proto/rulecov -type f ! -name '*.pyc')
CXX_FILES = $(shell git ls-files '*.h' '*.cc' '*.cxx' '*.cu' '*.cuh')

.PHONY: all configure demo test sanitize lint bench gpu-bundle clean

all: configure
	cmake --build $(BUILD) -j $(JOBS) --target rulecov rulecov-server

configure:
	@$(PACKAGES) build
	@test -f $(BUILD)/CMakeFiles/cmake.check_cache -a -e $(BUILD)/compile_commands.json -a -z "$(CMAKE_FLAGS)" \
	  || $(CONFIGURE) -B $(BUILD) $(CMAKE_FLAGS)

demo: all
	$(BUILD)/bin/rulecov score examples/greenhouse
	$(BUILD)/bin/rulecov search examples/aunts --top 3

$(VENV)/installed: $(PYTHON_SOURCES)
	@$(PACKAGES) test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check "./client/python[test,lint]"
	touch $@

test: configure $(VENV)/installed
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	PATH="$(abspath $(BUILD))/bin:$$PATH" $(VENV)/bin/python -m pytest -q client/python

# The tests that need no gRPC, under AddressSanitizer and UndefinedBehaviorSanitizer.
sanitize:
	@$(PACKAGES) build
	$(CONFIGURE) -B $(BUILD)/sanitize -DRULECOV_SERVICE=OFF -DRULECOV_CUDA=OFF \
	  -DRULECOV_SANITIZE=address,undefined -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG"
	cmake --build $(BUILD)/sanitize -j $(JOBS)
	ctest --test-dir $(BUILD)/sanitize -j $(JOBS) --output-on-failure -L core

lint: configure $(VENV)/installed
	@$(PACKAGES) lint
	@clang-format-22 --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy --config-file client/python/pyproject.toml
	cmake --build $(BUILD) -j $(JOBS) --target rulecov_messages
	run-clang-tidy-19 -quiet -j $(JOBS) -p $(BUILD) -config-file .clang-tidy '(?<!\.pb)\.(cc|cxx)$$'
	clang-tidy-19 --quiet tests/fuzz/*.cc -- -std=c++20 -I. -isystem $(BUILD)/proto

bench: all
	@$(PACKAGES) bench
	cmake --build $(BUILD) -j $(JOBS) --target flat-walk
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check "./client/python[bench]"
	$(VENV)/bin/python tests/bench/bench.py --bin $(BUILD)/bin $(WORKLOADS)

gpu-bundle: configure
	cmake --build $(BUILD) -j $(JOBS) --target gpu-bundle

clean:
	rm -rf $(BUILD)
