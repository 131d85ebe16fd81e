# Completion of wfcore in fish. wfcore itself says what may come next.

function __wfcore_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    set -l answer ($program complete-word $words[2..] "$word" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]*=' "$word")
    set -l path (string replace --regex -- '^--[^=]*=' '' "$word")
    switch "$answer[1]"
        case files
            printf '%s\n' "$option"(__fish_complete_path "$path")
        case folders
            printf '%s\n' "$option"(__fish_complete_directories "$path")
        case words
            printf '%s\n' $answer[2..]
    end
end

complete --command wfcore --no-files --arguments '(__wfcore_complete)'
