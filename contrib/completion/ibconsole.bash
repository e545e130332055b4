# shellcheck shell=bash
# bash completion for ibconsole. The program knows its own commands, options and columns.

_ibconsole() {
    local words=() line=${COMP_LINE:0:COMP_POINT} match

    # COMP_WORDS is also split at = and :, so split the line again; read undoes backslashes.
    # shellcheck disable=SC2162
    read -a words <<<"${line}x"
    words[-1]=${words[-1]%x}
    words=("${words[@]#[\"\']}")
    words=("${words[@]/#\~\//$HOME/}")

    # bash replaces only the end of the word, $2.
    local word=${words[-1]} end=${2//\\/}
    local kept=$((${#word} - ${#end}))
    [[ $end != \~/* ]] || kept=0

    COMPREPLY=()
    while IFS= read -r match; do
        [[ $match != *[=,/] ]] || compopt -o nospace 2>/dev/null
        match=${match:kept}
        [[ $line == *[\"\']"$2" ]] || printf -v match %q "$match"
        COMPREPLY+=("${match//\\,/,}")
    done < <("$1" complete "${words[@]:1}" 2>/dev/null </dev/null)
}

complete -F _ibconsole ibconsole
