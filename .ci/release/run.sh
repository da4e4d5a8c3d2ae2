#!/usr/bin/env bash
# Builds and runs the programs of each release, as git's history has them, against an installed Trellis:
#
#   run.sh PREFIX [CMAKE_ARGUMENT...]
#
# commits.txt lists the releases. PREFIX holds the static libraries, with MPI, and trellis-solve.
set -euo pipefail
prefix=$(realpath -e "${1:?usage: $0 PREFIX [CMAKE_ARGUMENT...]}")
options=(-DCMAKE_PREFIX_PATH="$prefix" --no-warn-unused-cli "${@:2}")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source .ci/common.sh

mapfile -t releases <.ci/release/commits.txt
for release in "${releases[@]}"; do
  read -r version commit <<<"$release"
  if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
    echo "SKIPPED: release $version was not checked, because this clone lacks its commit. To get it:"
    echo "    git fetch origin $commit"
    continue
  fi
  work=$PWD/build/compatibility/$version
  rm -rf "$work"
  mkdir -p "$work/source"
  # With neither include/ nor src/, the programs can reach only what is installed.
  git archive "$commit" examples unit_tests .ci/user | tar --extract --directory="$work/source"
  run_examples "$work/source/examples" "$prefix" "$work/examples" "${options[@]}"
  build_and_test "$work/source/.ci/user" "$work/user" -DROUTE=package -DEXPECTED_TYPE=STATIC "${options[@]}"
  build_and_test .ci/release "$work/tests" -DRELEASE="$version" -DRELEASE_SOURCE="$work/source" "${options[@]}"
  echo "The programs of release $version work"
done
