/* Shutdown and close, also while everything else is going on. */
#include "contract/contract.h"

static void *watch_until_cancelled(void *client)
{
    zklock_queue *known = NULL, *queue = NULL;
    zklock_status status = zklock_leader(client, name_of("idle"), NULL, PATIENCE_MS, &known);
    if (status == ZKLOCK_OK)
        status = zklock_watch(client, name_of("idle"), known, ZKLOCK_FOREVER, &queue);
    assert_status(status, ZKLOCK_CANCELLED);
    zklock_free(known);
    return NULL;
}

/* Gives the client one hold, and waits of every kind. Ends them, and returns the hold. */
static zklock_claim *interrupt(zklock_client *client, void (*end)(zklock_client *),
                               struct changes *holder_told)
{
    struct changes requester_told = {0};
    zklock_claim *obstacle = hold(b, name, NULL);
    zklock_claim *holder = hold(client, name_of("held"), RECORDED(holder_told));
    zklock_claim *requested = enqueue(client, name, RECORDED(&requester_told));
    pthread_t watcher = thread_start(watch_until_cancelled, client);
    struct waiter waiters[4];
    for (int i = 0; i < COUNT(waiters); i++) {
        waiters[i] = (struct waiter){.client = client, .name = name};
        waiter_start(&waiters[i]);
    }
    assert_told(holder_told, 1, ZKLOCK_OK);

    end(client);
    for (int i = 0; i < COUNT(waiters); i++)
        assert_status(waiter_finish(&waiters[i]), ZKLOCK_CANCELLED);
    pthread_join(watcher, NULL);
    assert_status(zklock_wait(requested, 0), ZKLOCK_CANCELLED);
    assert_told(&requester_told, 1, ZKLOCK_CANCELLED);
    zklock_release(requested, PATIENCE_MS);
    assert_status(try_once(client, name_of("free"), NULL), ZKLOCK_CANCELLED);
    assert_eventually(queue_length(c, name) == 1);
    release(obstacle);
    return holder;
}

START_TEST(shutdown_ends_waits_and_keeps_holds)
{
    struct changes told = {0};
    zklock_claim *holder = interrupt(a, zklock_shutdown, &told);
    assert_ok(zklock_value_set(holder, "last words", 10, PATIENCE_MS));
    assert_status(try_once(b, name_of("held"), NULL), ZKLOCK_BUSY);
    release(holder);
}

START_TEST(close_ends_waits_and_holds_and_claims_outlive_it)
{
    struct changes told = {0};
    zklock_claim *holder = interrupt(client_open(store->url, 0), client_close, &told);
    assert_ok(try_once(b, name_of("held"), NULL));
    ck_assert(!zklock_is_held(holder));
    assert_told(&told, 2, ZKLOCK_LOST);
    assert_status(zklock_value_set(holder, "x", 1, PATIENCE_MS), ZKLOCK_LOST);
    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
}

START_TEST(a_close_that_does_not_wait_still_frees_the_locks)
{
    zklock_client *client = client_open(store->url, LONG_LEASE_MS);
    zklock_claim *holder = hold(client, name, NULL), *waiter = enqueue(b, name, NULL);
    assert_ok(zklock_close(client, 0));
    await_takeover(holder, waiter);
    zklock_release(holder, 0);
    release(waiter);
}

static void close_own_client(zklock_claim *claim, zklock_status status, void *client)
{
    if (status == ZKLOCK_OK)
        client_close(client);
    else
        assert_status(zklock_release(claim, PATIENCE_MS), ZKLOCK_LOST);
}

START_TEST(a_callback_may_close_its_client)
{
    int descriptors = open_descriptors();
    zklock_client *client = client_open(store->url, 0);
    zklock_claim *claim = NULL;
    assert_ok(zklock_request(client, name, OPTIONS(.on_change = close_own_client, .data = client),
                             ZKLOCK_FOREVER, &claim));
    assert_eventually(zklock_ready(client, 0) == ZKLOCK_CANCELLED);
    /* SQLite keeps a closed connection's descriptor while the process has the file locked. */
    assert_eventually(!store_has_link() || open_descriptors() <= descriptors);
}

static zklock_client *doomed;
static int close_after_ms;

static zklock_status make_a_call(int which)
{
    zklock_status status = ZKLOCK_OK;
    zklock_claim *claim = NULL;
    zklock_queue *queue = NULL;
    zklock_set *set = NULL;
    if (which < 2 &&
        (status = zklock_acquire(doomed, name, NULL, PATIENCE_MS, &claim)) == ZKLOCK_OK)
        zklock_value_set(claim, "x", 1, PATIENCE_MS);
    if (which == 2 && (status = zklock_request(doomed, name, SHARED, 5, &claim)) == ZKLOCK_OK)
        zklock_wait(claim, PATIENCE_MS);
    if (which == 3)
        status = zklock_inspect(doomed, name, PATIENCE_MS, &queue);
    if (which == 4)
        status = zklock_stock_give(doomed, name_of("stock"), 1, PATIENCE_MS, NULL);
    if (which == 5)
        status = zklock_acquire_all(doomed, (const char *[]){name, name_of("x")}, 2, NULL,
                                    PATIENCE_MS, &set);
    zklock_release(claim, which ? PATIENCE_MS : 0);
    zklock_release_all(set, PATIENCE_MS);
    zklock_free(queue);
    return status;
}

static void call_or_close(int index)
{
    if (index == 6) {
        sleep_ms(close_after_ms);
        zklock_close(doomed, close_after_ms % 2 ? PATIENCE_MS : 0);
        return;
    }
    zklock_status status;
    while ((status = make_a_call(index)) != ZKLOCK_CANCELLED)
        ck_assert_msg(status == ZKLOCK_OK || status == ZKLOCK_LOST || status == ZKLOCK_UNKNOWN,
                      "call %d gave %s", index, zklock_status_name(status));
}

/* The first rounds close a client that is still connecting. */
START_TEST(close_may_race_with_any_call)
{
    for (close_after_ms = 0; close_after_ms < 45; close_after_ms += 3) {
        assert_ok(zklock_open(store->url, CONFIG(.lease_ms = 6000), &doomed));
        threads_run(7, call_or_close);
    }
}

TCase *closing_tests(void)
{
    TCase *tests = contract_case("closing");
    tcase_add_test(tests, shutdown_ends_waits_and_keeps_holds);
    tcase_add_test(tests, close_ends_waits_and_holds_and_claims_outlive_it);
    tcase_add_test(tests, a_close_that_does_not_wait_still_frees_the_locks);
    tcase_add_test(tests, a_callback_may_close_its_client);
    tcase_add_test(tests, close_may_race_with_any_call);
    return tests;
}
