#!/bin/bash
# Runs zklock-bench's baseline on each fallback store that was built.
# shellcheck source=../support/script.sh
. "$TOP_SRCDIR/tests/support/script.sh"
serve sqlite

for store in sqlite redis postgresql mysql; do
    [[ -e $ZKLOCK_MODULE_DIR/baseline-$store.so ]] || continue
    expect 0 "$TOP_SRCDIR/tools/serve" run "${store/mysql/mariadb}" --quick -- \
        "$TOP_BUILDDIR/tools/zklock-bench/zklock-bench" --json -r baseline -p 2 -t 2 -H 1ms -d 1s
    jq -e '.results[0] | .grants > 0 and .most_held == 1 and .requests_per_grant >= 2' out ||
        fail "$store: $(cat out)"
done
