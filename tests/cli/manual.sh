#!/bin/bash
# Checks that the manual in the file $1 names every option, and runs its examples on the store in
# $ZKLOCK_URL.
set -euo pipefail
manual=$1

fail() {
    echo "$*" >&2
    exit 1
}

for subcommand in $(zklock --help | sed -nE 's/^  ([a-z]+).*/\1/p'); do
    grep -qF "*$subcommand*" "$manual" || fail "the manual lacks $subcommand"
    for option in $(zklock "$subcommand" --help | grep -oE '^  (-.,)? +--[a-z-]+' | tr , ' '); do
        grep -qF -- "*$option*" "$manual" || fail "the manual lacks $option"
    done
done

mkdir stand-ins
for program in migrate report encode book-seats backup scheduler; do
    ln -s "$(type -P echo)" "stand-ins/$program"
done
PATH=$PWD/stand-ins:$PATH

zklock run jobs/stuck -- sleep 100 2>/dev/null &
stuck=$!
until zklock leader jobs/stuck >/dev/null; do sleep 0.02; done

# One that would go on for long is ended once it has printed something.
run_example() {
    if [[ $1 != *watch* && $1 != *--min-hold* ]]; then
        bash -o pipefail -c "$1" >printed && [[ -s printed ]]
        return
    fi
    : >printed
    bash -c "exec $1" >printed &
    until [[ -s printed ]]; do
        kill -0 $! || return
        sleep 0.02
    done
    kill $!
    wait $! || (($? == 143))
}

count=0
while read -r example; do
    [[ $example == *schema* && ! -e $ZKLOCK_MODULE_DIR/sqlite.so ]] && continue
    run_example "$example" </dev/null || fail "failed: $example"
    count=$((count + 1))
done < <(sed -nE '/^# EXAMPLES/,$ s/^(ExecStart=|([0-9*]+ ){5})?(zklock .*)/\3/p' "$manual")

wait $stuck || (($? == 76))
echo "ran $count examples"
