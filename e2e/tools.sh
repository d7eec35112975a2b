#!/usr/bin/env bash
# Installs the programs that tests and benchmarks run, and prints a PATH that has them:
#   PATH=$(e2e/tools.sh) mvn verify
# Needs micromamba. As root on Debian it also installs the programs that conda-forge lacks.
set -euo pipefail

# shellcheck source-path=SCRIPTDIR source=cluster/control-plane.sh
source "$(dirname "$(realpath "$0")")/cluster/control-plane.sh"

install_debian_packages() {
  ((EUID == 0)) && command -v apt-get >/dev/null || return 0
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

install_tools
conda_install "$cache/tools" valkey-server grpcurl prometheus shellcheck nginx traefik caddy
install_debian_packages chromium curl haproxy lua5.1 nghttp2-client wrk >&2
echo "$bin:$PATH:$cache/tools/bin:$cache/tools/sbin:/usr/sbin"
