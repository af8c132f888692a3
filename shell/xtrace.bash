# bash completion for xtrace. The options and their choices come from `xtrace --help=all`.
# shellcheck disable=SC2207

# Prints "OPTION ARGUMENT" for each spelling of each option. An optional argument starts with [.
_xtrace_options() {
    local line pattern='^ +(-[[:alpha:]])?(, )?(--[[:alnum:]-]+)? ?([^ ]*)  '
    while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        local short=${BASH_REMATCH[1]} long=${BASH_REMATCH[3]} argument=${BASH_REMATCH[4]}
        [[ $short ]] && echo "$short ${argument##\[=*}"
        [[ $long ]] && echo "$long $argument"
    done < <("$1" --help=all 2>/dev/null)
}

_xtrace_value() {
    local kind=${1//[]=[]/} current=$2
    case $kind in
    *\|*) COMPREPLY=($(compgen -W "${kind//|/ }" -- "$current")) ;;
    PID) COMPREPLY=($(cd /proc && compgen -d -X '*[!0-9]*' -- "$current")) ;;
    USER) COMPREPLY=($(compgen -u -- "$current")) ;;
    FILE | FILES | PATH) compopt -o default 2>/dev/null ;;
    esac
}

_xtrace() {
    local current=${COMP_WORDS[COMP_CWORD]} option argument pending='' i word
    local -A arguments=()
    COMPREPLY=()
    while read -r option argument; do
        arguments[$option]=$argument
    done < <(_xtrace_options "${COMP_WORDS[0]}")

    # bash splits --name=value into three words. `pending` is the kind of value that comes next.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            pending=${arguments[${COMP_WORDS[i - 1]}]:-TEXT}
        elif [[ $pending ]]; then
            pending=
        elif [[ $word == -* ]]; then
            [[ $word == --* ]] || word=-${word: -1}
            [[ ${arguments[$word]-} == \[* ]] || pending=${arguments[$word]-}
        elif declare -F _command_offset >/dev/null; then
            _command_offset "$i"
            return
        else
            compopt -o default 2>/dev/null
            return
        fi
    done

    if [[ $current == = ]]; then
        _xtrace_value "${arguments[${COMP_WORDS[COMP_CWORD - 1]}]-}" ""
    elif [[ $pending ]]; then
        _xtrace_value "$pending" "$current"
    elif [[ $current == -* ]]; then
        COMPREPLY=($(compgen -W "${!arguments[*]}" -- "$current"))
    else
        COMPREPLY=($(compgen -c -- "$current"))
    fi
}

complete -F _xtrace xtrace
