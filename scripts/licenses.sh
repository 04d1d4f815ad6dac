# shellcheck shell=bash
# Gathers the licences of all that the portable build links in.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Prints the comment at the top of a C header, which is where some libraries state their licence.
opening_comment() { sed '/\*\//q' "$1"; }

# gather_licenses FOLDER ARCHITECTURE BUILD_FOLDER: the build must have been configured, which
# fetches the page's libraries.
gather_licenses() {
  local folder=$1 libraries="$tools/portable-libraries-$2/usr" package file
  rm -rf "$folder"
  mkdir -p "$folder/common-licenses"
  cp "$root/scripts/licenses_readme.txt" "$folder/README.txt"
  cp "$libraries/../versions.txt" "$folder/debian-versions.txt"
  for package in $(packages_for linked); do
    cp "$libraries/share/doc/$package/copyright" "$folder/${package%-dev}.txt"
  done
  # Boost's file lists every one of its sources, in 2 MB. Boost.Math is under this licence.
  sed -i -n '/^ Boost Software License - Version 1.0/,/^$/p' "$folder"/libboost*.txt
  cp /usr/share/common-licenses/{Apache-2.0,CC0-1.0,GPL-2,GPL-3,LGPL-2.1,LGPL-3} "$folder/common-licenses"
  cp "$tools/portable-compiler-$2/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" "$folder/gcc-runtime.txt"
  cp "$tools"/portable-headers/share/licenses/httplib/* "$folder/cpp-httplib.txt"
  opening_comment "$libraries/include/nvtx3/nvToolsExt.h" >"$folder/nvtx.txt"
  while read -r file; do
    package=$(dirname "${file##*/node_modules/}")
    cat "$file" >>"$folder/npm-${package//\//-}.txt"
  done < <(find "$3" -path '*/node_modules/*' -type f -iname 'licen[cs]e*')
}

# gather_python_licenses FOLDER PYTHON_PREFIX: adds those of the Python module.
gather_python_licenses() {
  local packages=("$2"/lib/python3.*/site-packages)
  cp "${packages[0]}"/nanobind-*.dist-info/licenses/LICENSE "$1/nanobind.txt"
  opening_comment "${packages[0]}/nanobind/ext/robin_map/include/tsl/robin_map.h" >"$1/robin-map.txt"
}
