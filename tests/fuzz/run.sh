#!/usr/bin/env bash
# Fuzzes the readers of traces and the ring decoder, seeded and under a memory cap.
# usage: tests/fuzz/run.sh [RUNS]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

configure asan
build asan fuzz_spirv fuzz_trace fuzz_ring fuzz_import
cd "$root/build/asan"
rm -rf corpus
python3 "$root/tests/fuzz/seeds.py" corpus
for name in trace ring; do
  "bin/fuzz_$name" -seed=1 -runs="${1:-8000}" -rss_limit_mb=2048 -timeout=30 -max_len=4096 \
    -verbosity=0 "corpus/$name"
done

# The SPIR-V reader starts from a real shader.
mkdir corpus/spirv
glslangValidator --quiet -V -g -o corpus/spirv/spin.spv "$root/tests/backends/vulkan/spin.comp"
bin/fuzz_spirv -seed=1 -runs="${1:-8000}" -rss_limit_mb=2048 -timeout=30 -verbosity=0 corpus/spirv

# Each reader of another profiler's files gets its own turn, so that none crowds the others out.
python3 "$root/tests/fuzz/import_seeds.py" corpus/import
for folder in corpus/import/*; do
  bin/fuzz_import -seed=1 -runs="$((${1:-8000} / 20))" -rss_limit_mb=2048 -timeout=30 \
    -max_len=32768 -verbosity=0 "$folder"
done
