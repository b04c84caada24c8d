#!/bin/bash
# Runs each example on a real ZooKeeper.
# shellcheck source=../support/script.sh
. "$TOP_SRCDIR/tests/support/script.sh"
serve zookeeper
examples=$TOP_BUILDDIR/examples

expect 0 "$examples/event_loop"
[[ $(cut -d' ' -f2 out | sort -u | wc -l) == 100 ]] || fail "not every job ran"

expect 0 "$examples/shop"
[[ $(awk '{ sold += $4 } END { print NR, sold }' out) == '4 100' ]] || fail "sales: $(cat out)"

# Two daemons append to one file while they hold the lock, so its tokens must be in order.
"$examples/daemon" >>reports &
first=$!
"$examples/daemon" >>reports &
second=$!
eventually awk 'END { exit NR < 40 }' reports
kill -TERM $first $second
wait $first || fail "the first daemon did not stop cleanly"
wait $second || fail "the second daemon did not stop cleanly"
[[ $(grep -c stopped reports) == 2 ]] || fail "a daemon did not say that it stopped"
grep token reports | cut -d' ' -f6 | sort --check --numeric-sort --unique

"$examples/singleton" host-a >a &
leader=$!
eventually grep 'host-a leads' a
"$examples/singleton" host-b >b &
eventually grep 'standing by for host-a' b
! grep leads b || fail "two leaders"
kill -KILL $leader
eventually grep 'host-b leads' b
