#!/usr/bin/env bash
# Stands in for a sandbox service's client, so that the plugin works before it calls yours.
# A sandbox is a folder, and each command runs over it in bubblewrap, without a network.
#
#   stand-in.sh --project PROJECT version | list | destroy NAME
#   stand-in.sh --project PROJECT create NAME [--mount SOURCE TARGET]...
#   stand-in.sh --project PROJECT exec NAME [--env NAME VALUE]... [--cwd DIR] -- COMMAND...
set -euo pipefail
shopt -s nullglob
umask 077

refuse() { echo "$1" >&2 && exit 1; }
service_down() { echo "$1" >&2 && exit 69; }
require_name() { [[ $1 =~ ^[a-z0-9][a-z0-9-]{0,62}$ ]] || refuse "'$1' is no valid name"; }

isolation=(--unshare-all --unshare-user --die-with-parent --new-session --cap-drop ALL
  --proc /proc --dev /dev --setenv PATH /usr/local/bin:/usr/bin:/bin)
for path in /usr /bin /sbin /lib /lib64 /etc/alternatives /etc/ld.so.cache; do
  isolation+=(--ro-bind-try "$path" "$path")
done

do_version() {
  bwrap "${isolation[@]}" true || service_down "the stand-in needs bubblewrap and user namespaces"
  echo "stand-in 1"
}

do_list() {
  for box in "$project"/*; do echo "${box##*/}"; done
}

do_create() {
  local mounts=()
  while (($# > 0)); do
    [[ -e $2 ]] || refuse "cannot mount $2: it does not exist"
    mounts+=(--ro-bind "$2" "$3")
    shift 3
  done
  mkdir -p "$project"
  mkdir "$box" || refuse "the name is in use"
  mkdir "$box"/{workspace,tmp}
  printf '%s\0' --bind "$box/workspace" /workspace --bind "$box/tmp" /tmp "${mounts[@]}" \
    >"$box/mounts"
}

do_exec() {
  [[ -e $box/mounts ]] || refuse "there is no such sandbox"
  local options cwd=/workspace
  mapfile -d '' options <"$box/mounts"
  while [[ $1 != -- ]]; do
    case $1 in
    --env) options+=(--setenv "$2" "$3") && shift 3 ;;
    --cwd) cwd=$2 && shift 2 ;;
    *) refuse "there is no option $1" ;;
    esac
  done
  exec 9<"$box/mounts"
  flock --shared 9
  # -c drops the host's variables: bwrap stays inside as process 1, where they could be read.
  exec -c bwrap "${isolation[@]}" "${options[@]}" --chdir "$cwd" --sync-fd 9 "$@"
}

# Each command holds the lock as descriptor 9, and so does a child that its bwrap has left behind.
end_commands() {
  for _ in {1..50}; do
    for process in /proc/[0-9]*; do
      if [[ $process/fd/9 -ef $box/mounts ]]; then
        kill -KILL "${process##*/}" 2>/dev/null || true
      fi
    done
    flock --wait 0.2 "$box/mounts" true && return
  done
  refuse "a command could not be ended"
}

do_destroy() {
  [[ -d $box ]] || return 0
  end_commands
  chmod -R u+rwX "$box"
  rm -rf "$box"
}

[[ $# -ge 3 && $1 == --project ]] || refuse "usage: $0 --project PROJECT COMMAND..."
require_name "$2"
project=${WFCORE_STATE:-${XDG_STATE_HOME:-$HOME/.local/state}/wfcore}/stand-in/my-plugin/$2
case $3 in
version | list) "do_$3" ;;
create | exec | destroy)
  require_name "${4:-}"
  box=$project/$4
  "do_$3" "${@:5}"
  ;;
*) refuse "there is no command '$3'" ;;
esac
