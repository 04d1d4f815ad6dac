# shellcheck shell=bash
# Fetches real HIP runtimes for the tests. Each function prints the folder of its libraries.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# install_conda_hip RELEASE: fails without micromamba.
install_conda_hip() {
  install_tool "hip-$1" "hip-runtime-amd=$1" && echo "$tools/hip-$1/lib"
}

# install_debian_hip PACKAGE SUITE...: unpacks the first suite's package with all that it needs, which
# includes a newer C library. It needs no root, and leaves the system's own sources as they are.
install_debian_hip() {
  local package=$1 folder="$tools/$1" mirror suite file
  local state="$folder/apt"
  shift
  if [[ ! -e $folder/.installed ]]; then
    say "Unpacking $package of Debian $1 into $folder"
    rm -rf "$folder"
    mkdir -p "$state"/{lists/partial,archives/partial}
    # shellcheck disable=SC2016 # apt fills in the field
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
    for suite in "$@"; do
      echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
    done >"$state/sources.list"
    local apt=(apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)"
      -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
      -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null)
    "${apt[@]}" update >&2 &&
      "${apt[@]}" install -y --download-only --no-install-recommends -t "$1" "$package" libroctx64-4 >&2 ||
      return 1
    for file in "$state"/archives/*.deb; do
      dpkg-deb --extract "$file" "$folder" || return 1
    done
    rm -rf "$state"
    touch "$folder/.installed"
  fi
  echo "$folder/usr/lib/x86_64-linux-gnu"
}
