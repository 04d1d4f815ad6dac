#!/usr/bin/env bash
# Writes a tarball and wheels to build/dist, which run on any Linux with glibc 2.28 or later.
# It runs on x86-64 Debian 12 with micromamba, and installs the rest of what it needs.
# usage: scripts/package.sh [x86_64 | aarch64] [PYTHON_VERSION... | --no-wheels]
set -euo pipefail
# shellcheck source=scripts/portable.sh
source "$(dirname "${BASH_SOURCE[0]}")/portable.sh"
# shellcheck source=scripts/licenses.sh
source "$(dirname "${BASH_SOURCE[0]}")/licenses.sh"

# The module reads a field of the interpreter's thread state, which the stable ABI hides, so each
# version of Python has a wheel of its own.
all_pythons=(3.10 3.11 3.12 3.13 3.14 3.15)
largest_tarball_bytes=$((15 << 20))
usage="usage: scripts/package.sh [x86_64 | aarch64] [PYTHON_VERSION... | --no-wheels]"

architecture=x86_64
pythons=()
for argument in "$@"; do
  case $argument in
    x86_64 | aarch64) architecture=$argument ;;
    arm64) architecture=aarch64 ;;
    3.1[0-9]) pythons+=("$argument") ;;
    --no-wheels) all_pythons=() ;;
    -h | --help) echo "$usage" && exit ;;
    *) fail "'$argument' is not understood; $usage" ;;
  esac
done
((${#pythons[@]})) || pythons=("${all_pythons[@]}")

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$root/pyproject.toml")
work="$root/build/portable-$architecture"
objects="$work/objects"
staged="$work/staged"
dist="$root/build/dist"
# The tarball and the wheels are configured alike in one folder, so the product is compiled once.
definitions=(
  "CMAKE_TOOLCHAIN_FILE=$root/cmake/toolchains/portable.cmake"
  "KERNLAP_ARCHITECTURE=$architecture"
  "KERNLAP_LINKED_LICENSES=$work/licenses"
  CMAKE_BUILD_TYPE=Release
  CMAKE_INSTALL_LIBDIR=lib
)

# CMake only warns of some things that a back end needs, so look for the agent of each.
check_tree() {
  local backend
  for backend in "$root"/src/backends/*/; do
    [[ -e $1/lib/libkernlap_$(basename "$backend").so ]] || fail "$1 lacks the back end $(basename "$backend")"
  done
  "$root/scripts/check_portable.sh" "$1"
}

make_tarball() {
  local name="kernlap-$version-linux-$architecture" bytes
  say "Building $name.tar.gz"
  cmake --fresh -S "$root" -B "$objects" -G Ninja --log-level=WARNING "${definitions[@]/#/-D}" >/dev/null
  gather_licenses "$work/licenses" "$architecture" "$objects"
  cmake --build "$objects"
  cmake --install "$objects" --strip --prefix "$staged/$name" >/dev/null
  check_tree "$staged/$name"
  tar --create --directory "$staged" --sort=name --owner=0 --group=0 "$name" | gzip -9 >"$staged/$name.tar.gz"
  bytes=$(stat --format=%s "$staged/$name.tar.gz")
  ((bytes <= largest_tarball_bytes)) || fail "the tarball has $bytes bytes, which is over 15 MiB"
  mv "$staged/$name.tar.gz" "$dist"
}

# make_wheel PYTHON_VERSION. Python's headers are the same for both architectures.
make_wheel() {
  local prefix="$tools/portable-python-$1" abi="cp${1/./}" nanobind wheel
  local tag="$abi-$abi-manylinux_2_28_$architecture"
  install_tool "portable-python-$1" --no-pyc "python=$1" "python_abi=$1=*_$abi" pip nanobind 'scikit-build-core>=1'
  wheel="$staged/kernlap-$version-$tag.whl"
  say "Building $(basename "$wheel")"
  gather_python_licenses "$work/licenses" "$prefix"
  nanobind=$("$prefix/bin/python" -m nanobind --cmake_dir)
  rm "$objects/CMakeCache.txt" # it remembers the last Python
  SETUPTOOLS_EXT_SUFFIX=".cpython-${1/./}-$architecture-linux-gnu.so" \
    "$prefix/bin/python" -m pip wheel --quiet --no-index --no-deps --no-build-isolation --wheel-dir "$staged" \
    --config-settings={build-dir="$objects",wheel.tags="$tag",cmake.define.nanobind_DIR="$nanobind"} \
    "${definitions[@]/#/--config-settings=cmake.define.}" "$root"
  "$prefix/bin/python" -m zipfile --extract "$wheel" "$staged/$abi"
  check_tree "$staged/$abi/kernlap"
  mv "$wheel" "$dist"
}

if ! is_debian_12 || [[ $(uname -m) != x86_64 ]]; then
  fail "the packages are built on x86-64 Debian 12"
fi
# The builder's own flags, such as -march=native, must not reach other people's machines.
unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CMAKE_ARGS CMAKE_PREFIX_PATH
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$cores} CMAKE_GENERATOR=Ninja
install_packages build
prepare_portable "$architecture"
use_ccache

rm -rf "$staged" "$dist"/kernlap-*"$architecture".{tar.gz,whl}
mkdir -p "$staged" "$dist"
make_tarball
for python in "${pythons[@]}"; do
  make_wheel "$python"
done
say "Wrote to $dist:"
(cd "$dist" && du --apparent-size --human-readable kernlap-*"$architecture".*)
