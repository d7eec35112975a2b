#!/usr/bin/env bash
# Installs the programs that tests and benchmarks run, and prints a PATH that has them:
#   PATH=$(e2e/tools.sh) mvn verify
# Needs micromamba. As root on Debian it also installs the programs that conda-forge lacks.
set -euo pipefail

# shellcheck source-path=SCRIPTDIR source=cluster/control-plane.sh
source "$(dirname "$(realpath "$0")")/cluster/control-plane.sh"

install_debian_packages() {
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

# Unpacked, not installed: the package would start a server.
unpack_promtool() (
  [[ ! -x $cache/tools/bin/promtool ]] || exit 0
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  apt-get -qq update
  apt-get -qq -o APT::Sandbox::User=root download prometheus
  dpkg -x prometheus_*.deb .
  mv usr/bin/promtool "$cache/tools/bin/"
)

install_tools
conda_install "$cache/tools" valkey-server grpcurl prometheus shellcheck nginx traefik caddy
if ((EUID == 0)) && command -v apt-get >/dev/null; then
  install_debian_packages chromium curl golang-go haproxy libfaketime lua5.1 nftables nghttp2-client openssl python3 wrk
  unpack_promtool
fi >&2
echo "$bin:$PATH:$cache/tools/bin:$cache/tools/sbin:/usr/sbin"
