#!/usr/bin/env bash
# run-installed.sh PACKAGE CACHE HIDDEN...: in the current folder, installs the package and runs its
# smoke matrix as nobody, with the HIDDEN folders gone. It needs root, and changes nothing else,
# since it does so in a mount namespace of its own.
set -euo pipefail
[[ $1 == --inside ]] || exec unshare --mount --propagation private "$0" --inside "$@"
package=$2 cache=$3
shift 3

mkdir layers cache home
mount -t tmpfs layers layers
if [[ $package == *.deb ]]; then
  for folder in /usr /var/lib/dpkg; do
    layer=$PWD/layers/${folder##*/}
    mkdir -p "$layer"/{upper,work}
    mount -t overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" layer "$folder"
  done
  dpkg --no-triggers --log=/dev/null --install "$package"
  prefix=/usr
else
  prefix="$PWD/any folder"
  mkdir "$prefix"
  tar --extract --file "$package" --directory "$prefix" --strip-components=1
fi

mount --bind -o ro "$cache" cache
for folder in "$@"; do
  [[ ! -d $folder ]] || mount -t tmpfs hidden "$folder"
done
chown nobody home
cd home
exec setpriv --reuid nobody --regid nogroup --clear-groups \
  env -i HOME="$PWD" TMPDIR="$PWD" WFCORE_CACHE="$PWD/../cache" PATH="$prefix/bin:/usr/bin:/bin" \
  wfcore run "$prefix/share/wfcore/matrices/smoke.toml" --out results
