#!/bin/bash
# Asks the completion in the file $1 for its offers. The locks "jobs/a" and "$(touch expanded)" are
# held. Words are split as bash would split them.
set -u
# shellcheck source=../../tools/zklock/bash-completion/zklock
source "$1"

offers() {
    local wanted=$1
    shift
    COMP_WORDS=(zklock "$@")
    COMP_CWORD=$#
    _zklock
    [[ ${COMPREPLY[*]} == "$wanted" ]] && return
    echo "zklock $*: offered '${COMPREPLY[*]}', not '$wanted'" >&2
    exit 1
}

offers 'run status list watch leader evict stock doctor init schema' ''
offers 'status stock' --url zk : //host : 2181 st
offers '--min-hold --max-hold' run --m
offers '' status --m
offers '' run --max-hold ''
offers jobs/a run -w 5 --note = hi -n jo
offers -- run x ''
offers zklock run x -- zkloc
offers take stock t
# shellcheck disable=SC2016
offers '\$\(touch\ expanded\) jobs/a' status ''
touch secret
offers secret list --password-file sec
