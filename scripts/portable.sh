# shellcheck shell=bash
# Gathers in .tools what cmake/toolchains/portable.cmake builds with. Each function takes the
# architecture: x86_64 or aarch64.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

declare -A conda_platforms=([x86_64]=linux-64 [aarch64]=linux-aarch64)
declare -A debian_architectures=([x86_64]=amd64 [aarch64]=arm64)
# GCC 12 is what the tests use. For Arm, this is the oldest cross compiler that is to be had.
declare -A gcc_releases=([x86_64]=12.4 [aarch64]=14.3)

# portable_program ARCHITECTURE NAME: prints the path of the toolchain's g++, ar or readelf.
portable_program() { echo "$tools/portable-compiler-$1/bin/$1-conda-linux-gnu-$2"; }

# conda-forge's GCC, which compiles and links against a copy of glibc 2.28.
install_portable_compiler() {
  local platform=${conda_platforms[$1]} folder
  install_tool "portable-compiler-$1" "gxx_impl_$platform=${gcc_releases[$1]}" "sysroot_$platform=2.28" ||
    fail "the portable build takes its compiler from conda-forge; install micromamba"
  folder=$(dirname "$("$(portable_program "$1" g++)" -print-libgcc-file-name)")
  # This file's one effect is to write the compiler's own folder into the RPATH of all that it links.
  rm -f "$folder/specs"
  # From GCC 13 on, <iostream> leaves it to the shared library to construct std::cout. GCC 8's does not.
  sed -i '/^#define _GLIBCXX_USE_INIT_PRIORITY_ATTRIBUTE/d' "$folder"/include/c++/*/bits/c++config.h
}

# Prints the path of GCC 8's libstdc++.so.6, which it installs first.
install_old_runtime() {
  if [[ $1 == x86_64 ]]; then
    install_tool "portable-runtime-$1" --no-deps --platform linux-64 libstdcxx-ng=8.5
  else
    install_tool "portable-runtime-$1" --no-deps libstdcxx-devel_linux-aarch64=8.5
  fi
  find "$tools/portable-runtime-$1/" -type f -name libstdc++.so.6.0.25 -print -quit
}

# write_split_runtime ARCHITECTURE FOLDER: makes -lstdc++ mean GCC 8's shared library and, for the
# functions that came later, the compiler's static one.
#
# libkernlap.so throws into its callers and writes to their streams, so the two must share one
# runtime, and a wholly static copy would not do. The members that hold the runtime's state are taken
# out of the archive. Code that needs one of them then fails to link, and gets no second copy.
write_split_runtime() {
  local folder=$2 archive="$2/libstdc++_newer.a"
  local stateful=(eh_alloc.o eh_globals.o globals_io.o ios_init.o locale.o locale_init.o ctype.o
    {,cxx11-}{,w}locale-inst.o system_error.o)
  cp "$(install_old_runtime "$1")" "$folder/libstdc++.so.6"
  cp "$("$(portable_program "$1" g++)" -print-file-name=libstdc++.a)" "$archive"
  "$(portable_program "$1" ar)" ds "$archive" "${stateful[@]}"
  echo "GROUP(libstdc++.so.6 libstdc++_newer.a)" >"$folder/libstdc++.so"
}

# Debian's static libraries and headers, with those of NVTX and cpp-httplib from conda-forge. No
# shared library is left among them, so CMake can find none.
install_portable_libraries() {
  local prefix="$tools/portable-libraries-$1" packages recipe
  mapfile -t packages < <(packages_for linked)
  recipe=$(cat "$root/scripts/portable.sh" "$root/scripts/packages/linked.txt" | cksum)
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "$recipe" ]] && return

  say "Unpacking Debian's static libraries into $prefix"
  unpack_debian_packages "$prefix" "${debian_architectures[$1]}" main "${packages[@]}" ||
    fail "Debian 12's libraries could not be unpacked"
  mv "$prefix/usr/lib/$1-linux-gnu"/*.a "$prefix/usr/lib"
  rm -rf "$prefix/usr/lib/$1-linux-gnu" "$prefix"/usr/share/{cmake,pkgconfig}
  write_split_runtime "$1" "$prefix/usr/lib"

  # Debian's cpp-httplib is only a shared library, which needs OpenSSL. This one is only a header.
  install_tool portable-headers --no-deps cpp-httplib=0.43 cuda-nvtx-dev=13.0
  cp -r "$tools/portable-headers"/{include/httplib.h,targets/*/include/nvtx3} "$prefix/usr/include"
  mkdir "$prefix/usr/lib/pkgconfig"
  # shellcheck disable=SC2016 # pkg-config fills in the variable
  printf '%s\n' 'Name: cpp-httplib' 'Description: Its header alone' 'Version: 0.43' \
    'Cflags: -I${pcfiledir}/../../include' >"$prefix/usr/lib/pkgconfig/cpp-httplib.pc"
  echo "$recipe" >"$prefix/.installed"
}

prepare_portable() {
  install_portable_compiler "$1"
  install_portable_libraries "$1"
}
