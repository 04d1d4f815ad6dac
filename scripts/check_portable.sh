#!/usr/bin/env bash
# Fails unless every program and library under FOLDER can load on a bare system with glibc 2.28 and
# the C++ runtime of GCC 8. It prints each fault.
# usage: scripts/check_portable.sh FOLDER
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
export LC_ALL=C

declare -A newest_versions=([GLIBC]=2.28 [GLIBCXX]=3.4.25 [CXXABI]=1.3.11 [GCC]=7.0.0)
system_libraries='^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)|ld-linux-(x86-64|aarch64))\.so\.[0-9]$'
# A symbol with no version is one that the linker did not find in a system library.
own_symbols='^(kernlap_|_ZN?K?7kernlap|_ZT.N7kernlap|_?Py)'

[[ $# == 1 && -d $1 ]] || fail "usage: scripts/check_portable.sh FOLDER"
folder=$1
have readelf || fail "readelf is missing; install binutils"

# dynamic_entries FILE TAG
dynamic_entries() { readelf --dynamic "$1" | sed -nE "s/.*\(($2)\).*\[(.*)\]/\2/p"; }

is_old_enough() {
  local newest=${newest_versions[${1%%_*}]:-} version=${1#*_}
  [[ -n $newest && $version == [0-9]* ]] && printf '%s\n' "$version" "$newest" | sort --version-sort --check=quiet
}

print_faults() {
  local file=$1 name
  for name in $(dynamic_entries "$file" NEEDED); do
    [[ $name =~ $system_libraries || ($name == libkernlap* && -n $(find "$folder" -name "$name")) ]] ||
      echo "$file needs the library $name"
  done
  for name in $(readelf --version-info --wide "$file" | awk '$2 == "Name:" { print $3 }'); do
    is_old_enough "$name" || echo "$file needs the symbol version $name"
  done
  for name in $(readelf --dyn-syms --wide "$file" | awk '$5 == "GLOBAL" && / UND / && !/@/ { print $NF }'); do
    [[ $name =~ $own_symbols ]] || echo "$file needs the symbol $name"
  done
  for name in $(dynamic_entries "$file" 'RPATH|RUNPATH' | tr : ' '); do
    [[ $name == \$ORIGIN* ]] || echo "$file searches the folder $name"
  done
}

binaries=()
while read -r file; do
  if cmp --quiet --bytes=4 "$file" <(printf '\177ELF'); then
    binaries+=("$file")
  fi
done < <(find "$folder" -type f)
((${#binaries[@]})) || fail "there is no program or library under $folder"

faults=$(for file in "${binaries[@]}"; do print_faults "$file"; done)
[[ -z $faults ]] || fail "this would not run on every system with glibc 2.28:"$'\n'"$faults"
