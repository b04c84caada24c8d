#!/bin/bash
# Times an uncontended `zklock run x -- true` beside the same job as a kazoo script, in turns. It is
# a benchmark, not a test, and needs python3-kazoo.
#
#   tools/serve run zookeeper -- tests/cli/startup.sh /path/to/installed/zklock [ROUNDS]
set -euo pipefail
zklock=$1
rounds=${2-100}

with_zklock() {
    "$zklock" run x -- true
}

with_kazoo() {
    /usr/bin/python3 -c '
import os, subprocess
from kazoo.client import KazooClient

hosts, _, root = os.environ["ZKLOCK_URL"].removeprefix("zk://").partition("/")
client = KazooClient(hosts)
client.start()
with client.Lock(f"/{root}/y"):
    subprocess.run(["true"], check=True)
client.stop()'
}

microseconds() {
    local start=${EPOCHREALTIME/[.,]/}
    "$1" || return
    echo $((${EPOCHREALTIME/[.,]/} - start))
}

summarise() {
    printf '%s\n' "${@:2}" | sort -n | awk -v name="$1" '{ ms[NR] = $1 / 1000 } END {
        printf "%-6s  median %6.1f ms  95%% %6.1f ms  most %6.1f ms\n",
            name, ms[int((NR + 1) / 2)], ms[int(NR * 0.95 + 0.5)], ms[NR] }'
}

# The server's first requests load its classes.
for _ in {1..5}; do
    with_zklock
    with_kazoo
done

ours=() theirs=()
for ((round = 0; round < rounds; round++)); do
    ours+=("$(microseconds with_zklock)")
    theirs+=("$(microseconds with_kazoo)")
done
summarise zklock "${ours[@]}"
summarise kazoo "${theirs[@]}"
