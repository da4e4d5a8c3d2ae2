#!/usr/bin/env bash
# The Makefile's configure step:  configure.sh BUILD_DIR KOKKOS_ROOT [CMAKE_ARGUMENT...]
#
# KOKKOS_ROOT may be empty.
set -euo pipefail
build=$1 kokkos_root=$2
shift 2

cached() { [[ ! -f $build/CMakeCache.txt ]] || sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

echo "-- Configuring $build"
generator=$(cached CMAKE_GENERATOR)
options=(--preset release -B "$build" -G "${generator:-Ninja}")
# CMake remembers where it found a package, and would go on using the previous Kokkos.
if [[ $kokkos_root != "$(cached Kokkos_ROOT)" ]]; then options+=(-U 'Kokkos_*' -U KokkosKernels_DIR); fi
if [[ -n $kokkos_root ]]; then options+=("-DKokkos_ROOT=$kokkos_root"); fi
exec cmake "${options[@]}" "$@"
