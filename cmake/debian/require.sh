#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, as root or through sudo, or says what to install.
#
#   require.sh PACKAGE... [--optional PACKAGE...]
#
# A program on PATH or a header that the compiler finds stands in for its package. Only a missing program is an error
# here: CMake may know of libraries that the compiler does not, and reports those it cannot find.
set -euo pipefail

declare -A program=([g++]=${CXX:-c++} [cmake]=cmake [ninja-build]=ninja [ccache]=ccache [git]=git [python3]=python3
  [clang-19]=clang++-19 [clang-format-19]=clang-format-19 [clang-tidy-19]=clang-tidy-19 [shellcheck]=shellcheck
  [openmpi-bin]=mpiexec [gfortran]=${FC:-gfortran} [pkg-config]=pkg-config)
declare -A header=([libcli11-dev]=CLI/CLI.hpp [libgtest-dev]=gtest/gtest.h
  [libbenchmark-dev]=benchmark/benchmark.h [libopenmpi-dev]=mpi.h)
# Any MPI will do, and only its own compiler knows where its header is.
declare -A compiler=([libopenmpi-dev]=mpicxx)

is_present() {
  if [[ $1 == python3-venv ]]; then
    python3 -c 'import ensurepip' 2>/dev/null
  elif [[ $1 == python3-dev ]]; then
    [[ -f $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h ]]
  elif [[ -v program[$1] ]]; then
    command -v "${program[$1]%% *}" >/dev/null
  elif [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) != installed ]]; then
    [[ -v header[$1] ]] &&
      printf '#if !__has_include(<%s>)\n#error\n#endif\n' "${header[$1]}" |
      ${compiler[$1]:-${CXX:-c++}} -E -x c++ - &>/dev/null
  fi
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  command -v apt-get >/dev/null || return 1
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return 1
    # Ask for a password only at a terminal, and only for something that is needed.
    if [[ -t 0 ]] && ((${#needed[@]})); then sudo --validate || return 1; fi
    sudo --non-interactive true 2>/dev/null || return 1
    apt=(sudo --non-interactive "${apt[@]}")
  fi
  echo "-- Installing Debian packages: $*"
  # One unreachable third-party source fails the update, though Debian's own lists are fine.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

needed=() optional=()
declare -n missing=needed
for package; do
  if [[ $package == --optional ]]; then
    declare -n missing=optional
  elif ! is_present "$package"; then
    missing+=("$package")
  fi
done

if ((${#needed[@]} + ${#optional[@]} == 0)) || apt_install "${needed[@]}" "${optional[@]}"; then exit 0; fi
if ((${#optional[@]})); then echo "-- Going on without these optional packages: ${optional[*]}"; fi
if ((${#needed[@]})); then
  echo "Some packages are missing and could not be installed. Install them, or your system's equivalents:" >&2
  echo "    sudo apt-get install ${needed[*]}" >&2
  for package in "${needed[@]}"; do [[ ! -v program[$package] ]] || exit 1; done
fi
