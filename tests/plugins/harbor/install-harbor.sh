#!/usr/bin/env bash
# install-harbor.sh VERSION FOLDER: installs the real harbor tool into FOLDER, once.
# Exits with 77 if this machine has no Python for it.
set -euo pipefail
version=$1 folder=$2

mkdir -p "$(dirname "$folder")"
exec {lock}>"$folder.lock"
flock "$lock"
[[ ! -e $folder/installed ]] || exit 0
rm -rf "$folder"
if python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 12))'; then
  python3 -m venv "$folder"
elif command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --root-prefix "$folder.packages" --prefix "$folder" \
    --override-channels --channel conda-forge python=3.12 pip
else
  echo "harbor needs Python 3.12, or micromamba to fetch it" >&2
  exit 77
fi
"$folder/bin/python" -m pip install --quiet --no-compile "harbor==$version"
touch "$folder/installed"
