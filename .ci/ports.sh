# shellcheck shell=bash
# The stages of .ci/run and .ci/full for other processors, compilers, flags and back ends.

readonly ports=$PWD/build/ports
readonly solver_tests=trellis-tridiagonal-tests
readonly tiny_tests=(--gtest_brief=1 '--gtest_filter=TinyBlocks.UpToEachSize*')
readonly kernel_tests=(--gtest_brief=1 '--gtest_filter=Kernel*:Backends*')

# is_given VARIABLE: whether the environment names a Kokkos in it.
is_given() { [[ -n ${!1:-} ]] || { echo "Skipped: $1 does not name the prefix of such a Kokkos" && return 1; }; }

# check_sealed BUILD_DIR: no other code can be linked to a function of the wider kernels, and none runs at start-up.
check_sealed() {
  local set object
  for set in avx2 avx512; do
    object=$(echo "$1/src/backends/cpu/$set"*.o)
    nm --demangle --extern-only --defined-only "$object" >"$object.txt"
    if grep -v "cpu::$set::families<" "$object.txt" || objdump --section-headers "$object" | grep init_array; then
      echo "These could bring $set to a processor that lacks it" >&2 && return 1
    fi
  done
}

# on_older_processors COMMAND...: TRELLIS_TEST_VECTORS tells the tests which kernels to expect.
on_older_processors() {
  require qemu-user
  TRELLIS_TEST_VECTORS=SSE2 qemu-x86_64 -cpu Westmere "$@"
  TRELLIS_TEST_VECTORS=AVX2 qemu-x86_64 -cpu Haswell,check=off "$@"
}

# check_installed_program PREFIX: its trellis-solve, with blocks for the lanes and for the panels.
check_installed_program() {
  local size
  mkdir -p "$ports"
  awk 'BEGIN { print "%%MatrixMarket matrix coordinate real general\n120 120 358"
               for (i = 1; i <= 120; ++i) { print i, i, 4; if (i > 1) print i, i - 1, -1 "\n" i - 1, i, -2 } }' \
    >"$ports/chain.mtx"
  for size in 3 40; do on_older_processors "$1/bin/trellis-solve" "$ports/chain.mtx" --block-size $size >/dev/null; done
}

# check_processors BUILD_DIR PREFIX
check_processors() {
  check_sealed "$1"
  local program
  for program in $solver_tests trellis-grid-tests trellis-adaptive-tests; do
    TRELLIS_MAX_ISA=sse2 TRELLIS_TEST_VECTORS=SSE2 "$1/bin/$program" --gtest_brief=1
    TRELLIS_MAX_ISA=avx2 "$1/bin/$program" --gtest_brief=1
  done
  on_older_processors "$1/bin/$solver_tests" --gtest_brief=1 '--gtest_filter=KernelSizes*/double:Backends*'
  on_older_processors "$1/bin/trellis-adaptive-tests" "${tiny_tests[@]}"
  check_installed_program "$2"
}

# probe_flags KOKKOS ROUTE FLAG [CMAKE_ARGUMENT...]
probe_flags() {
  rm -rf "$ports/flags"
  cmake -S .ci/flags -B "$ports/flags" -G Ninja -DKokkos_ROOT="$1" -DROUTE="$2" -DFLAG="$3" -DTRELLIS_NATIVE_ARCH=ON \
    "${@:4}" >/dev/null
  cmake --build "$ports/flags" --parallel "$JOBS" --target parent trellis_methods trellis_cpu
}

stage_fast-math() {
  require g++ cmake ninja-build
  local kokkos
  kokkos=$(bash cmake/debian/unpack.sh kokkos)
  probe_flags "$kokkos" variable -Ofast
  probe_flags "$kokkos" directory -funsafe-math-optimizations
  probe_flags "$kokkos" kokkos -ffast-math
}

# configure_port NAME [CMAKE_ARGUMENT...]: sets `work` to an unoptimised build of the library and its tests.
configure_port() {
  require cmake ninja-build ccache libcli11-dev libgtest-dev
  work=$ports/$1
  cmake --preset release -B "$work" -DCMAKE_BUILD_TYPE=Unoptimised -DTRELLIS_WERROR=ON -DTRELLIS_BUILD_TESTS=ON \
    -DTRELLIS_BUILD_BENCHMARKS=OFF -DTRELLIS_BUILD_DISTRIBUTED=OFF -DCMAKE_DISABLE_FIND_PACKAGE_KokkosKernels=ON "${@:2}"
}
build_port() { cmake --build "$work" --parallel "$JOBS" --target "$@"; }

run_port_tests() { ctest --test-dir "$work" --output-on-failure --no-tests=error --timeout 1200 "$@"; }

# configure_foreign_port NAME KOKKOS [CMAKE_ARGUMENT...]: for a toolchain that cannot link the system's GoogleTest.
configure_foreign_port() {
  require cmake ninja-build googletest
  local gtest=$ports/$1-gtest
  cmake -S /usr/src/googletest -B "$gtest" -G Ninja -DBUILD_GMOCK=OFF -DCMAKE_INSTALL_PREFIX="$gtest/prefix" "${@:3}"
  cmake --build "$gtest" --parallel "$JOBS" --target install >/dev/null
  configure_port "$1" -DKokkos_ROOT="$2" -DGTest_ROOT="$gtest/prefix" "${@:3}"
}

stage_portable() {
  require libcli11-dev libgtest-dev
  work=$ports/portable
  # As .ci/run's build in all else, so that ccache serves its objects.
  cmake --preset release -B "$work" -DTRELLIS_WERROR=ON -DTRELLIS_BUILD_TESTS=ON -DTRELLIS_PORTABLE_ONLY=ON
  build_port $solver_tests
  "$work/bin/$solver_tests" --gtest_brief=1
}

# Unoptimised code inlines least, so it shares the most functions between the instruction sets.
stage_gcc-11() {
  require g++-11
  configure_port gcc-11 -DCMAKE_CXX_COMPILER=g++-11 -DBUILD_SHARED_LIBS=ON
  local programs=(ragged_test trellis-interop-tests trellis-in-kernel-tests) program
  build_port $solver_tests trellis-solve "${programs[@]}"
  for program in "${programs[@]}"; do "$work/bin/$program" --gtest_brief=1; done
  check_sealed "$work"
  "$work/bin/$solver_tests" "${kernel_tests[@]}"
  on_older_processors "$work/bin/$solver_tests" --gtest_brief=1 '--gtest_filter=KernelSizes.OneSize/double:Backends.*Vectors*'
}

# Its Kokkos has no OpenMP, so this is also the check of a build with Serial alone.
stage_libc++() {
  is_given TRELLIS_KOKKOS_LIBCXX || return 0
  require clang-19 libc++-19-dev libc++abi-19-dev libfast-float-dev
  configure_foreign_port libcxx "$TRELLIS_KOKKOS_LIBCXX" -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS="-stdlib=libc++ -O1" \
    -DTRELLIS_BUILD_EXAMPLES=OFF
  build_port all
  check_sealed "$work"
  run_port_tests --parallel "$JOBS"
}

stage_aarch64() {
  is_given TRELLIS_KOKKOS_AARCH64 || return 0
  require g++-aarch64-linux-gnu qemu-user
  configure_foreign_port aarch64 "$TRELLIS_KOKKOS_AARCH64" -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
  build_port $solver_tests trellis-in-kernel-tests trellis-adaptive-tests
  local -x TRELLIS_TEST_VECTORS=NEON KOKKOS_NUM_THREADS=2 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
  qemu-aarch64 "$work/bin/$solver_tests" --gtest_brief=1 '--gtest_filter=KernelSizes*:Backends*'
  qemu-aarch64 "$work/bin/trellis-adaptive-tests" "${tiny_tests[@]}"
  qemu-aarch64 "$work/bin/trellis-in-kernel-tests" --gtest_brief=1 '--gtest_filter=*Environment*'
}

# compiler_of KOKKOS: the one that it was built with.
compiler_of() { sed -n 's/^set(Kokkos_CXX_COMPILER "\(.*\)")$/\1/p' "$1"/lib*/cmake/Kokkos/KokkosConfigCommon.cmake; }

stage_threads() {
  is_given TRELLIS_KOKKOS_THREADS || return 0
  configure_port threads -DKokkos_ROOT="$TRELLIS_KOKKOS_THREADS" -DCMAKE_CXX_FLAGS=-O1 -DTRELLIS_NATIVE_ARCH=ON \
    -DTRELLIS_BUILD_EXAMPLES=OFF
  build_port all
  KOKKOS_NUM_THREADS=2 run_port_tests # One at a time, since its threads spin while they wait.
}

stage_hip-link() {
  is_given TRELLIS_KOKKOS_HIP || return 0
  require cmake ninja-build ccache libcli11-dev libgtest-dev libbenchmark-dev libopenmpi-dev
  local kokkos
  for kokkos in ${TRELLIS_KOKKOS_HIP//:/ }; do
    work=$ports/hip-$(basename "$kokkos")
    cmake --preset release -B "$work" -DKokkos_ROOT="$kokkos" -DCMAKE_CXX_COMPILER="$(compiler_of "$kokkos")" \
      -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" -DTRELLIS_NATIVE_ARCH=ON -DTRELLIS_BUILD_TESTS=ON \
      -DTRELLIS_BUILD_BENCHMARKS=ON -DTRELLIS_BUILD_DISTRIBUTED=ON
    build_port all
  done
}

stage_sycl() {
  is_given TRELLIS_KOKKOS_SYCL || return 0
  local compiler
  compiler=-DCMAKE_CXX_COMPILER=$(compiler_of "$TRELLIS_KOKKOS_SYCL")
  probe_flags "$TRELLIS_KOKKOS_SYCL" variable "" "$compiler" # icpx needs no flag for fast-math.
  configure_foreign_port sycl "$TRELLIS_KOKKOS_SYCL" "$compiler" -DCMAKE_CXX_FLAGS=-O1 -DTRELLIS_BUILD_EXAMPLES=OFF \
    -DTRELLIS_NATIVE_ARCH=ON
  build_port all
  cmake --install "$work" --prefix "$work/prefix" >/dev/null
  # The device's code is compiled when a program first needs it, and each test is a process.
  local -x SYCL_CACHE_PERSISTENT=1 SYCL_CACHE_DIR=$work/device-code
  run_port_tests --parallel "$JOBS"
}

# is_exact OBJECT: whether the probe's division is rounded correctly, and keeps subnormal numbers.
is_exact() { [[ $(cuobjdump --dump-ptx "$1") == *div.rn.f32* ]]; }

stage_nvcc-wrapper() {
  is_given TRELLIS_KOKKOS_CUDA || return 0
  local compiler wrapper=$TRELLIS_KOKKOS_CUDA/bin/nvcc_wrapper
  for compiler in c++ "$wrapper"; do
    probe_flags "$TRELLIS_KOKKOS_CUDA" kokkos --use_fast_math -DCMAKE_CXX_COMPILER="$compiler"
    if is_exact "$ports/flags/CMakeFiles/parent.dir/probe.cpp.o" ||
      ! is_exact "$(find "$ports/flags" -path '*/trellis_methods.dir/*' -name probe.cpp.o)"; then
      echo "--use_fast_math must reach the parent's files, and none of Trellis's" >&2 && return 1
    fi
  done
  configure_port nvcc-wrapper -DKokkos_ROOT="$TRELLIS_KOKKOS_CUDA" -DCMAKE_CXX_COMPILER="$wrapper"
  build_port trellis-solve
}
