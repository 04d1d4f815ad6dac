#!/usr/bin/env bash
# An optimised build of the product alone: build/bin/kernlap. Arguments go to CMake.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

install_packages build
prepare_nvtx
configure release -DKERNLAP_BUILD_EXAMPLES=OFF "$@"
build release
say "Built $root/build/bin/kernlap"
