# A front door to CMake: each goal gets what is missing, configures, builds and runs.
#
#   make demo                 build and run a computation with a known answer
#   make test                 build and run the tests; ARGS go to ctest
#   make bench                build and run trellis-bench; ARGS go to it
#   make install PREFIX=dir   install the libraries, their CMake package and pkg-config files, and trellis-solve
#   make python               install the Python package into the virtual environment build/python
#   make test-python          the same, and run its tests; ARGS go to pytest
#   make configure            prepare the build folder for every target, and build none
#   make clean                delete build/
#
# Kokkos_ROOT=dir uses that Kokkos, and CMAKE_ARGS="-D..." passes options. See docs/installing.md.

BUILD_DIR ?= build/release
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
PREFIX ?= /usr/local
PYTHON ?= python3
VENV ?= build/python
# What runs in place needs the kernels of this processor alone. An installation gets them all.
TRELLIS_NATIVE_ARCH ?= $(if $(filter install,$@),OFF,ON)

# Kokkos warns at every start unless it is told whether to bind threads. Setting OMP_PLACES asks for binding.
export OMP_PROC_BIND ?= $(if $(OMP_PLACES),spread,false)

# The shell leaves the tilde of PREFIX=~/dir alone.
absolute = $(if $(filter /%,$(firstword $(1))),$(1),$(if $(filter ~/%,$(1)),$(HOME)/$(1:~/%=%),$(CURDIR)/$(1)))
kokkos_root = $(if $(Kokkos_ROOT),$(call absolute,$(Kokkos_ROOT)))
prefix = $(call absolute,$(PREFIX))

require = @bash cmake/debian/require.sh g++ cmake ninja-build $(1)
configure = @bash cmake/configure.sh "$(BUILD_DIR)" "$(kokkos_root)" -DTRELLIS_NATIVE_ARCH=$(TRELLIS_NATIVE_ARCH) \
  -DTRELLIS_DOUBLE_ONLY=OFF $(1) $(CMAKE_ARGS)
build = @echo "-- Building $(1)" && cmake --build "$(BUILD_DIR)" --parallel $(JOBS) --target $(1)
mpi_packages = libopenmpi-dev openmpi-bin
test_packages = libcli11-dev libgtest-dev --optional gfortran $(mpi_packages)
bench_packages = libcli11-dev libbenchmark-dev --optional libopenblas-dev

.PHONY: demo test bench python test-python install configure clean
.NOTPARALLEL:

# It needs the solver for double alone. The other goals need all scalars, so it has a folder of its own.
demo: BUILD_DIR = build/demo
demo:
	$(call require)
	$(call configure,-DTRELLIS_DOUBLE_ONLY=ON -DTRELLIS_BUILD_EXAMPLES=ON -DTRELLIS_BUILD_TESTS=AUTO \
	  -DTRELLIS_BUILD_BENCHMARKS=AUTO -DTRELLIS_BUILD_FORTRAN=OFF)
	$(call build,trellis-demo)
	"$(BUILD_DIR)/bin/trellis-demo" $(ARGS)

# Most of a test is its serial oracle, so two run at once. They share the cores, on which waiting threads must not spin.
test: export OMP_WAIT_POLICY ?= passive
test:
	$(call require,$(test_packages))
	$(call configure,-DTRELLIS_BUILD_TESTS=ON)
	$(call build,all)
	ctest --test-dir "$(BUILD_DIR)" --output-on-failure --no-tests=error --timeout 600 --parallel 2 $(ARGS)

bench:
	$(call require,$(bench_packages))
	$(call configure,-DTRELLIS_BUILD_BENCHMARKS=ON)
	$(call build,trellis-bench)
	"$(BUILD_DIR)/bin/trellis-bench" $(ARGS)

# The build folder is kept, so that a second run compiles only what changed.
python:
	$(call require,$(if $(filter python3,$(PYTHON)),python3 python3-dev python3-venv))
	test -x "$(VENV)/bin/pip" || $(PYTHON) -m venv "$(VENV)"
	CXX="$${CXX:-c++}" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) Kokkos_ROOT="$(kokkos_root)" \
	  CMAKE_ARGS="-DTRELLIS_NATIVE_ARCH=$(TRELLIS_NATIVE_ARCH) $(CMAKE_ARGS)" "$(VENV)/bin/pip" install ".[test]" \
	  --config-settings=build-dir="$(VENV)-build" --config-settings=cmake.fresh=true
	@echo "-- Ready: $(VENV)/bin/python -c 'import trellis'"

test-python: python
	"$(VENV)/bin/pytest" $(ARGS)

configure:
	$(call require,libgtest-dev $(bench_packages) gfortran $(mpi_packages))
	$(call configure,-DTRELLIS_BUILD_TESTS=ON -DTRELLIS_BUILD_BENCHMARKS=ON)

# An installation must outlive the per-user cache, so if it needs Debian's Kokkos, that is unpacked inside it.
install: BUILD_DIR = build/install
install: export TRELLIS_CACHE_DIR = $(prefix)/lib/trellis
install:
	$(call require,libcli11-dev)
	$(call configure,--fresh -DCMAKE_INSTALL_PREFIX="$(prefix)" -DTRELLIS_BUILD_EXAMPLES=OFF \
	  -DTRELLIS_BUILD_TESTS=OFF -DTRELLIS_BUILD_BENCHMARKS=OFF)
	$(call build,install)

clean:
	rm -rf build
