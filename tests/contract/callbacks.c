/* on_change and the log: what they are told, and what they may do. */
#include "contract/contract.h"

START_TEST(a_callback_hears_of_the_grant_and_of_the_end)
{
    struct changes granted = {0}, timed_out = {0}, failed = {0};
    zklock_claim *holder = hold(a, name, RECORDED(&granted)), *waiter = NULL;
    assert_told(&granted, 1, ZKLOCK_OK);
    assert_status(zklock_acquire(b, name, RECORDED(&failed), 10, &waiter), ZKLOCK_TIMEOUT);
    assert_ok(zklock_request(b, name, RECORDED(&timed_out), 10, &waiter));
    assert_told(&timed_out, 1, ZKLOCK_TIMEOUT);
    release(waiter);
    release(holder);
    assert_throughout(30, granted.count == 1 && timed_out.count == 1 && failed.count == 0);
}

static atomic_int running, relayed;

/* Releases its claim, with and without waiting, and asks for the next. */
static void relay(zklock_claim *claim, zklock_status status, void *client)
{
    assert_ok(status);
    ck_assert_int_eq(++running, 1);
    assert_ok(zklock_release(claim, relayed % 2 ? PATIENCE_MS : 0));
    if (relayed < 100)
        assert_ok(zklock_request(client, name_of(relayed % 3 ? "x" : "y"),
                                 OPTIONS(.on_change = relay, .data = client), ZKLOCK_FOREVER,
                                 &claim));
    running--;
    relayed++;
}

START_TEST(callbacks_run_one_at_a_time_and_may_release_and_request)
{
    for (int i = 0; i < 4; i++) {
        zklock_claim *claim = NULL;
        assert_ok(zklock_request(a, name_of("x"), OPTIONS(.on_change = relay, .data = a),
                                 ZKLOCK_FOREVER, &claim));
    }
    assert_eventually(relayed == 104);
}

static void use_another_lock(zklock_claim *claim, zklock_status status, void *changes)
{
    assert_ok(zklock_value_set(claim, "v", 1, PATIENCE_MS));
    release(hold(a, name_of("inner"), NULL));
    record_change(claim, status, changes);
}

START_TEST(a_callback_may_make_blocking_calls)
{
    struct changes changes = {0};
    zklock_claim *claim = hold(a, name, OPTIONS(.on_change = use_another_lock, .data = &changes));
    assert_told(&changes, 1, ZKLOCK_OK);
    release(claim);
}

static atomic_bool entered, may_return, returned;

static void block(zklock_claim *claim, zklock_status status, void *data)
{
    (void)claim, (void)status, (void)data;
    entered = true;
    assert_eventually(may_return);
    returned = true;
}

static zklock_claim *block_callbacks_of(zklock_client *client)
{
    zklock_claim *claim = hold(client, name, OPTIONS(.on_change = block));
    assert_eventually(entered);
    return claim;
}

START_TEST(a_blocked_callback_delays_neither_the_lease_nor_a_grant)
{
    zklock_client *client = client_open(store->url, SHORT_LEASE_MS);
    zklock_claim *blocker = block_callbacks_of(client), *timed = NULL;
    zklock_claim *holder = hold(a, name_of("other"), NULL);
    zklock_claim *waiter = enqueue(client, name_of("other"), NULL);
    assert_status(zklock_acquire(client, name_of("other"), NULL, 10, &timed), ZKLOCK_TIMEOUT);
    assert_throughout(SHORT_LEASE_MS + 100, zklock_is_held(blocker));
    pass_on(holder, waiter);
    may_return = true;
    release(waiter);
    release(blocker);
    client_close(client);
}

static void *unblock_soon(void *data)
{
    sleep_ms(50);
    may_return = true;
    return data;
}

START_TEST(release_waits_for_a_running_callback_and_drops_one_that_is_due)
{
    struct changes due = {0};
    zklock_claim *blocker = block_callbacks_of(a);
    release(hold(a, name_of("other"), RECORDED(&due)));
    pthread_t thread = thread_start(unblock_soon, NULL);
    assert_ok(zklock_release(blocker, 0));
    ck_assert(returned);
    pthread_join(thread, NULL);
    assert_throughout(30, due.count == 0);
}

static void count_line(zklock_log_level level, const char *text, void *lines)
{
    ck_assert_str_ne(text, "");
    ((atomic_int *)lines)[level - ZKLOCK_LOG_WARNING]++;
}

START_TEST(the_log_keeps_to_its_level)
{
    atomic_int lines[3] = {0};
    zklock_log_level level = ZKLOCK_LOG_WARNING + _i;
    zklock_client *client = NULL;
    assert_ok(zklock_open(
        store->url, CONFIG(.log = count_line, .log_data = lines, .log_level = level), &client));
    zklock_claim *claim = hold(client, name, NULL);
    evict_at(name, 0);
    assert_eventually(!zklock_is_held(claim));
    assert_eventually(lines[0] > 0 && lines[_i] > 0);
    zklock_release(claim, 0);
    client_close(client);
    for (int above = _i + 1; above < COUNT(lines); above++)
        ck_assert_int_eq(lines[above], 0);
}

TCase *callbacks_tests(void)
{
    TCase *tests = contract_case("callbacks");
    tcase_add_test(tests, a_callback_hears_of_the_grant_and_of_the_end);
    tcase_add_test(tests, callbacks_run_one_at_a_time_and_may_release_and_request);
    tcase_add_test(tests, a_callback_may_make_blocking_calls);
    tcase_add_test(tests, a_blocked_callback_delays_neither_the_lease_nor_a_grant);
    tcase_add_test(tests, release_waits_for_a_running_callback_and_drops_one_that_is_due);
    tcase_add_loop_test(tests, the_log_keeps_to_its_level, 0, 3);
    return tests;
}
