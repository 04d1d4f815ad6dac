# shellcheck shell=bash
# What the scripts share: the project's root, installing packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools="$root/.tools"
cores=$(nproc)

say() { printf '==> %s\n' "$*" >&2; }
fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}
have() { command -v "$1" >/dev/null; }

# skip WHAT REMEDY: notes that a check cannot run. CI can install every tool, so there it fails.
skipped=()
skip() {
  [[ ${CI:-} != true ]] || fail "CI must not skip $1: $2"
  say "Skipped $1: $2"
  skipped+=("$1")
}

# The Debian packages of each purpose named, from scripts/packages/PURPOSE.txt.
packages_for() {
  local purpose
  for purpose in "$@"; do
    sed -e 's/#.*//' -e 's/[[:space:]]//g' -e '/^$/d' "$root/scripts/packages/$purpose.txt"
  done | sort -u
}

is_debian_12() { grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; }
is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

# Installs what is missing for the purposes named. Only Debian 12's package names are known, so
# elsewhere it lists them and goes on: they may well be there.
install_packages() {
  local package wanted missing=() as_root=()
  mapfile -t wanted < <(packages_for "$@")
  if ! is_debian_12; then
    say "This is not Debian 12. If a step fails, install your system's packages for: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $package == npm ]] && have npm && continue # it often comes from elsewhere
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    have sudo || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get -qq -o Acquire::Retries=3 update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o Acquire::Retries=3 \
    -o Dpkg::Use-Pty=0 --no-install-recommends install "${missing[@]}" >/dev/null
}

# install_tool NAME [MICROMAMBA_ARGUMENT...]: puts conda-forge packages into .tools/NAME.
# Fails where there is no micromamba, which is optional.
install_tool() {
  local prefix="$tools/$1"
  shift
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "$*" ]] && return
  have micromamba || return 1
  say "Installing $* into $prefix"
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$tools/cache} micromamba create --quiet --yes \
    --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null ||
    fail "micromamba could not install $*"
  echo "$*" >"$prefix/.installed"
}

# unpack_debian_packages FOLDER ARCHITECTURE COMPONENT PACKAGE...: downloads Debian 12's packages
# from the mirror that the system uses, and unpacks them into FOLDER. It needs no root, and leaves
# the system's own sources and architectures as they are. FOLDER/versions.txt lists what it took.
unpack_debian_packages() {
  local folder=$1 architecture=$2 component=$3 state="$1/apt" mirror package
  shift 3
  rm -rf "$folder"
  mkdir -p "$state"/{lists/partial,archives/partial}
  # shellcheck disable=SC2016 # apt fills in the field
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  [[ -n $mirror ]] || return 1
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm $component" \
    >"$state/sources.list"
  local apt=(apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)"
    -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
    -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null)
  "${apt[@]}" update && (cd "$state" && "${apt[@]}" download "$@") || return 1
  for package in "$state"/*.deb; do
    dpkg-deb --extract "$package" "$folder" || return 1
    dpkg-deb --show "$package" >>"$folder/versions.txt"
  done
  rm -rf "$state"
}

# Puts NVTX's headers into .tools/nvtx, where CMake looks first. They are all that the product needs
# of NVIDIA's. Fails if they are not to be had.
install_nvtx_headers() {
  (install_tool nvtx --no-deps cuda-nvtx-dev=13.0) && return
  local prefix="$tools/nvtx"
  [[ -d $prefix/include/nvtx3 ]] && return
  # A toolkit's headers are at least as new as Debian's.
  [[ -d ${CUDA_HOME:-/usr/local/cuda}/include/nvtx3 || -d /usr/include/nvtx3 ]] && return
  is_debian_12 || return 1
  # Of Debian's two packages that hold them, this one is a twentieth of the other's size.
  say "Unpacking NVTX's headers from Debian's nsight-systems-target into $prefix"
  unpack_debian_packages "$prefix" "$(dpkg --print-architecture)" non-free nsight-systems-target &&
    mv "$prefix"/usr/lib/*/nsight-systems/target-*/nvtx/include "$prefix/include" &&
    rm -rf "${prefix:?}/usr"
}

# A build goes on without them, and CMake then warns if it finds no other copy.
prepare_nvtx() {
  install_nvtx_headers || say "NVTX's headers could not be installed"
}

# The headers of CUDA and CUPTI, which the tests' stand-in is built against. Fails without micromamba.
install_cuda_headers() {
  install_tool cuda --no-deps {cuda-cupti-dev,cuda-cudart-dev_linux-64,cuda-crt-dev_linux-64}=13.2 \
    cuda-profiler-api=13.2
}

# install_cupti RELEASE: puts that CUPTI into .tools/cupti-RELEASE. Fails without micromamba.
install_cupti() {
  local packages=("cuda-cupti=$1")
  # conda-forge's headers of 13.0 are not always to be had, and the releases around it are checked.
  [[ $1 == 13.0 ]] || packages+=("cuda-cupti-dev=$1")
  install_tool "cupti-$1" --no-deps "${packages[@]}"
}

# The page's linters and its browser driver.
web_tools="$root/src/report/web/node_modules/.bin"
install_web_tools() {
  [[ $web_tools/../.package-lock.json -nt $root/src/report/web/package-lock.json ]] ||
    npm ci --silent --ignore-scripts --no-audit --no-fund --prefix "$root/src/report/web"
}

# With paths made relative, the folders in build/ share the objects that they compile alike.
use_ccache() {
  if have ccache; then
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER:-ccache}
    export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root}
  fi
}

# configure PRESET [CMAKE_ARGUMENT...]
configure() {
  use_ccache
  cmake -S "$root" --log-level=WARNING --preset "$@" >/dev/null
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  (cd "$root" && cmake --build --preset "$preset" --parallel "$cores" --target "${@:-all}")
}
