/* Lost messages, dead clients, wake-ups, and what is left in the server afterwards. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "redis/rig.h"

static void assert_only_state_is_left(void)
{
    ck_assert_str_eq(ask(redis, "KEYS *"), "zklock:state");
}

/* Waits until so many sessions have asked to be told of an entry's leaving. */
static void await_watchers(int count)
{
    assert_eventually(strtol(ask(redis, "EVAL return#redis.call('KEYS','zklock:watching:*') 0"),
                             NULL, 10) == count);
}

/* Opens clients with one claim each on "job", and waits until all but the holder watch. */
static void line_up(zklock_client **clients, zklock_claim **claims, int count, int lease_ms)
{
    for (int i = 0; i < count; i++) {
        clients[i] = client_open(redis->url, lease_ms);
        claims[i] = enqueue(clients[i], "job", NULL);
    }
    await_watchers(count - 1);
}

START_TEST(a_release_tells_only_the_next_in_line)
{
    enum { CLIENTS = 6 };
    zklock_client *clients[CLIENTS];
    zklock_claim *claims[CLIENTS];
    line_up(clients, claims, CLIENTS, 0);
    release(claims[0]);
    ck_assert_int_eq(calls_of("publish"), 1);
    assert_ok(zklock_wait(claims[1], PATIENCE_MS));

    for (int i = CLIENTS - 1; i > 0; i--)
        release(claims[i]);
    for (int i = 0; i < CLIENTS; i++)
        client_close(clients[i]);
    assert_only_state_is_left();
}
END_TEST

/* A poll may get in before a notice, and then takes a list. Without notices, each would. */
START_TEST(the_next_in_line_needs_no_list)
{
    enum { CLIENTS = 8 };
    zklock_client *clients[CLIENTS];
    zklock_claim *claims[CLIENTS];
    line_up(clients, claims, CLIENTS, 50000);
    uint64_t requests = 0;
    for (int i = 1; i < CLIENTS; i++) {
        uint64_t before = client_stats(clients[i]).requests;
        pass_on(claims[i - 1], claims[i]);
        requests += client_stats(clients[i]).requests - before;
    }
    ck_assert_uint_lt(requests, CLIENTS / 2);
    release(claims[CLIENTS - 1]);
    for (int i = 0; i < CLIENTS; i++)
        client_close(clients[i]);
}
END_TEST

/* Signs of a loss expire every session, while their holders still hold. Each client waits for the
 * other, because sessions end in the order of their random ids. */
START_TEST(a_waiter_is_not_admitted_when_all_sessions_are_ended)
{
    zklock_client *a = client_open(redis->url, 50000), *b = client_open(redis->url, 50000);
    zklock_claim *holders[] = {hold(a, "one", NULL), hold(b, "two", NULL)};
    zklock_claim *waiters[] = {enqueue(b, "one", NULL), enqueue(a, "two", NULL)};
    await_watchers(2);
    if (_i == 0) { /* a newcomer ends them, which sends notices */
        ask(redis, "DEL zklock:state");
        client_close(client_open(redis->url, 0));
    } else { /* the waiters' own polls come first */
        ask(redis, "HSET zklock:state grants_from 99999999999999");
        ask(redis, "ZUNIONSTORE zklock:sessions 1 zklock:sessions WEIGHTS 0");
    }
    assert_eventually(client_stats(a).expiries == 1 && client_stats(b).expiries == 1);
    for (int i = 0; i < COUNT(waiters); i++) {
        ck_assert_int_eq(zklock_token(waiters[i]), 0);
        release(waiters[i]);
        assert_status(zklock_release(holders[i], 0), ZKLOCK_LOST);
    }
    client_close(a);
    client_close(b);
}
END_TEST

/* Either the subscription is dropped, or the message alone is lost and nothing shows it. */
static const char *const deafenings[] = {"CLIENT KILL TYPE pubsub", "ACL SETUSER default -publish"};

START_TEST(a_waiter_that_misses_the_message_looks_again)
{
    const int lease_ms = 50000; /* longer than the test's patience */
    zklock_client *a = client_open(redis->url, lease_ms), *b = client_open(redis->url, lease_ms);
    zklock_claim *first = hold(a, "job", NULL), *second = enqueue(b, "job", NULL);
    await_watchers(1);
    ask(redis, "%s", deafenings[_i]);
    release(first);
    assert_ok(zklock_wait(second, lease_ms / 10));
    release(second);
    client_close(a);
    client_close(b);
}
END_TEST

START_TEST(a_hold_outlasts_five_leases_and_a_failed_renewal)
{
    struct proxy *proxy = proxy_new(redis->port);
    zklock_client *client = client_open(server_url_at(redis, proxy_port(proxy)), LEASE_MS);
    zklock_claim *claim = hold(client, "job", NULL);
    proxy_lose(proxy, (struct proxy_loss){PROXY_REQUESTS, .text = "renew"});
    assert_throughout(5 * LEASE_MS, zklock_is_held(claim));
    ck_assert(proxy_has_lost(proxy));
    release(claim);
    ck_assert_str_eq(ask(redis, "EXISTS zklock:queue:job"), "0");

    claim = hold(client, "job", NULL);
    await_renewal(claim);
    release(claim);
    client_close(client);
    assert_only_state_is_left();
    proxy_free(proxy);
}
END_TEST

static int wait_for_job(void *unused)
{
    (void)unused;
    zklock_client *client = NULL;
    zklock_claim *claim = NULL;
    zklock_open(redis->url, CONFIG(.lease_ms = LEASE_MS), &client);
    zklock_acquire(client, "job", NULL, ZKLOCK_FOREVER, &claim);
    return pause();
}

START_TEST(dead_waiters_cost_one_lease_in_all_and_leave_nothing)
{
    enum { DEAD = 6 };
    pid_t dead[DEAD];
    for (int i = 0; i < DEAD; i++)
        dead[i] = child_start(wait_for_job, NULL);
    await_watchers(DEAD - 1);
    zklock_client *client = client_open(redis->url, 0);
    zklock_claim *claim = enqueue(client, "job", NULL);
    for (int i = 0; i < DEAD; i++)
        child_kill(dead[i]);
    /* One lease each would be twice this. */
    assert_ok(zklock_wait(claim, DEAD * LEASE_MS / 2));
    release(claim);
    client_close(client);
    assert_only_state_is_left();
}
END_TEST

START_TEST(idle_names_and_departed_watchers_leave_nothing)
{
    zklock_client *client = client_open(redis->url, 0);
    for (int i = 0; i < 20; i++)
        assert_ok(try_once(client, textf("name:%d/\xff%%s'\r\n", i), NULL));
    ck_assert_str_eq(ask(redis, "EXISTS zklock:names"), "0");
    ck_assert_str_eq(ask(redis, "HLEN %s", textf("%s", ask(redis, "KEYS zklock:session:*"))), "1");

    zklock_claim *claim = hold(client, "job", NULL);
    zklock_client *passing = client_open(redis->url, 0);
    zklock_claim *waiting = enqueue(passing, "job", NULL);
    await_watchers(1);
    client_close(passing);
    zklock_release(waiting, 0);
    ck_assert_str_eq(ask(redis, "KEYS zklock:watch*"), "");
    release(claim);
    client_close(client);
    assert_only_state_is_left();
}
END_TEST

START_TEST(an_append_in_doubt_makes_one_entry)
{
    struct proxy *proxy = proxy_new(redis->port);
    zklock_client *client = client_open(server_url_at(redis, proxy_port(proxy)), 0);
    proxy_lose(proxy, (struct proxy_loss){_i, .text = "job"});
    zklock_claim *claim = hold(client, "job", NULL);
    ck_assert(proxy_has_lost(proxy));
    ck_assert_int_eq(queue_length(client, "job"), 1);
    release(claim);
    client_close(client);
    proxy_free(proxy);
}
END_TEST

static const char *send_as_generation(int generation, const char *operation)
{
    return run_script("queues.lua",
                      textf("zklock:0: %s %d %s", ask(redis, "ZRANGE zklock:sessions 0 0"),
                            generation, operation));
}

/* As if the first connection's bytes arrived after the session had gone on over a second. */
START_TEST(an_earlier_connection_is_fenced_off)
{
    const char *append = "append job 0:ffffffffffffffffffffffffffffffff info";
    zklock_client *client = client_open(redis->url, 0);
    ck_assert_str_eq(send_as_generation(1, append), "0 0 ");
    ask(redis, "CLIENT KILL TYPE normal");
    assert_eventually(client_stats(client).reconnects == 1);

    ck_assert_ptr_nonnull(strstr(send_as_generation(1, "renew - 15000 -"), "-STALE"));
    ck_assert_ptr_nonnull(strstr(send_as_generation(1, append), "-STALE"));
    ck_assert_str_eq(ask(redis, "ZCARD zklock:queue:job"), "1");
    client_close(client);
}
END_TEST

static int hold_through_a_pause(void *unused)
{
    (void)unused;
    zklock_client *client = client_open(redis->url, LEASE_MS);
    zklock_claim *claim = hold(client, "job", NULL);
    raise(SIGSTOP);
    ck_assert(!zklock_is_held(claim));
    zklock_status status = zklock_release(claim, PATIENCE_MS);
    zklock_close(client, PATIENCE_MS);
    return (int)status;
}

START_TEST(a_paused_holder_cannot_release_its_successor)
{
    pid_t paused = child_start(hold_through_a_pause, NULL);
    waitpid(paused, NULL, WUNTRACED);
    zklock_client *client = client_open(redis->url, 0);
    zklock_claim *claim = hold(client, "job", NULL);
    kill(paused, SIGCONT);
    ck_assert_int_eq(child_wait(paused), ZKLOCK_LOST);
    ck_assert_int_eq(queue_length(client, "job"), 1);
    release(claim);
    client_close(client);
}
END_TEST

TCase *session_cases(void)
{
    TCase *cases = case_with_server("sessions");
    tcase_add_test(cases, a_release_tells_only_the_next_in_line);
    tcase_add_test(cases, the_next_in_line_needs_no_list);
    tcase_add_loop_test(cases, a_waiter_is_not_admitted_when_all_sessions_are_ended, 0, 2);
    tcase_add_loop_test(cases, a_waiter_that_misses_the_message_looks_again, 0, COUNT(deafenings));
    tcase_add_test(cases, a_hold_outlasts_five_leases_and_a_failed_renewal);
    tcase_add_test(cases, dead_waiters_cost_one_lease_in_all_and_leave_nothing);
    tcase_add_test(cases, idle_names_and_departed_watchers_leave_nothing);
    tcase_add_loop_test(cases, an_append_in_doubt_makes_one_entry, PROXY_REQUESTS,
                        PROXY_REPLIES + 1);
    tcase_add_test(cases, an_earlier_connection_is_fenced_off);
    tcase_add_test(cases, a_paused_holder_cannot_release_its_successor);
    return cases;
}
