#!/usr/bin/env bash
# Packs all that tests/gpu/run.py needs on a machine with an NVIDIA GPU and no network.
# usage: scripts/gpu_kit.sh [ARCHIVE]    by default build/kernlap-gpu-kit.tar.gz
# There:  tar xf kernlap-gpu-kit.tar.gz && kernlap-gpu-kit/run
# KERNLAP_BUILD_DIR names a finished build to pack as it is; otherwise build/dev is built first.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

archive=$(realpath -m "${1:-$root/build/kernlap-gpu-kit.tar.gz}")
most_bytes=$((40 << 20))
cd "$root"
built=${KERNLAP_BUILD_DIR:-build/dev}
if [[ -z ${KERNLAP_BUILD_DIR:-} ]]; then
  install_packages build demo test
  prepare_nvtx
  configure dev
  build dev gpu_kit
fi

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
kit="$staging/kernlap-gpu-kit"
mkdir -p "$kit"/{bin,lib,cupti,examples,tests}
cp -a "$built"/bin/{kernlap,example_heat} "$kit/bin"
cp -a "$built"/lib/lib{kernlap*,bare_cupti_client,cupti_logger}.so* "$kit/lib"

cp -a "$built"/bin/vulkan_program "$kit/bin"
cp -a "$built"/lib/kernlap-layers "$kit/lib"

# Where this machine has no nvcc, the other one compiles these from the sources.
for program in "$built"/bin/{cuda_checks,example_bench_cuda}; do
  [[ ! -e $program ]] || cp -a "$program" "$kit/bin"
done
cp -r include "$kit"
cp examples/bench_cuda.cu "$kit/examples"
cp -r tests/gpu "$kit/tests"
rm -rf "$kit/tests/gpu/__pycache__"

# The other machine has its own C and C++ runtimes, which are newer, but perhaps nothing else.
mkdir "$kit/fallback"
ldd "$kit"/bin/* "$kit"/lib/*.so | awk '$2 == "=>" && $3 ~ "^/" { print $3 }' | sort -u |
  while read -r library; do
    case ${library##*/} in
      libc.so* | libm.so* | libdl.so* | librt.so* | libpthread.so*) ;;
      libstdc++.so* | libgcc_s.so* | libkernlap*) ;;
      *) cp -L "$library" "$kit/fallback" ;;
    esac
  done

if install_cupti 13.2; then
  cp -L "$tools/cupti-13.2/lib/libcupti.so.13" "$kit/cupti"
else
  skip "the CUPTI that the kit carries" "install micromamba"
fi

cat >"$kit/run" <<'END'
#!/bin/sh
# Runs every step, and keeps the evidence in this folder. --help lists the options.
kit=$(cd "$(dirname "$0")" && pwd)
# Only libraries that this machine lacks are put on the path, so the frameworks get their own.
mkdir -p "$kit/lacking"
for library in "$kit"/fallback/*; do
  PATH="$PATH:/sbin" ldconfig -p | grep -qF "${library##*/} " || ln -sf "$library" "$kit/lacking"
done
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$kit/lacking"
exec python3 "$kit/tests/gpu/run.py" "$kit" "$@"
END
chmod +x "$kit/run"

mkdir -p "$(dirname "$archive")"
tar -C "$staging" -czf "$archive" kernlap-gpu-kit
bytes=$(stat -c %s "$archive")
((bytes < most_bytes)) || fail "the kit has $bytes bytes, and must stay under 40 MiB"
say "Packed $archive ($((bytes >> 20)) MiB)"
