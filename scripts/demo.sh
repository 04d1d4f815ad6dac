#!/usr/bin/env bash
# Installs what is missing, builds, and profiles an example on a CPU OpenCL driver.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

install_packages build demo
prepare_nvtx
configure release -DKERNLAP_BUILD_EXAMPLES=ON
build release kernlap_cli example_heat
cd "$root"
say "build/bin/kernlap run -o build/demo.klap -- build/bin/example_heat"
build/bin/kernlap run -o build/demo.klap -- build/bin/example_heat
