#!/usr/bin/env bash
# install.sh PREFIX: puts Docker Compose into PREFIX, unless it is there.
set -euo pipefail
prefix=$1
mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9
[[ -e $prefix/installed ]] && exit 0

rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  docker-compose=5.5.1
touch "$prefix/installed"
