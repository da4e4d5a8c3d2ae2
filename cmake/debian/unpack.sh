#!/usr/bin/env bash
# Unpacks Debian's binary packages of a dependency into a private prefix, and prints that prefix.
#
#   unpack.sh [--offline] kokkos | kokkos-kernels | trilinos | hip
#
# It needs no privileges and leaves the system's apt set-up alone. A prefix is assembled under another name and
# renamed when complete, so one that exists is whole. With --offline, a missing prefix is a silent failure.
#
#   TRELLIS_CACHE_DIR      where prefixes are kept (default: ${XDG_CACHE_HOME:-~/.cache}/trellis)
#   TRELLIS_DEBIAN_MIRROR  the Debian archive's address (default: the one that apt uses)
set -euo pipefail
export LC_ALL=C

# Raise this when the contents of a prefix change, so that older ones are not reused.
readonly layout_version=2
readonly keyring=/usr/share/keyrings/debian-archive-keyring.gpg
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

say() { echo "-- $*" >&2; }
fail() {
  echo "error: $*" >&2
  exit 1
}

own_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

find_mirror() {
  if [[ -n ${TRELLIS_DEBIAN_MIRROR:-} ]]; then
    echo "$TRELLIS_DEBIAN_MIRROR"
    return
  fi
  # shellcheck disable=SC2016  # apt expands these fields.
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    awk -v suites="^($(own_suite)|oldoldstable|oldstable|stable|testing|unstable|sid)\$" \
      '$2 ~ suites && $3 == "main" && !found++ { print $1 }'
}

# Reads the package lists of the given suites into the work folder.
read_suites() {
  local mirror suite
  if ! command -v apt-get >/dev/null || [[ ! -r $keyring ]]; then
    fail "Debian's packages need apt-get and $keyring (package debian-archive-keyring)"
  fi
  mirror=$(find_mirror)
  [[ -n $mirror ]] || fail "apt's configuration names no Debian mirror; set TRELLIS_DEBIAN_MIRROR to one"
  mkdir -p "$work"/{lists/partial,cache/archives/partial,empty}
  for suite; do echo "deb [signed-by=$keyring] $mirror $suite main"; done >"$work/sources.list"
  # The system's proxy settings apply; its hooks, pins and list of installed packages do not.
  cat >"$work/apt.conf" <<CONFIG
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "$work/empty";
Dir::Etc::Preferences "/dev/null";
Dir::Etc::PreferencesParts "$work/empty";
Dir::State::Lists "$work/lists";
Dir::State::Status "/dev/null";
Dir::Cache "$work/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Acquire::GzipIndexes "false";
Acquire::Languages "none";
Acquire::Retries "3";
APT::Sandbox::User "$(id -un 2>/dev/null || echo root)";
CONFIG
  say "Reading Debian's package lists ($*)"
  apt-get -c "$work/apt.conf" -qq --error-on=any update >&2 || fail "could not read the package lists of $*"
}

# Prints PACKAGE=VERSION for the newest version in the suites that were read.
newest() {
  local version best=
  for version in $(apt-cache -c "$work/apt.conf" show "$1" 2>/dev/null | sed -n 's/^Version: //p'); do
    if [[ -z $best ]] || dpkg --compare-versions "$version" gt "$best"; then best=$version; fi
  done
  [[ -n $best ]] || fail "Debian has no package $1"
  echo "$1=$best"
}

# Downloads packages, which apt verifies against the signed lists, and extracts them under $tree.
extract() {
  local folder archive
  folder=$(mktemp -d "$work/download.XXXXXX")
  (cd "$folder" && apt-get -c "$work/apt.conf" -qq download "$@" >&2) || fail "could not download $*"
  for archive in "$folder"/*.deb; do
    dpkg-deb -x "$archive" "$tree"
    dpkg-deb --show "$archive" | tr '\t' ' ' | tee -a "$staged/packages.txt" | sed 's/^/-- Unpacked /' >&2
  done
}

# Prints the value of an integer macro in a header.
macro() { sed -n "s/^#define $1 \([0-9]*\)\$/\1/p" "$2"; }

# Writes the CMake package NAME, whose version is in the macros MACRO_VERSION_* of HEADER.
write_cmake_package() {
  local name=$1 stem=$2_VERSION header=$staged/include/$3 folder=$staged/lib/cmake/$1 version
  version=$(macro "${stem}_MAJOR" "$header").$(macro "${stem}_MINOR" "$header").$(macro "${stem}_PATCH" "$header")
  mkdir -p "$folder"
  cp "$here/${name}Config.cmake" "$folder"
  sed "s/@VERSION@/$version/" "$here/ConfigVersion.cmake.in" >"$folder/${name}ConfigVersion.cmake"
  say "$name $version is ready in $prefix"
}

# Prints what the unpacked Kokkos needs of the system's libraries and does not get.
unmet_needs() { ldd -r "$staged/lib/libkokkoscore.so" 2>&1 | grep -E 'not found|undefined symbol' || true; }

# Lets Kokkos run on a C and C++ runtime that is older than the one it was linked to. It gets bridge.cpp in place of
# each, which defines the versions that it asks for and the few functions that are new, and links the system's own.
bridge_runtimes() {
  local library bridge=libtrellis-bridge.so libraries
  say "This Kokkos was linked to a newer C and C++ runtime than the system's; it gets a bridge"
  read_suites "$(own_suite)"
  extract patchelf
  mapfile -t libraries < <(find "$staged/lib" -type f)
  readelf --version-info "${libraries[@]}" | grep -oE 'Name: (GLIBC|GLIBCXX|CXXABI)_[0-9.]+' | cut -d' ' -f2 |
    cat - <(grep -oE '@@[A-Z]+_[0-9.]+' "$here/bridge.cpp" | tr -d @) | sort -u | sed 's/$/ {};/' >"$work/versions"
  c++ -std=c++17 -O2 -shared -fPIC "$here/bridge.cpp" -Wl,--version-script="$work/versions",-soname,$bridge \
    -o "$staged/lib/$bridge" || fail "could not compile $here/bridge.cpp"
  for library in "${libraries[@]}"; do
    "$tree/usr/bin/patchelf" --replace-needed libc.so.6 $bridge "$library"
    "$tree/usr/bin/patchelf" --replace-needed libstdc++.so.6 $bridge "$library"
    # shellcheck disable=SC2016  # The loader expands it.
    "$tree/usr/bin/patchelf" --set-rpath '$ORIGIN' "$library"
  done
}

# extract_with_library PACKAGE STEM: the newest PACKAGE, and the library named STEM... that it depends on.
extract_with_library() {
  local headers library
  headers=$(newest "$1")
  library=$(apt-cache -c "$work/apt.conf" depends "$headers" |
    awk -v stem="^$2" '$1 == "Depends:" && $2 ~ stem && $2 !~ /-dev$/ { print $2 }')
  extract "$headers" "$library=${headers#*=}"
}

# Completes a prefix from the extracted Kokkos.
stage_kokkos() {
  mv "$tree/usr/include/kokkos" "$staged/include"
  mv "$tree"/usr/lib/*/lib*kokkos*.so* "$staged/lib"
  [[ -z $(unmet_needs) ]] || bridge_runtimes
  [[ -z $(unmet_needs) ]] || fail "Debian's Kokkos cannot run here; set Kokkos_ROOT to another. $(unmet_needs)"
  write_cmake_package Kokkos KOKKOS KokkosCore_config.h
}

unpack_kokkos() {
  read_suites sid
  extract_with_library libkokkos-dev libkokkos
  stage_kokkos
}

# The older Kokkos and Kokkos Kernels that come with Trilinos: Serial, and both compiled. Kernels needs a LAPACK.
unpack_trilinos() {
  read_suites sid
  extract_with_library libtrilinos-kokkos-dev libtrilinos-kokkos
  extract_with_library libtrilinos-kokkos-kernels-dev libtrilinos-kokkos-kernels
  stage_kokkos
  cp -r "$tree/usr/include/trilinos/." "$staged/include"
  write_cmake_package KokkosKernels KOKKOSKERNELS KokkosKernels_config.h
}

# Debian compiles Kokkos Kernels for another Kokkos. Without the declarations of those instances, and of the
# libraries they call, the headers work alone with any Kokkos 5.
unpack_kokkos_kernels() {
  local package
  read_suites experimental sid
  package=$(newest libtrilinos-kokkos-kernels-dev)
  extract "$package"
  mv "$tree/usr/include/trilinos" "$staged/include"
  truncate --size=0 "$staged"/include/generated_specializations_hpp/*
  sed -i -E '/^#define KOKKOSKERNELS_(INST_EXECSPACE|INST_MEMSPACE|ENABLE_TPL_|ENABLE_HOST_ONLY|ENABLE_SUPERNODAL)/d' \
    "$staged/include/KokkosKernels_config.h"
  write_cmake_package KokkosKernels KOKKOSKERNELS KokkosKernels_config.h
}

# Headers alone: enough to compile device code, not to link it.
unpack_hip() {
  read_suites forky
  extract libamdhip64-dev
  mv "$tree/usr/include" "$staged/include"
}

offline=false
if [[ ${1:-} == --offline ]]; then
  offline=true
  shift
fi
[[ $# == 1 && $1 =~ ^(kokkos|kokkos-kernels|trilinos|hip)$ ]] ||
  fail "usage: $0 [--offline] kokkos | kokkos-kernels | trilinos | hip"

cache=${TRELLIS_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/trellis}
prefix=$(realpath -m "$cache/$1-$layout_version")
if [[ ! -d $prefix ]]; then
  if $offline; then exit 1; fi
  mkdir -p "$cache" || fail "cannot create $cache; set TRELLIS_CACHE_DIR to a folder you can write"
  exec 9>"$prefix.lock"
  flock --nonblock 9 || { say "Waiting for another process to unpack $1" && flock 9; }
  if [[ ! -d $prefix ]]; then
    work=$prefix.partial tree=$prefix.partial/tree staged=$prefix.partial/prefix
    trap 'rm -rf "$work"' EXIT
    rm -rf "$work"
    mkdir -p "$tree" "$staged/lib"
    "unpack_${1//-/_}"
    mv "$tree/usr/share/doc" "$staged/doc"
    sync --file-system "$staged"
    mv "$staged" "$prefix"
  fi
fi
echo "$prefix"
