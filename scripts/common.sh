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

# The page's linters and its browser driver.
web_tools="$root/src/report/web/node_modules/.bin"
install_web_tools() {
  [[ $web_tools/../.package-lock.json -nt $root/src/report/web/package-lock.json ]] ||
    npm ci --silent --ignore-scripts --no-audit --no-fund --prefix "$root/src/report/web"
}

# configure PRESET [CMAKE_ARGUMENT...]
configure() {
  if have ccache; then
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER:-ccache}
  fi
  cmake -S "$root" --log-level=WARNING --preset "$@" >/dev/null
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  (cd "$root" && cmake --build --preset "$preset" --parallel "$cores" --target "${@:-all}")
}
