#!/usr/bin/env bash
# Checks the format and the code of the files named, or of the whole project.
# usage: scripts/lint.sh [FILE...]
# It ends with 1 if a check failed, and with 77 if none did but one was skipped.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

install_packages build demo test lint
prepare_nvtx
if (($#)); then
  mapfile -d '' files < <(realpath -ez --relative-to="$root" -- "$@")
  ((${#files[@]} == $#)) || fail "not every argument is a file"
  cd "$root"
else
  cd "$root"
  mapfile -d '' files < <(find . \( -path './build*' -o -path './.[!c]*' -o -name node_modules \) \
    -prune -o -type f -printf '%P\0')
fi

native=() python=() typed=() shell=() web=()
for file in "${files[@]}"; do
  case $file in
    tests/samples/release-*) ;; # kept exactly as they were released
    *.cpp | *.hpp | *.c | *.h | *.cu | *.cuh) native+=("$file") ;;
    tests/*.py) python+=("$file") ;;
    *.py | *.pyi) python+=("$file") typed+=("$file") ;;
    *.js | *.mjs | *.css) web+=("$file") ;;
    *.sh | .ci/run) shell+=("$file") ;;
  esac
done

failed=()
check() {
  local name=$1
  shift
  say "$name"
  "$@" || failed+=("$name")
}

if ((${#python[@]})); then
  if install_tool ruff ruff=0.16.9; then
    PATH="$tools/ruff/bin:$PATH"
  fi
  if have ruff; then
    check "ruff check" ruff check --quiet "${python[@]}"
    check "ruff format" ruff format --quiet --diff "${python[@]}"
  else
    skip ruff "install it, or micromamba"
  fi
fi
((${#typed[@]} == 0)) || check mypy mypy --no-error-summary "${typed[@]}"
((${#shell[@]} == 0)) || check shellcheck shellcheck --external-sources "${shell[@]}"
if ((${#web[@]})); then
  install_web_tools
  check prettier "$web_tools/prettier" --log-level=warn --print-width=100 --check "${web[@]}"
  check eslint "$web_tools/eslint" --config src/report/web/eslint.config.mjs --no-warn-ignored "${web[@]}"
  check tsc "$web_tools/tsc" --project src/report/web
fi
if ((${#native[@]})); then
  check arrows python3 scripts/check_arrows.py
  check vendors scripts/check_vendors.sh
  check clang-format clang-format-19 --dry-run --Werror "${native[@]}"
  install_cuda_headers || skip "clang-tidy on the CUDA stand-in" "install micromamba"
  configure dev
  check clang-tidy python3 scripts/tidy.py build/dev "${native[@]}"
fi

((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
if ((${#skipped[@]})); then
  say "lint skipped: ${skipped[*]}"
  exit 77
fi
