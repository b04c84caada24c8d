#!/bin/bash
# A command that is hard to end: it and its descendants ignore TERM, fork twice, and leave the
# process group and the session. For as long as any of them lives, the file NAME.alive is flocked.
#
#   family.sh [leave]     with "leave", the command itself exits with 7 at once
name=$ZKLOCK_NAME
exec 9>"$name.alive"
flock 9
echo "$PPID" >"$name.guard"

trap '' TERM HUP
sleep 100 &
(setsid sleep 100 &)
(set -m && sleep 100 &)
ln -s "$(command -v sleep)" "$name) S 1"
"./$name) S 1" 100 &

# The one that acts on TERM is also out of the group, and stopped.
# shellcheck disable=SC2016
env --default-signal=TERM setsid bash -c \
    'trap ": >$0.termed" TERM; kill -STOP $$; sleep 100 & wait; wait' "$name" &
until [[ $(ps -o stat= -p $!) == T* ]]; do sleep 0.01; done

touch "$name.ready"
[[ ${1-} == leave ]] && exit 7
exec sleep 100
