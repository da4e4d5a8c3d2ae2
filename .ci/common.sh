# shellcheck shell=bash
# What .ci/run and .ci/full share. They source it in the project's root.

readonly build=build/release
export JOBS=${JOBS:-$(nproc)}
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 PYTHONDONTWRITEBYTECODE=1
# Threads that spin while they wait slow the tests badly on a shared machine.
export OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive} OMP_PROC_BIND=${OMP_PROC_BIND:-false}

require() { bash cmake/debian/require.sh "$@"; }
project_files() { git ls-files -z --cached --others --exclude-standard "$@"; }

run_stage() {
  local title=$1 start=$SECONDS
  shift
  echo "== $title"
  "$@"
  echo "== $title: done in $((SECONDS - start)) s"
}

configure() {
  require make ccache gfortran libopenblas-dev libopenmpi-dev openmpi-bin
  make configure BUILD_DIR=$build CMAKE_ARGS="-DTRELLIS_WERROR=ON -DTRELLIS_BUILD_DISTRIBUTED=ON -DTRELLIS_BUILD_FORTRAN=ON"
}

# compile_checks STAGE...: these stages of checks.py share one queue of jobs, which keeps every core busy to the end.
compile_checks() {
  require git python3 clang-19 clang-tidy-19 libomp-19-dev
  python3 .ci/checks.py $build --jobs "$JOBS" "$@"
}

# build_and_test SOURCE_DIR BUILD_DIR [CMAKE_ARGUMENT...]: a project that uses Trellis, unoptimised to save time.
build_and_test() {
  cmake -S "$1" -B "$2" -G Ninja -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_COMPILER_LAUNCHER="${LAUNCHER-ccache}" "${@:3}"
  cmake --build "$2" --parallel "$JOBS"
  ctest --test-dir "$2" --output-on-failure --no-tests=error --timeout 600
}

# run_examples SOURCE_DIR PREFIX BUILD_DIR [CMAKE_ARGUMENT...]: every example, against an installed Trellis.
run_examples() {
  build_and_test "$1" "$3" -DCMAKE_PREFIX_PATH="$2" -DCMAKE_REQUIRE_FIND_PACKAGE_KokkosKernels=ON "${@:4}"
  [[ -d $3/distributed ]] || { echo "The installed package gave no component distributed" >&2 && return 1; }
  "$2/bin/trellis-solve" --help >/dev/null
}
