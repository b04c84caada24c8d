/* Servers that cannot keep locks or values, and what the client is told to change. */
#include <stdio.h>
#include <unistd.h>

#include "redis/rig.h"
#include "support/port.h"

START_TEST(an_evicting_server_is_unsafe_even_for_a_holder)
{
    ask(redis, "CONFIG SET maxmemory 100mb maxmemory-policy volatile-lru");
    zklock_client *client = client_open(redis->url, LEASE_MS);
    zklock_claim *claim = hold(client, "job", NULL);
    ck_assert_ptr_nonnull(strstr(ask(redis, "INFO keyspace"), "expires=0"));

    ask(redis, "CONFIG SET maxmemory-policy allkeys-lru");
    assert_turned_away(redis->url, ZKLOCK_UNSAFE, "maxmemory-policy");
    assert_eventually(zklock_ready(client, 0) == ZKLOCK_UNSAFE);

    /* Without a limit the policy is never applied. */
    ask(redis, "CONFIG SET maxmemory 0");
    assert_eventually(zklock_ready(client, 0) == ZKLOCK_OK);
    zklock_release(claim, PATIENCE_MS);
    client_close(client);
}
END_TEST

START_TEST(a_full_server_takes_no_claims_but_keeps_its_holders)
{
    zklock_client *client = client_open(redis->url, LEASE_MS);
    zklock_claim *claim = hold(client, "held", NULL);
    ask(redis, "CONFIG SET maxmemory 1");
    zklock_client *newcomer = client_open(redis->url, 0);
    assert_status(try_once(newcomer, "job", NULL), ZKLOCK_UNSAFE);
    assert_error_has("raise maxmemory");
    client_close(newcomer);
    await_renewal(claim);
    release(claim);
    ck_assert_int_eq(queue_length(client, "held"), 0);
    client_close(client);
}
END_TEST

START_TEST(a_cluster_is_refused)
{
    int bus_port = 0, reservation = port_reserve(&bus_port);
    server_set(redis, "cluster-enabled=yes");
    server_set(redis, "cluster-port=%d", bus_port);
    server_restart(redis);
    assert_turned_away(redis->url, ZKLOCK_UNSAFE, "Cluster");
    close(reservation);
}
END_TEST

static int run_sentinel(void *port)
{
    const char *path = textf("%s/sentinel.conf", redis->directory);
    FILE *file = fopen(path, "we");
    fprintf(file, "bind 127.0.0.1\nport %d\nlogfile /dev/null\n", *(int *)port);
    fclose(file);
    return execlp("redis-server", "redis-server", path, "--sentinel", NULL);
}

START_TEST(a_sentinel_is_refused)
{
    int port = 0, reservation = port_reserve(&port);
    pid_t sentinel = child_start(run_sentinel, &port);
    assert_turned_away(server_url_at(redis, port), ZKLOCK_UNSAFE, "Sentinel");
    child_kill(sentinel);
    close(reservation);
}
END_TEST

START_TEST(a_missing_database_is_named)
{
    assert_turned_away(textf("redis://127.0.0.1:%d/99", redis->port), ZKLOCK_INVALID,
                       "no such database");
}
END_TEST

START_TEST(a_later_format_is_left_alone)
{
    ck_assert_str_eq(ask(redis, "HGET zklock:state format"), "1");
    ask(redis, "HSET zklock:state format 2");
    long changes = info_number(redis, "persistence", "rdb_changes_since_last_save:");
    assert_turned_away(redis->url, ZKLOCK_MISMATCH, "format 2");

    zklock_client *client = NULL;
    assert_ok(zklock_open(redis->url, NULL, &client));
    assert_status(zklock_init(client, PATIENCE_MS), ZKLOCK_MISMATCH);
    zklock_close(client, PATIENCE_MS);
    ck_assert_int_eq(info_number(redis, "persistence", "rdb_changes_since_last_save:"), changes);
}
END_TEST

/* Written out in full, so that a change to the layout cannot go unnoticed. */
START_TEST(the_first_format_is_read)
{
    const char *session = "0123456789abcdef0123456789abcdef";
    ask(redis, "ZADD zklock:sessions 99999999999999 %s", session);
    ask(redis, "HSET zklock:session:%s generation 1 7:job 1700000000000:", session);
    ask(redis, "HSET zklock:names job 7");
    ask(redis, "ZADD zklock:queue:job 7 7:9:3:ffffffffffffffffffffffffffffffff:%s", session);

    zklock_client *client = client_open(redis->url, 0);
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(client, "job", PATIENCE_MS, &queue));
    ck_assert_uint_eq(queue->count, 1);
    ck_assert_str_eq(queue->entries[0]->id, "7");
    ck_assert_int_eq(queue->entries[0]->token, 9 * 256);
    ck_assert_int_eq(queue->entries[0]->limit, 3);
    ck_assert_int_eq(queue->entries[0]->since_ms, 1700000000000);
    zklock_free(queue);

    /* Redis would take each of these for a range of scores. */
    const char *others[] = {"(6", "-inf", "7.0", "07", "", "seven"};
    for (int i = 0; i < COUNT(others); i++)
        assert_status(zklock_evict(client, "job", others[i], PATIENCE_MS), ZKLOCK_INVALID);
    ck_assert_int_eq(queue_length(client, "job"), 1);
    client_close(client);
}
END_TEST

static const char *const not_durable[] = {"appendonly no", "appendfsync everysec",
                                          "no-appendfsync-on-rewrite yes"};

START_TEST(values_need_durable_commits_and_locks_do_not)
{
    zklock_client *client = client_open(redis->url, 0);
    assert_ok(zklock_stock_set(client, "seats", 5, PATIENCE_MS));
    ask(redis, "CONFIG SET %s", not_durable[_i]);
    assert_status(zklock_stock_take(client, "seats", 1, PATIENCE_MS, NULL), ZKLOCK_UNSAFE);
    assert_error_has("appendfsync always");
    assert_ok(try_once(client, "seats", NULL));
    client_close(client);
}
END_TEST

TCase *refusal_cases(void)
{
    TCase *cases = case_with_server("refusals");
    tcase_add_test(cases, an_evicting_server_is_unsafe_even_for_a_holder);
    tcase_add_test(cases, a_full_server_takes_no_claims_but_keeps_its_holders);
    tcase_add_test(cases, a_cluster_is_refused);
    tcase_add_test(cases, a_sentinel_is_refused);
    tcase_add_test(cases, a_missing_database_is_named);
    tcase_add_test(cases, a_later_format_is_left_alone);
    tcase_add_test(cases, the_first_format_is_read);
    tcase_add_loop_test(cases, values_need_durable_commits_and_locks_do_not, 0, COUNT(not_durable));
    return cases;
}
