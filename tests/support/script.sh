# shellcheck shell=bash
# What the tests that are shell scripts share. They stop at the first command that fails.
set -euo pipefail

: "${TOP_SRCDIR:?run this with make check}" "${TOP_BUILDDIR:?}"

# Starts the script again with a private server, and goes to an empty directory.
serve() {
    [[ -n ${SERVED-} ]] || SERVED=yes exec "$TOP_SRCDIR/tools/serve" run "$1" --quick -- "$0"
    scratch=$(mktemp -d)
    trap clear_up EXIT
    cd "$scratch"
}

clear_up() {
    jobs -p | xargs -r kill -KILL 2>/dev/null || true
    chmod -R u+w "$scratch"
    rm -rf "$scratch"
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect STATUS COMMAND...: runs a command with its output in the files `out` and `err`.
expect() {
    local status=0
    echo "+ ${*:2}"
    timeout 180 "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "status $status, not $1:"$'\n'"$(tail -n 40 out err)"
}

# contains FILE PATTERN
contains() {
    grep -qE -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(tail -n 40 "$1")"
}

eventually() {
    local deadline=$((SECONDS + 60))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.05
    done
}
