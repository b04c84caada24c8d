/* The operator's subcommands. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/rig.h"

START_TEST(status_shows_holders_and_waiters)
{
    expect("zklock status x", 0, "x is free\n");
    zklock_claim *holder = hold(client, "x", OPTIONS(.note = "nightly"));
    zklock_claim *waiter = enqueue(client, "x", OPTIONS(.mode = ZKLOCK_SHARED));
    expect("zklock status x", 0,
           textf("STATE  MODE  *TOKEN  SINCE  *NOTE\n"
                 "holds  exclusive *%" PRId64 "  2*-*-* *:*:* * %d  *  nightly\n"
                 "waits  shared    *[! ]\n",
                 zklock_token(holder), getpid()));
    expect("zklock status --json x | jq -c '.holders[0] | [.token, .pid, .note]'", 0,
           textf("?\"%" PRId64 "\",%d,\"nightly\"?\n", zklock_token(holder), getpid()));
    expect("zklock status --json x | jq -r '.waiters[] | .mode, .holds'", 0, "shared\nfalse\n");
    expect("zklock status x >/dev/full", 74, .errors = "*cannot write*");
    release(waiter);
    release(holder);
}
END_TEST

START_TEST(list_aligns_the_names_in_use)
{
    expect("zklock list -q; zklock list --json", 0, "[[]]\n");
    zklock_claim *claims[] = {hold(client, "jobs/日本", NULL), hold(client, "jobs/a", NULL),
                              hold(client, "other", NULL), NULL};
    claims[3] = enqueue(client, "jobs/a", NULL);
    expect("zklock list jobs/", 0,
           "NAME       HOLDERS  WAITERS *\n"
           "jobs/a           1        1 *(pid *\n"
           "jobs/日本        1        0 *)\n");
    expect("zklock list -q", 0, "jobs/a\njobs/日本\nother\n");
    expect("zklock list --json o | jq -r '.[] | .name, (.holders | length)'", 0, "other\n1\n");
    for (int i = COUNT(claims); i-- > 0;)
        release(claims[i]);
}
END_TEST

START_TEST(control_characters_never_reach_the_terminal)
{
    /* ESC, a newline, DEL, the one-character CSI, a stray byte and a right-to-left override. */
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    static const char text[] = "a\033b\n\177\302\233\377\342\200\256";
    zklock_claim *claim = hold(client, text, OPTIONS(.note = text));
    expect("zklock list -q", 0, "a\\x1bb\\x0a\\x7f\\xc2\\x9b\\xff\\xe2\\x80\\xae\n");
    expect("zklock list --json | jq -r '.[] | .name_hex, .holders[0].note_hex, .name'", 0,
           "611b620a7fc29bffe280ae\n611b620a7fc29bffe280ae\n"
           "a\033b\n\177\302\233\357\277\275\342\200\256\n");
    expect(textf("name='%s'; for json in '' --json; do zklock list $json;"
                 " zklock status $json \"$name\"; zklock leader $json \"$name\"; done >all;"
                 " zklock run -nv \"$name\" true 2>>all; zklock evict \"$name\" \"$name\" 2>>all;"
                 " grep -c x1b all; tr -d '\\n -~' <all",
                 text),
           0, "5\n");
    release(claim);
}
END_TEST

START_TEST(watch_shows_each_change)
{
    struct job table = start("exec zklock watch x");
    struct job json = start("exec zklock watch --json x");
    assert_eventually(strstr(output_of(&table), "x is free") && strstr(output_of(&json), "}\n"));
    zklock_claim *claim = hold(client, "x", OPTIONS(.note = "busy"));
    assert_eventually(strstr(output_of(&table), "busy") && strstr(output_of(&json), "busy"));
    release(claim);
    assert_eventually(matches("*free*holds*free*", output_of(&table)));
    assert_eventually(matches("{*}\n{*busy*}\n{*\"holders\": [[]]*time_ms*}\n", output_of(&json)));
    child_kill(table.pid);
    child_kill(json.pid);
}
END_TEST

START_TEST(leader_is_shown_and_followed)
{
    expect("zklock leader x", 1, "x has no leader\n");
    expect("zklock leader --json x", 1, "{\"name\": \"x\", \"leader\": null}\n");
    zklock_claim *first = hold(client, "x", OPTIONS(.note = "first:80"));
    zklock_claim *second = enqueue(client, "x", OPTIONS(.note = "second:80"));
    expect("zklock leader --json x | jq -r .leader.note", 0, "first:80\n");

    struct job job = start("exec zklock leader -f x");
    assert_eventually(matches("*first:80\n\n", output_of(&job)));
    release(first);
    assert_eventually(matches("*first:80*second:80\n\n", output_of(&job)));
    child_kill(job.pid);
    release(second);
}
END_TEST

START_TEST(evict_removes_only_the_entry_meant)
{
    expect("zklock evict x", 1, .errors = "*nobody holds x\n");
    zklock_claim *one = hold(client, "x", OPTIONS(.mode = ZKLOCK_SHARED));
    zklock_claim *two = hold(client, "x", OPTIONS(.mode = ZKLOCK_SHARED));
    expect("zklock evict x", 64, .errors = "*x has 2 holders*");
    expect("zklock evict x ''; zklock evict x 1", 1, .errors = "*no entry*no entry*");
    expect(textf("zklock evict x %" PRId64, zklock_token(two)), 0, "evicted *");
    assert_eventually(!zklock_is_held(two));
    ck_assert(zklock_is_held(one));
    expect("id=$(zklock status --json x | jq -r '.holders[0].id');"
           "zklock evict --json x \"$id\" | jq -r .evicted.token",
           0, textf("%" PRId64 "\n", zklock_token(one)));
    assert_eventually(!zklock_is_held(one));
    assert_status(zklock_release(one, 0), ZKLOCK_LOST);
    assert_status(zklock_release(two, 0), ZKLOCK_LOST);
}
END_TEST

START_TEST(stock_is_never_oversold)
{
    expect("zklock stock get x; zklock stock set x 5; zklock stock take x 2; zklock stock give x",
           0, "0\n5\n3\n4\n");
    expect("zklock stock take x 5", 1, "4\n", "zklock: ?*");
    expect("for i in {1..8}; do zklock stock take --json x 2>/dev/null & done |"
           " jq 'select(.sold_out | not).left' | sort",
           0, "0\n1\n2\n3\n");
    expect("zklock stock set x 9223372036854775807 && zklock stock give x", 64,
           "9223372036854775807\n", "zklock: ?*");
}
END_TEST

START_TEST(interrupted_take_leaves_the_queue)
{
    zklock_claim *claim = hold(client, "x", NULL);
    struct job job = start("exec zklock stock take -w 1m x");
    assert_eventually(queue_length(client, "x") == 2);
    kill(job.pid, SIGINT);
    finish(&job, 128 + SIGINT, NULL, NULL);
    ck_assert_int_eq(queue_length(client, "x"), 1);
    release(claim);
}
END_TEST

START_TEST(doctor_passes_a_sound_store)
{
    expect("zklock init", 0, "the store is ready\n");
    expect("zklock doctor", 0, "ok  *url *connection *lease  *15s*lock *read *release *values *");
    expect("zklock doctor --json --lease 3 | jq -r '.ok, (.checks[] | select(.check == \"lease\"))"
           ".result'",
           0, "true\nwarning\n");
    expect("zklock doctor --url nonsense://", 64, "failed  url *nonsense*");
    expect("zklock list -q");
}
END_TEST

START_TEST(doctor_tells_what_to_change_on_zookeeper)
{
    expect("zklock doctor --url \"$ZKLOCK_URL?lease_ms=90s\"", 0,
           "*one host*--user*asked for 1m30s, but the store grants 1m00s*maxSessionTimeout*");
    expect("echo right >secret; chmod 644 secret; export ZKLOCK_URL+=/mine;"
           "zklock init --user me --password-file secret &&"
           "zklock doctor --user me --password-file secret",
           0, "*every user can read secret*");
    expect("zklock doctor --url \"$ZKLOCK_URL/mine\"", 77, "*failed  *lock *");
}
END_TEST

/* On Redis, since a fresh ZooKeeper or SQLite store grants at once. */
START_TEST(doctor_explains_a_restart_and_an_unsafe_setting)
{
    struct server *redis = server_started(SERVER_REDIS);
    setenv("ZKLOCK_URL", redis->url, 1);
    expect("zklock run -n x -- true", 75);
    expect("zklock doctor", 75, "*failed  lock *withholds grants*55s*zklock init*");
    expect("zklock init && zklock doctor && zklock run -n x -- true", 0, "*ok  lock *");

    server_set(redis, "maxmemory=100mb");
    server_set(redis, "maxmemory-policy=allkeys-lru");
    server_restart(redis);
    expect("zklock doctor", 78, "*failed *noeviction*");
    expect("zklock run x -- echo ran", 78, .errors = "*noeviction*");
    server_free(redis);
}
END_TEST

START_TEST(schema_prints_sql)
{
    expect("zklock schema >one; zklock schema SQLite | cmp - one && cat one", 0, "*CREATE TABLE*");
}
END_TEST

void add_operator_tests(TCase *tests, enum server_kind kind)
{
    tcase_add_test(tests, status_shows_holders_and_waiters);
    tcase_add_test(tests, list_aligns_the_names_in_use);
    tcase_add_test(tests, control_characters_never_reach_the_terminal);
    tcase_add_test(tests, watch_shows_each_change);
    tcase_add_test(tests, leader_is_shown_and_followed);
    tcase_add_test(tests, evict_removes_only_the_entry_meant);
    tcase_add_test(tests, stock_is_never_oversold);
    tcase_add_test(tests, interrupted_take_leaves_the_queue);
    tcase_add_test(tests, doctor_passes_a_sound_store);
    if (kind == SERVER_ZOOKEEPER)
        tcase_add_test(tests, doctor_tells_what_to_change_on_zookeeper);
    else
        tcase_add_test(tests, schema_prints_sql);
    if (kind == SERVER_ZOOKEEPER && has_module("redis"))
        tcase_add_test(tests, doctor_explains_a_restart_and_an_unsafe_setting);
}
