#!/usr/bin/env bash
# install.sh PREFIX: puts nemo-gym and its own Python into PREFIX, unless they are there.
set -euo pipefail
prefix=$1
mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9
[[ -e $prefix/installed ]] && exit 0

rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  'python 3.13.*,>=3.13.14' pip
"$prefix/bin/python" -I -m pip install --quiet --no-deps --no-compile \
  --requirement "$(dirname "$0")/requirements.txt"
touch "$prefix/installed"
