#!/usr/bin/env bash
# install.sh uv|keycloak: puts that program into the cache unless it is there, and prints its folder.
set -euo pipefail
declare -A versions=([uv]=0.14.0 [keycloak]=26.3.5)
version=${versions[$1]}
prefix=${WFCORE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wfcore}/tests/$1-$version
mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9

if [[ ! -e $prefix/installed ]]; then
  rm -rf "$prefix"
  mkdir "$prefix"
  cd "$prefix"
  if [[ $1 == uv ]]; then
    python3 -m venv python
    python/bin/pip install --quiet --disable-pip-version-check --target . "uv==$version"
    rm -r python
  else
    mvn --quiet --batch-mode dependency:copy -Dmaven.repo.local=maven -DoutputDirectory=maven \
      -Dartifact="org.keycloak:keycloak-quarkus-dist:$version:tar.gz"
    tar -xzf maven/keycloak-*.tar.gz --strip-components 1
    rm -r maven
    bin/kc.sh build --db dev-file
  fi
  touch installed
fi >&2
echo "$prefix"
