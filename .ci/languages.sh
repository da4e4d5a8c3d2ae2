# shellcheck shell=bash
# The stages of .ci/run and .ci/full for C, Fortran and Python.

readonly python_package=src/bindings/python/trellis

# tools_folder NAME: its place in the user's cache, which changes with Python and with the tools' versions.
tools_folder() {
  local key
  key=$({ python3 --version && cat .ci/requirements.txt; } | sha256sum | head -c 16)
  echo "$(PYTHONPATH=.ci python3 -c 'import jobs; print(jobs.CACHE)')/$1-$key"
}

stage_lint() {
  require git python3 python3-dev python3-venv clang-tidy-19 libopenmpi-dev
  local tools
  tools=$(tools_folder venv)/bin
  [[ -x $tools/pip ]] || python3 -m venv "$tools/.."
  "$tools/pip" install --quiet --requirement .ci/requirements.txt
  "$tools/ruff" check --no-cache .
  "$tools/mypy" --strict --cache-dir build/mypy .ci/*.py
  "$tools/mypy" --strict --cache-dir build/mypy --exclude 'torch\.py' $python_package examples/python perf_tests/python
  project_files '*.[fF]90' | xargs -0 "$tools/fortitude" check --quiet

  local tidy=(clang-tidy-19 --quiet "--header-filter=^($PWD/)?(include|src|unit_tests)/") mpi
  read -ra mpi <<<"$(mpicc -show | grep -oE -- '-I\S+' | sed 's/^-I/-isystem/' | xargs)"
  project_files '*.c' | xargs -0 -I{} "${tidy[@]}" {} -- -std=c99 -Iinclude "${mpi[@]}"
  "${tidy[@]}" src/bindings/python/module.cpp -- -std=c++20 -Iinclude -Isrc \
    -isystem "$("$tools/python" -m nanobind --include_dir)" \
    -isystem "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')"
}

# check_languages PREFIX FOLDER: the examples of an installation that has Fortran and MPI, built under FOLDER.
check_languages() {
  require gfortran make pkg-config
  local language examples=$PWD/examples
  for language in c fortran; do
    build_and_test "examples/$language" "$2/$language" -DCMAKE_PREFIX_PATH="$1" --no-warn-unused-cli
    [[ -x $2/$language/trellis-$language-across-ranks ]] || { echo "No component ${language}_mpi" >&2 && return 1; }
  done
  mkdir -p "$2/plain"
  PKG_CONFIG_PATH=$(dirname "$(find "$1" -name trellis.pc)") make -C "$2/plain" -f "$examples/plain.mk"
  "$2/plain/c-quick-start"
  "$2/plain/fortran-quick-start"
  # The tests of the CMake projects know how to start ranks on this machine, so these run in their programs' place.
  local program
  for program in c-across-ranks c-without-wrapper fortran-across-ranks; do
    language=${program%%-*}
    cp "$2/plain/$program" "$2/$language/trellis-$language-across-ranks"
    ctest --test-dir "$2/$language" --output-on-failure --no-tests=error --tests-regex across-ranks
  done
}

stage_python() {
  require make ccache
  make test-python CMAKE_ARGS=-DTRELLIS_WERROR=ON ARGS=--quiet
  build/python/bin/python -I examples/python/quick_start.py
}

# PyPI's PyTorch brings gigabytes of GPU libraries, so this takes conda-forge's build for the host.
stage_torch() {
  command -v micromamba >/dev/null || { echo "Skipped: micromamba was not found" && return; }
  [[ -x build/python/bin/python ]] || make python CMAKE_ARGS=-DTRELLIS_WERROR=ON
  local tools version
  tools=$(tools_folder torch)/bin
  version=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
  [[ -x $tools/pytest ]] || micromamba create --yes --quiet --prefix "${tools%/bin}" --channel conda-forge \
    "python=$version" pip pytest scipy 'pytorch-cpu=*=cpu_generic*'
  "$tools/pip" install --quiet --requirement .ci/requirements.txt
  "$tools/mypy" --strict --cache-dir build/mypy-torch $python_package
  mkdir -p build/torch
  ln -sfn "$PWD/build/python/lib/python$version/site-packages/trellis" build/torch/trellis
  PYTHONPATH=build/torch "$tools/pytest" --quiet unit_tests/python/test_torch.py
}
