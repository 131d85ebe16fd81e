#compdef wfcore
# Completion of wfcore in zsh. wfcore itself says what may come next.

_wfcore() {
  local -a answer candidates
  answer=("${(@f)$(${~words[1]} complete-word "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  case $answer[1] in
    files) compset -P 1 '--*='; _files ;;
    folders) compset -P 1 '--*='; _files -/ ;;
    words)
      candidates=("${(@)${(@)answer[2,-1]/$'\t'/:}%:}")
      _describe wfcore candidates
      ;;
  esac
}

# From $fpath, this file is the body of the function. Otherwise it is being sourced.
if [[ $funcstack[1] == _wfcore ]]; then
  _wfcore "$@"
else
  compdef _wfcore wfcore
fi
