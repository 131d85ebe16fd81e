#!/usr/bin/env bash
# install-docker.sh PREFIX: unpacks Debian 13's Docker and Compose into PREFIX, unless they are
# there. Inspect refuses Debian 12's engine as too old, and conda-forge's Compose for its version
# "dev". Nothing else is changed.
set -euo pipefail
prefix=$1
mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9
[[ -e $prefix/installed ]] && exit 0

rm -rf "$prefix"
apt=$prefix/apt
mkdir -p "$apt"/lists/partial "$prefix/bin"
# shellcheck disable=SC2016 # apt's own placeholder
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$apt/list"
options=(-qq -o "Dir::Etc::SourceList=$apt/list" -o Dir::Etc::SourceParts=- -o "Dir::Cache=$apt"
  -o "Dir::State::Lists=$apt/lists" -o Dir::State::status=/dev/null -o APT::Sandbox::User=root
  -o Acquire::Languages=none)
apt-get "${options[@]}" update
(cd "$apt" && apt-get "${options[@]}" download docker.io docker-cli docker-compose)
for package in "$apt"/*.deb; do dpkg-deb --extract "$package" "$prefix/debian"; done
rm -r "$apt"
ln -s "$prefix"/debian/usr/{sbin/dockerd,bin/docker,libexec/docker/cli-plugins/docker-compose} "$prefix/bin/"
"$prefix/bin/dockerd" --version >/dev/null
touch "$prefix/installed"
