#!/bin/bash
# Uses zklock-bench from outside, on a real ZooKeeper.
# shellcheck source=../support/script.sh
. "$TOP_SRCDIR/tests/support/script.sh"
serve zookeeper
PATH=$TOP_BUILDDIR/tools/zklock-bench:$TOP_BUILDDIR/tools/zklock:$PATH

result_is() {
    jq -e ".results | length > 0 and all($1)" out >/dev/null || fail "not $1: $(cat out)"
}

# interrupt_after GRANTS STATUS HOOK OPTION...: ends a run by a count of grants, and not by the
# clock, so that a slow machine cannot fail it. HOOK is a command to run just before.
interrupt_after() {
    local bench status=0
    echo "+ zklock-bench ${*:4}"
    : >err
    zklock-bench --json --trace --duration 2m "${@:4}" >out 2>err &
    bench=$!
    eventually awk "/ s  process / { grants++ } END { exit grants < $1 }" err
    $3
    kill -INT $bench
    wait $bench || status=$?
    ((status == $2)) || fail "status $status, not $2: $(grep -v ' s  process ' err)"
}

runs_well() {
    interrupt_after 60 0 : --processes 2 --threads 3 "$@"
    result_is '.violations == 0 and .grants >= 20 and .requests_per_grant > 0'
    result_is '(.grants_by_client | length == 6) and (.grants_by_client | add) == .grants'
    result_is '.wait_ms | 0 < .p50 and .p50 <= .p99 and .p99 <= .worst'
}

echo "== Every workload, interface and recipe"
for options in '' '-r nowait' '-r baseline' '-w election' '-i callbacks' '-i descriptor'; do
    read -ra options <<<"$options"
    runs_well --hold 1ms "${options[@]}"
    result_is '.most_held == 1'
done
runs_well -i callbacks --locks 50
runs_well -i descriptor -w shared --writers 50
runs_well -w semaphore --limit 2 --hold 5ms
result_is '.most_held <= 2'
runs_well -w multi --locks 5
result_is '.most_held == 3'
interrupt_after 6 0 : -w shared --writers 0 --threads 6 --hold 1m
result_is '.most_held == 6'
interrupt_after 500 0 : -i descriptor --threads 500 --locks 500 --hold 1m
result_is '.most_held == 500'
expect 0 zklock-bench -w stock -p 2 -t 2 -l 2 -d 300ms

echo "== The checks can fail"
interrupt_after 2 1 : -r unlocked --processes 2 --hold 1m
contains err 'VIOLATION: two conflicting holders'
interrupt_after 3 1 : -r unlocked -w semaphore --limit 2 --threads 3 --hold 1m
contains err 'VIOLATION: more holders than the limit'
steal_an_item() {
    zklock stock take theft/stock-0 1
}
interrupt_after 1 1 steal_an_item -w stock --prefix theft/
contains err 'VIOLATION: .* but the stock fell by'

echo "== A starved client shows in the worst wait"
interrupt_after 1 0 'sleep 1' --threads 2 --hold 1m
result_is '.share_percent == {least: 0, most: 100} and .wait_ms.worst > 500'

echo "== A process that is killed ends the run at once"
: >err
zklock-bench --trace --processes 2 --hold 10ms --duration 1h >out 2>err &
eventually grep 'holds lock' err
kill -KILL "$(pgrep --newest --parent $!)"
eventually grep 'a process died: Killed' err
wait $! || (($? == 70))

echo "== Tables"
expect 0 zklock-bench --compare --threads 2 --duration 200ms "$ZKLOCK_URL/?lease_ms=10000"
for row in zklock nowait baseline 'process 1, thread 2'; do
    contains out "^$row +[0-9]"
done

echo "== Bad usage"
while IFS='|' read -r options message; do
    read -ra options <<<"$options"
    expect 64 zklock-bench "${options[@]}"
    contains err "$message"
done <<'END'
--threads 0|--threads
--threads 20000|--interface
--duration 0|--duration
--hold soon|not a duration
--recipe zklock,redlock|'redlock' is not one of zklock,
--limit 2|--workload semaphore
-w multi --set-size 2|more than --locks
-w shared --compare|only the exclusive
-w stock -i callbacks|--interface blocking
--prefix a/../b|invalid
--ulr=zk://me:hunter2@host|option --ulr:
-d|-d needs a value
-cz|option -z:
one two|more than one URL
END
expect 64 env -u ZKLOCK_URL zklock-bench
contains err ZKLOCK_URL
