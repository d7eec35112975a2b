#!/usr/bin/env bash
# Installs what it can of the programs that tests and benchmarks run, and prints a PATH that has them:
#   PATH=$(e2e/tools.sh) bin/penstock bench
# Most come from conda-forge, through micromamba, into ~/.cache/penstock. The rest are Debian's
# packages, most of which need root. What it cannot install, it explains on standard error.
set -euo pipefail

note() { echo "tools.sh: $*" >&2; }

if [[ $OSTYPE != linux* ]]; then
  note "programs are installed on Linux only; those on the PATH are used"
  echo "$PATH"
  exit
fi

# shellcheck source-path=SCRIPTDIR source=cluster/control-plane.sh
source "$(dirname "$(realpath "$0")")/cluster/control-plane.sh"
PATH=$bin:$PATH:$cache/tools/bin:$cache/tools/sbin:$cache/debian:/usr/sbin

conda_packages=(valkey-server grpcurl prometheus shellcheck nginx traefik caddy)
debian_packages=(chromium curl golang-go haproxy libfaketime lua5.1 nftables nghttp2-client openssl python3 wrk)

install_from_conda() {
  install_tools
  conda_install "$cache/tools" "${conda_packages[@]}"
}

install_from_debian() {
  local package missing=()
  command -v apt-get >/dev/null || die "there is no apt-get"
  for package in "${debian_packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>&1) == installed ]] || missing+=("$package")
  done
  if ((EUID == 0)) && { ((${#missing[@]})) || ! command -v promtool >/dev/null; }; then
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}"
    missing=()
  fi
  unpack prometheus promtool
  command -v micromamba >/dev/null || unpack shellcheck shellcheck
  ((${#missing[@]} == 0)) || die "this needs root: apt-get install ${missing[*]}"
}

# unpack PACKAGE PROGRAM: takes one program out of a package, which needs no root and starts no server.
unpack() {
  ! command -v "$2" >/dev/null || return 0
  local work=$cache/debian/$1.unpacking
  rm -rf "$work" && mkdir -p "$work"
  (cd "$work" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download "$1" && dpkg -x ./*.deb . && mv "usr/bin/$2" ..) ||
    note "could not get $2 from Debian's package $1"
  rm -r "$work"
}

# Side by side, and each in a shell of its own, which its first failure ends.
install_from_conda >&2 &
conda=$!
install_from_debian >&2 &
wait $! || note "Debian's packages were not all installed"
wait $conda || note "not installed from conda-forge: Kubernetes, etcd, Helm, Kustomize, ${conda_packages[*]}"
echo "$PATH"
