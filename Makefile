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
PIP := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check
CXX_FILES = $(shell git ls-files '*.h' '*.cc' '*.cxx' '*.cu' '*.cuh')

# Clang reads GCC's library. Debian's libraries name some functions as GCC 12 and clang 17 did.
CLANG_FLAGS = --gcc-install-dir=$(dir $(shell g++ -print-libgcc-file-name)) -fclang-abi-compat=17
# The library directory comes first, or the linker could take an older GCC's from the system.
CLANG_LINK_FLAGS = -L$(dir $(shell g++ -print-file-name=libstdc++.so))
TIDY_FLAGS = $(CLANG_FLAGS) -Wthread-safety -Wno-cpp -Wno-ignored-optimization-argument
SANITIZED = -DRULECOV_CUDA=OFF -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_CXX_FLAGS="$(CLANG_FLAGS)" -DCMAKE_EXE_LINKER_FLAGS="$(CLANG_LINK_FLAGS)" \
  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only -DNDEBUG" $(CMAKE_FLAGS)

.PHONY: all configure configure-python demo python wheel test deploy-tools sanitize races lint bench gpu-bundle clean

all: configure
	cmake --build $(BUILD) -j $(JOBS) --target rulecov rulecov-server

configure:
	@$(PACKAGES) build
	@test -f $(BUILD)/CMakeFiles/cmake.check_cache -a -e $(BUILD)/compile_commands.json -a -z "$(CMAKE_FLAGS)" \
	  || $(CONFIGURE) -B $(BUILD) $(CMAKE_FLAGS)

demo: all
	$(BUILD)/bin/rulecov score examples/greenhouse
	$(BUILD)/bin/rulecov search examples/aunts --top 3

# The environment holds the package's dependencies, and imports the package itself from the build.
$(VENV)/installed: client/python/pyproject.toml
	@$(PACKAGES) python
	python3 -m venv --clear $(VENV)
	$(PIP) --upgrade pip
	$(PIP) --only-deps "./client/python[test,lint,wheel]"
	echo $(abspath $(BUILD))/python \
	  >"$$($(VENV)/bin/python -c 'import site; print(site.getsitepackages()[0])')/rulecov.pth"
	touch $@

configure-python: configure $(VENV)/installed
	@grep -q '^RULECOV_PYTHON:BOOL=ON' $(BUILD)/CMakeCache.txt \
	  || cmake -B $(BUILD) -DRULECOV_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python

python: configure-python
	cmake --build $(BUILD) -j $(JOBS) --target rulecov-python

# auditwheel refuses Debian 12's patchelf, 0.14.3. Without micromamba, the one on the PATH must do.
$(BUILD)/patchelf:
	! command -v micromamba || micromamba create --quiet --yes --no-rc -c conda-forge -p $(abspath $@) patchelf

wheel: configure-python $(BUILD)/patchelf
	cmake --build $(BUILD) -j $(JOBS) --target wheel

test: configure-python
	@$(PACKAGES) test
	cmake --build $(BUILD) -j $(JOBS)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	PATH="$(abspath $(BUILD))/bin:$$PATH" $(VENV)/bin/python -m pytest -q client/python

deploy-tools: $(BUILD)/patchelf
	cmake/deploy-tools.sh $(BUILD)

# The tests that need no gRPC under AddressSanitizer and UndefinedBehaviorSanitizer, and a short run
# of each fuzzer.
sanitize:
	@$(PACKAGES) build sanitize
	$(CONFIGURE) -B $(BUILD)/sanitize $(SANITIZED) -DRULECOV_SANITIZE=address,undefined -DRULECOV_FUZZ=ON
	cmake --build $(BUILD)/sanitize -j $(JOBS) --target core-tests engine-tests readers-tests control-tests fuzz-tests
	ctest --test-dir $(BUILD)/sanitize -j $(JOBS) --output-on-failure -L '^(core|engine|readers|control|fuzz)$$'

# The threads of the engine and of the service under ThreadSanitizer, which cannot see into gRPC.
races:
	@$(PACKAGES) build sanitize
	$(CONFIGURE) -B $(BUILD)/races $(SANITIZED) -DRULECOV_SANITIZE=thread
	cmake --build $(BUILD)/races -j $(JOBS) --target engine-tests control-tests
	ctest --test-dir $(BUILD)/races -j $(JOBS) --output-on-failure -L '^(engine|control)$$'

lint: configure-python
	@$(PACKAGES) lint
	@clang-format-22 --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	cmake --build $(BUILD) -j $(JOBS) --target rulecov_messages rulecov-python-messages
	$(VENV)/bin/mypy --config-file client/python/pyproject.toml $(BUILD)/python/rulecov
	run-clang-tidy-22 -quiet -j $(JOBS) -p $(BUILD) -config-file .clang-tidy \
	  $(addprefix -extra-arg=,$(TIDY_FLAGS)) '(?<!\.pb)\.(cc|cxx)$$'
	clang-tidy-22 --quiet tests/fuzz/*.cc -- -std=c++23 -I. -isystem $(BUILD)/proto $(TIDY_FLAGS)

bench: all python
	@$(PACKAGES) bench
	cmake --build $(BUILD) -j $(JOBS) --target flat-walk
	$(PIP) --only-deps "./client/python[bench]"
	$(VENV)/bin/python tests/bench/bench.py --bin $(BUILD)/bin $(WORKLOADS)

gpu-bundle: configure
	cmake --build $(BUILD) -j $(JOBS) --target gpu-bundle

clean:
	rm -rf $(BUILD)
