# shellcheck shell=bash
# Gathers the libraries of other systems in .tools, for the presets of the same names.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Most of what kernlap uses is only headers, which suit any system.
link_headers() {
  mkdir -p "$1"
  ln -sfn -t "$1" /usr/include/{boost,CL,CLI,fmt,nlohmann,protozero,rapidjson,xxhash.h}
}

# Debian's own packages, unpacked. The system's list of architectures stays as it is.
prepare_arm() {
  install_packages arm
  local prefix="$tools/arm"
  [[ -e $prefix/.installed && -e $prefix/usr/include/httplib.h && -e $prefix/usr/include/libelf.h ]] && return
  say "Unpacking Debian's arm64 libraries into $prefix"
  unpack_debian_packages "$prefix" arm64 main libzstd{1,-dev} libsqlite3-{0,dev} libiberty-dev lib{dw,elf}-dev \
    libutf8proc{2,-dev} libcpp-httplib{0.11,-dev} libssl{3,-dev} libbrotli{1,-dev} zlib1g{,-dev} \
    lib{gtest,gmock}-dev libbenchmark{1debian,-dev} ocl-icd-{libopencl1,opencl-dev} ||
    fail "Debian's arm64 libraries could not be unpacked"
  link_headers "$prefix/usr/include"
  touch "$prefix/.installed"
}

# Fails without micromamba.
prepare_windows() {
  install_tool windows --platform win-64 --no-deps zstd libsqlite libutf8proc zlib libzlib || return
  install_packages windows
  link_headers "$tools/windows/Library/include"
}

# Likewise.
prepare_macos() {
  install_tool zig zig=0.15.2 || return
  install_tool macos --platform osx-arm64 --no-deps zstd libsqlite libutf8proc zlib libzlib
  install_packages macos
  link_headers "$tools/macos/include"
}
