# shellcheck shell=bash
# Completion of wfcore in bash. wfcore itself says what may come next.

_wfcore() {
  local line=${COMP_LINE:0:COMP_POINT} words answer
  # Not COMP_WORDS, which is also cut at each = and :. The x keeps an empty last word.
  # shellcheck disable=SC2162
  read -a words <<<"${line}x"
  words[-1]=${words[-1]%x}
  mapfile -t answer < <("${words[0]/#\~\//$HOME/}" complete-word "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]:-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words)
      answer=("${answer[@]:1}")
      COMPREPLY=("${answer[@]%%$'\t'*}")
      ;;
  esac
}

complete -F _wfcore wfcore
