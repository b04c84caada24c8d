/* A server that restarts, is flushed or loses keys. */
#include <stdlib.h>

#include "redis/rig.h"

static void restart(void)
{
    server_restart(redis);
}

static void restart_empty(void)
{
    server_set(redis, "appendonly=no");
    server_restart(redis);
}

static void flush_all(void)
{
    ask(redis, "FLUSHALL");
}

static void flush_database(void)
{
    ask(redis, "FLUSHDB");
}

static void swap_databases(void)
{
    ask(redis, "SWAPDB 0 1");
}

static void flush_and_hide_it(void)
{
    ask(redis, "FLUSHALL");
    ask(redis, "CONFIG RESETSTAT");
}

static void delete_every_key(void)
{
    ask(redis, "EVAL redis.call('DEL',unpack(redis.call('KEYS','*'))) 0");
}

static void (*const losses[])(void) = {restart,         restart_empty,     flush_all,
                                       flush_database,  flush_and_hide_it, swap_databases,
                                       delete_every_key};
enum { FIRST_FLUSH = 2 };

START_TEST(after_a_loss_nothing_is_granted_until_init)
{
    zklock_client *a = client_open(redis->url, LEASE_MS);
    zklock_claim *old = hold(a, "job", NULL), *new = NULL;
    losses[_i]();
    zklock_client *b = client_open(redis->url, LEASE_MS);
    assert_ok(zklock_request(b, "job", NULL, ZKLOCK_FOREVER, &new));
    assert_eventually(!zklock_is_held(old));
    assert_status(zklock_wait(new, GLANCE_MS), ZKLOCK_PENDING);

    store_init(redis->url);
    assert_ok(zklock_wait(new, PATIENCE_MS));
    ck_assert_int_gt(zklock_token(new), zklock_token(old));
    assert_status(zklock_release(old, PATIENCE_MS), ZKLOCK_LOST);
    ck_assert_int_eq(queue_length(b, "job"), 1);
    release(new);
    client_close(a);
    client_close(b);
}
END_TEST

static long server_ms(void)
{
    return info_number(redis, "server", "server_time_usec:") / 1000;
}

static long grants_from_ms(void)
{
    return strtol(ask(redis, "HGET zklock:state grants_from"), NULL, 10);
}

static void vet_with_short_hold_off(void)
{
    /* The third argument is empty, as from a client that has not been here before. */
    ck_assert_int_ne(*run_script("server.lua", "1000 zklock:0:  0"), '-');
}

/* To a hold-off of one second, a server that has been up for one second is an old one. */
static void await_old_age(void)
{
    assert_eventually(info_number(redis, "server", "uptime_in_seconds:") >= 1);
}

START_TEST(first_use_waits_only_if_the_server_is_young)
{
    restart_empty();
    zklock_client *client = client_open(textf("redis://127.0.0.1:%d/1", redis->port), 0);
    assert_withheld(client);

    await_old_age();
    vet_with_short_hold_off();
    zklock_client *first = client_open(redis->url, 0);
    assert_ok(try_once(first, "job", NULL));
    ck_assert_str_eq(ask(redis, "HGET zklock:state values"), "new");
    client_close(first);
    client_close(client);
}
END_TEST

/* The earlier client is out of reach, so only the server can tell that this is not first use. Of
 * keys deleted one by one, the sole trace is that client's subscription. */
START_TEST(a_flush_is_not_taken_for_first_use)
{
    struct proxy *proxy = proxy_new(redis->port);
    zklock_client *client = client_open(server_url_at(redis, proxy_port(proxy)), 50000);
    proxy_cut(proxy);
    if (losses[_i] != delete_every_key)
        ask(redis, "CLIENT KILL TYPE pubsub");
    await_old_age();
    losses[_i]();
    long lost_ms = server_ms();
    vet_with_short_hold_off();
    ck_assert_int_ge(grants_from_ms(), lost_ms + 1000);
    ck_assert_str_eq(ask(redis, "HGET zklock:state values"), "suspect");
    proxy_heal(proxy);
    zklock_close(client, PATIENCE_MS);
    proxy_free(proxy);
}
END_TEST

static void assert_seats(zklock_client *client, int64_t expected)
{
    int64_t left = -1;
    assert_ok(zklock_stock_get(client, "seats", PATIENCE_MS, &left));
    ck_assert_int_eq(left, expected);
}

START_TEST(values_outlast_a_crash_but_are_suspect_after_a_loss)
{
    zklock_client *client = client_open(redis->url, LEASE_MS);
    int64_t left = 0;
    assert_ok(zklock_stock_set(client, "seats", 5, PATIENCE_MS));
    ask(redis, "SAVE");
    assert_ok(zklock_stock_take(client, "seats", 1, PATIENCE_MS, NULL));
    restart();
    assert_seats(client, 4);

    /* It comes back from the snapshot, and only then is made durable again. */
    restart_empty();
    assert_eventually(client_stats(client).expiries == 2);
    ask(redis, "CONFIG SET appendonly yes");
    assert_status(zklock_stock_get(client, "seats", PATIENCE_MS, &left), ZKLOCK_UNSAFE);
    assert_error_has("zklock init");
    assert_ok(zklock_init(client, PATIENCE_MS));
    assert_seats(client, 5);

    flush_all();
    assert_status(zklock_stock_get(client, "seats", PATIENCE_MS, &left), ZKLOCK_UNSAFE);
    assert_ok(zklock_init(client, PATIENCE_MS));
    assert_seats(client, 0);
    client_close(client);
}
END_TEST

START_TEST(a_client_that_returns_to_an_emptied_server_doubts_its_values)
{
    struct proxy *proxy = proxy_new(redis->port);
    zklock_client *client = client_open(server_url_at(redis, proxy_port(proxy)), LEASE_MS);
    proxy_refuse(proxy);
    restart_empty();
    client_close(client_open(redis->url, 0));
    ck_assert_str_eq(ask(redis, "HGET zklock:state values"), "new");

    proxy_heal(proxy);
    assert_eventually(client_stats(client).expiries == 1);
    ck_assert_str_eq(ask(redis, "HGET zklock:state values"), "suspect");
    zklock_close(client, PATIENCE_MS);
    proxy_free(proxy);
}
END_TEST

START_TEST(init_and_a_script_flush_leave_holders_alone)
{
    zklock_client *client = client_open(redis->url, 0);
    zklock_claim *claim = hold(client, "job", NULL);
    store_init(redis->url);
    ask(redis, "SCRIPT FLUSH");
    assert_ok(try_once(client, "other", NULL));
    ck_assert(zklock_is_held(claim));
    release(claim);
    client_close(client);
}
END_TEST

static zklock_client *busy;
static _Atomic int cycles;
static _Atomic bool prepared;

static void cycle_or_init(int index)
{
    if (index == 0) {
        assert_eventually(cycles > 1000);
        zklock_status status = zklock_init(busy, PATIENCE_MS);
        prepared = true;
        assert_ok(status);
    }
    for (; !prepared; cycles++)
        release(hold(busy, textf("job%d", index), NULL));
}

/* With more threads than one batch has room for, some request is always waiting. */
START_TEST(init_gets_its_turn_on_a_client_that_is_never_idle)
{
    busy = client_open(redis->url, 0);
    threads_run(200, cycle_or_init);
    client_close(busy);
}
END_TEST

static const char *const vital_keys[] = {"zklock:queue:job", "zklock:session:*", "zklock:sessions"};

START_TEST(a_holder_whose_key_is_deleted_is_lost)
{
    zklock_client *client = client_open(redis->url, LEASE_MS);
    zklock_claim *old = hold(client, "job", NULL);
    ask(redis, "DEL %s", textf("%s", ask(redis, "KEYS %s", vital_keys[_i])));
    assert_eventually(!zklock_is_held(old));
    int64_t token = zklock_token(old);
    assert_status(zklock_release(old, PATIENCE_MS), ZKLOCK_LOST);
    zklock_claim *new = hold(client, "job", NULL);
    ck_assert_int_gt(zklock_token(new), token);
    release(new);
    client_close(client);
    ck_assert_str_eq(ask(redis, "KEYS *"), "zklock:state");
}
END_TEST

/* What the server would have stored had its clock been a day fast, and then been put right. */
START_TEST(a_clock_that_goes_back_lowers_no_token_and_prolongs_no_wait)
{
    long future_us = (server_ms() + 86400000) * 1000;
    ask(redis, "HSET zklock:state rank %ld grants_from %ld", future_us, future_us / 1000);
    zklock_client *client = client_open(redis->url, 0);
    ck_assert_int_le(grants_from_ms(), server_ms() + HOLD_OFF_MS);
    assert_ok(zklock_init(client, PATIENCE_MS));
    zklock_claim *claim = hold(client, "job", NULL);
    ck_assert_int_eq(zklock_token(claim), (future_us + 1) * 256);
    release(claim);
    client_close(client);
}
END_TEST

TCase *loss_cases(void)
{
    TCase *cases = case_with_server("loss");
    tcase_add_loop_test(cases, after_a_loss_nothing_is_granted_until_init, 0, FIRST_FLUSH + 1);
    tcase_add_test(cases, first_use_waits_only_if_the_server_is_young);
    tcase_add_loop_test(cases, a_flush_is_not_taken_for_first_use, FIRST_FLUSH, COUNT(losses));
    tcase_add_test(cases, values_outlast_a_crash_but_are_suspect_after_a_loss);
    tcase_add_test(cases, a_client_that_returns_to_an_emptied_server_doubts_its_values);
    tcase_add_test(cases, init_and_a_script_flush_leave_holders_alone);
    tcase_add_test(cases, init_gets_its_turn_on_a_client_that_is_never_idle);
    tcase_add_loop_test(cases, a_holder_whose_key_is_deleted_is_lost, 0, COUNT(vital_keys));
    tcase_add_test(cases, a_clock_that_goes_back_lowers_no_token_and_prolongs_no_wait);
    return cases;
}

START_TEST(the_hold_off_outlasts_the_longest_lease_and_ends_by_itself)
{
    struct server *unused = server_started(SERVER_REDIS);
    struct proxy *proxy = proxy_new(redis->port);
    zklock_client *a = client_open(server_url_at(redis, proxy_port(proxy)), 50000);
    zklock_claim *old = hold(a, "job", NULL), *new = NULL;
    proxy_cut(proxy);
    int64_t lost_ms = now_ms();
    losses[_i]();

    zklock_client *b = client_open(redis->url, 0);
    assert_ok(zklock_acquire(b, "job", NULL, 60000, &new));
    ck_assert(!zklock_is_held(old));
    ck_assert_int_gt(now_ms() - lost_ms, 50000);
    ck_assert_int_gt(zklock_token(new), zklock_token(old));

    assert_eventually(info_number(unused, "server", "uptime_in_seconds:") >= HOLD_OFF_MS / 1000);
    zklock_client *first = client_open(unused->url, 0);
    assert_ok(try_once(first, "job", NULL));
    assert_ok(zklock_stock_set(first, "seats", 1, PATIENCE_MS));

    proxy_heal(proxy);
    zklock_release(old, 0);
    release(new);
    zklock_close(a, PATIENCE_MS);
    client_close(b);
    client_close(first);
    proxy_free(proxy);
    server_free(unused);
}
END_TEST

/* Each takes a minute. */
TCase *hold_off_cases(void)
{
    TCase *cases = case_with_server("hold-off");
    tcase_add_loop_test(cases, the_hold_off_outlasts_the_longest_lease_and_ends_by_itself,
                        FIRST_FLUSH - 1, FIRST_FLUSH + 1);
    return cases;
}
