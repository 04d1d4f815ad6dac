#!/usr/bin/env bash
# Checks that what knows a vendor stays in src/backends/ and src/import/. Elsewhere in src/, only a
# few files may name a vendor or an API, whether in code, in a comment or in the build.
# usage: scripts/check_vendors.sh
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

most=8
# A short name counts only at the start of a word, or of a part of an identifier.
long_names='opencl|cuda|cupti|nvtx|nvidia|rocm|roctx|amdhip|pocl|rusticl|vulkan|kokkos|openmp|sycl|level.zero'
short_names='(^|[^[:alpha:]])(hip|amd|ompt)'

mapfile -t files < <(
  find src \( -path src/backends -o -path src/import -o -name node_modules -o -name package-lock.json \) \
    -prune -o -type f -exec grep -ilE "$long_names|$short_names" {} + | sort
)

if ((${#files[@]} > most)); then
  echo "${#files[@]} files outside src/backends/ and src/import/ name a vendor or an API, and $most may:" >&2
  printf '  %s\n' "${files[@]}" >&2
  exit 1
fi
