#!/usr/bin/env bash
# install.sh uv|keycloak PREFIX: puts that program into PREFIX, unless it is there.
set -euo pipefail
prefix=$2
mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9
[[ -e $prefix/installed ]] && exit 0

rm -rf "$prefix"
mkdir "$prefix"
version=${prefix##*-}
if [[ $1 == uv ]]; then
  python3 -m pip install --quiet --disable-pip-version-check --target "$prefix" "uv==$version"
else
  mvn --quiet --batch-mode dependency:copy -Dmaven.repo.local="$prefix/maven" \
    -Dartifact="org.keycloak:keycloak-quarkus-dist:$version:tar.gz" -DoutputDirectory="$prefix/maven"
  tar -xzf "$prefix"/maven/keycloak-*.tar.gz -C "$prefix" --strip-components 1
  rm -r "$prefix/maven"
  "$prefix/bin/kc.sh" build --db dev-file
fi
touch "$prefix/installed"
