#!/usr/bin/env bash
# install.sh PREFIX: puts LiteLLM's proxy into PREFIX, unless it is there.
set -euo pipefail
prefix=$1
mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9
[[ -e $prefix/installed ]] && exit 0

rm -rf "$prefix"
/usr/bin/python3 -m venv "$prefix"
"$prefix/bin/python" -I -m pip install --quiet --no-deps --no-compile \
  --requirement "$(dirname "$0")/requirements.txt"
touch "$prefix/installed"
