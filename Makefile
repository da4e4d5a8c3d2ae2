# A front door to CMake: each goal gets what is missing, configures, builds and runs.
#
#   make demo      build and run a computation with a known answer
#   make test      build and run the tests; ARGS go to ctest
#   make bench     build and run trellis-bench; ARGS go to it
#   make clean     delete the build folder
#
# Kokkos_ROOT=dir uses that Kokkos, and CMAKE_ARGS="-D..." passes options. See docs/installing.md.

BUILD_DIR ?= build/release
JOBS ?= $(shell nproc 2>/dev/null || echo 2)

# Kokkos warns at every start unless it is told whether to bind threads.
export OMP_PROC_BIND ?= false

require = @bash cmake/debian/require.sh g++ cmake ninja-build libcli11-dev libfast-float-dev $(1) \
  --optional libopenblas-dev $(2)
configure = @echo "-- Configuring $(BUILD_DIR)" && cmake --preset release -B "$(BUILD_DIR)" \
  $(if $(Kokkos_ROOT),-DKokkos_ROOT="$(Kokkos_ROOT)") $(1) $(CMAKE_ARGS)
build = @echo "-- Building $(1)" && cmake --build "$(BUILD_DIR)" --parallel $(JOBS) --target $(1)

.PHONY: demo test bench clean
.NOTPARALLEL:

demo:
	$(call require)
	$(call configure,-DTRELLIS_BUILD_EXAMPLES=ON)
	$(call build,trellis-demo)
	"$(BUILD_DIR)/bin/trellis-demo" $(ARGS)

test:
	$(call require,libgtest-dev libgmock-dev)
	$(call configure,-DTRELLIS_BUILD_TESTS=ON)
	$(call build,all)
	ctest --test-dir "$(BUILD_DIR)" --output-on-failure --no-tests=error --timeout 600 $(ARGS)

bench:
	$(call require,libbenchmark-dev,liblapacke-dev)
	$(call configure,-DTRELLIS_BUILD_BENCHMARKS=ON)
	$(call build,trellis-bench)
	"$(BUILD_DIR)/bin/trellis-bench" $(ARGS)

clean:
	rm -rf build
