/* The exclusive lock: exclusion, order, tokens, timeouts and reentrancy. */
#include <sched.h>

#include "contract/contract.h"

START_TEST(a_hold_has_a_token_and_a_lease)
{
    zklock_claim *claim = hold(a, name, NULL);
    ck_assert(zklock_is_held(claim));
    assert_ok(zklock_wait(claim, 0));
    ck_assert_int_gt(zklock_token(claim), 0);
    ck_assert_int_gt(zklock_remaining_ms(claim), 0);
    ck_assert_int_le(zklock_remaining_ms(claim), client_stats(a).lease_ms);
    ck_assert_int_eq(queue_length(b, name), 1);
    release(claim);
    ck_assert_int_eq(queue_length(b, name), 0);
}

START_TEST(a_waiter_has_no_token_and_no_lease)
{
    zklock_claim *holder = hold(a, name, NULL), *waiter = enqueue(b, name, NULL);
    assert_status(zklock_wait(waiter, 0), ZKLOCK_PENDING);
    ck_assert(!zklock_is_held(waiter));
    ck_assert_int_eq(zklock_token(waiter), 0);
    ck_assert_int_eq(zklock_remaining_ms(waiter), 0);
    pass_on(holder, waiter);
    release(waiter);
}

static const struct {
    int timeout_ms;
    zklock_status status;
} limits[] = {{0, ZKLOCK_BUSY}, {1, ZKLOCK_TIMEOUT}, {100, ZKLOCK_TIMEOUT}};

START_TEST(a_wait_ends_on_time_and_gives_up_its_place)
{
    zklock_claim *holder = hold(a, name, NULL), *claim = holder;
    int64_t start = now_ms();
    assert_status(zklock_acquire(b, name, NULL, limits[_i].timeout_ms, &claim), limits[_i].status);
    ck_assert_int_ge(now_ms() - start, limits[_i].timeout_ms);
    ck_assert_ptr_null(claim);
    ck_assert_str_ne(zklock_last_error(), "");

    assert_ok(zklock_request(b, name, NULL, limits[_i].timeout_ms, &claim));
    assert_status(zklock_wait(claim, PATIENCE_MS), limits[_i].status);
    release(holder);
    release(hold(c, name, NULL));
    assert_status(zklock_wait(claim, 0), limits[_i].status);
    release(claim);
}

START_TEST(a_timeout_does_not_end_a_hold)
{
    zklock_claim *claim = NULL;
    assert_eventually(zklock_acquire(a, name, NULL, 100, &claim) == ZKLOCK_OK);
    assert_throughout(150, zklock_is_held(claim));
    release(claim);
}

START_TEST(a_try_takes_a_free_lock_and_a_release_need_not_wait)
{
    for (int i = 0; i < 20; i++) {
        zklock_claim *claim = NULL;
        assert_ok(zklock_acquire(a, name, NULL, 0, &claim));
        assert_ok(zklock_release(claim, 0));
    }
    release(hold(b, name, NULL));
    assert_ok(try_once(a, name, NULL));
}

START_TEST(tokens_grow_across_clients_and_empty_queues)
{
    zklock_client *clients[] = {a, b, c};
    int64_t last = 0;
    for (int i = 0; i < 30; i++) {
        zklock_claim *claim = hold(clients[i / 2 % 3], name, NULL);
        ck_assert_int_gt(zklock_token(claim), last);
        last = zklock_token(claim);
        release(claim);
    }
}

/* Releases claims one by one, and checks that each was granted in its turn and no sooner. */
static void drain_in_order(zklock_claim **claims, int count)
{
    int64_t last = 0;
    for (int i = 0; i < count; i++) {
        assert_granted(claims[i]);
        for (int later = i + 1; later < count; later++)
            if (zklock_is_held(claims[later]))
                ck_abort_msg("claim %d holds beside claim %d", later, i);
        ck_assert_int_gt(zklock_token(claims[i]), last);
        last = zklock_token(claims[i]);
        release(claims[i]);
    }
}

static const char *const arrivals[] = {"abcabcabc", "aaabbbaaa", "abaabacca"};

START_TEST(claims_are_granted_in_order_of_arrival)
{
    zklock_client *clients[] = {a, b, c};
    zklock_claim *claims[9];
    for (int i = 0; i < COUNT(claims); i++)
        claims[i] = enqueue(clients[arrivals[_i][i] - 'a'], name, NULL);
    drain_in_order(claims, COUNT(claims));
}

static void request_burst(zklock_client *client, zklock_claim **claims, int count)
{
    int before = claims_queued(c, name);
    for (int i = 0; i < count; i++)
        assert_ok(zklock_request(client, name, NULL, ZKLOCK_FOREVER, &claims[i]));
    assert_eventually(claims_queued(c, name) == before + count);
}

START_TEST(a_burst_keeps_its_order_and_lets_nobody_cut_in)
{
    zklock_claim *claims[621];
    request_burst(a, claims, 600);
    ck_assert_int_lt(queue_length(c, name), 300);
    claims[600] = enqueue(b, name, NULL);
    request_burst(a, claims + 601, 20);
    drain_in_order(claims, COUNT(claims));
}

START_TEST(a_releaser_cannot_take_the_lock_back_ahead_of_a_waiter)
{
    zklock_claim *holder = hold(a, name, NULL), *waiter = enqueue(b, name, NULL);
    assert_ok(zklock_release(holder, 0));
    assert_status(try_once(a, name, NULL), ZKLOCK_BUSY);
    assert_granted(waiter);
    release(waiter);
}

enum { THREADS = 12, TURNS = 40 };
static atomic_int inside;
static _Atomic int64_t last_token;
static int sessions;

static void take_turns(int index)
{
    zklock_client *clients[] = {a, b, c};
    for (int i = 0; i < TURNS; i++) {
        zklock_claim *claim = hold(clients[index % sessions], name, NULL);
        ck_assert_int_eq(++inside, 1);
        ck_assert_int_lt(atomic_exchange(&last_token, zklock_token(claim)), zklock_token(claim));
        sched_yield();
        inside--;
        assert_ok(zklock_release(claim, i % 2 ? PATIENCE_MS : 0));
    }
}

START_TEST(threads_exclude_each_other)
{
    sessions = _i ? 3 : 1;
    threads_run(THREADS, take_turns);
}

START_TEST(a_second_acquire_by_the_holder_is_a_deadlock)
{
    zklock_claim *claim = hold(a, name, NULL), *again = NULL;
    assert_status(zklock_acquire(a, name, NULL, ZKLOCK_FOREVER, &again), ZKLOCK_DEADLOCK);
    ck_assert_ptr_null(again);
    ck_assert(zklock_is_held(claim));
    ck_assert_int_eq(queue_length(b, name), 1);
    release(claim);
    release(hold(a, name, NULL));
}

START_TEST(a_requested_claim_belongs_to_no_thread)
{
    zklock_claim *claim = enqueue(a, name, NULL), *second = NULL;
    assert_granted(claim);
    assert_status(zklock_acquire(a, name, NULL, 20, &second), ZKLOCK_TIMEOUT);
    release(claim);
}

START_TEST(a_reentrant_claim_counts_and_excludes_other_threads)
{
    const zklock_options *reentrant = OPTIONS(.reentrant = true);
    zklock_claim *claim = hold(a, name, reentrant);
    struct waiter other_thread = {.client = a, .name = name, .options = reentrant};
    waiter_start(&other_thread);
    ck_assert_ptr_eq(hold(a, name, reentrant), claim);
    ck_assert_ptr_eq(hold(a, name, reentrant), claim);
    for (int i = 0; i < 2; i++) {
        release(claim);
        assert_throughout(30, zklock_is_held(claim) && client_stats(a).waiting == 1);
    }
    int64_t token = zklock_token(claim);
    release(claim);
    assert_ok(waiter_finish(&other_thread));
    ck_assert_int_gt(zklock_token(other_thread.claim), token);
    release(other_thread.claim);
}

START_TEST(a_lost_reentrant_claim_is_not_handed_out_as_held)
{
    const zklock_options *options = OPTIONS(.reentrant = true, .max_hold_ms = 300);
    zklock_claim *claim = hold(a, name, options), *again = NULL;
    assert_eventually(!zklock_is_held(claim));
    /* Once the old entry has left the queue, this is a claim of its own. */
    zklock_status status = zklock_acquire(a, name, options, PATIENCE_MS, &again);
    ck_assert(status == ZKLOCK_LOST || zklock_token(again) > zklock_token(claim));
    zklock_release(again, PATIENCE_MS);
    assert_status(zklock_release(claim, PATIENCE_MS), ZKLOCK_LOST);
}

TCase *locks_tests(void)
{
    TCase *tests = contract_case("locks");
    tcase_add_test(tests, a_hold_has_a_token_and_a_lease);
    tcase_add_test(tests, a_waiter_has_no_token_and_no_lease);
    tcase_add_loop_test(tests, a_wait_ends_on_time_and_gives_up_its_place, 0, COUNT(limits));
    tcase_add_test(tests, a_timeout_does_not_end_a_hold);
    tcase_add_test(tests, a_try_takes_a_free_lock_and_a_release_need_not_wait);
    tcase_add_test(tests, tokens_grow_across_clients_and_empty_queues);
    tcase_add_loop_test(tests, claims_are_granted_in_order_of_arrival, 0, COUNT(arrivals));
    tcase_add_test(tests, a_burst_keeps_its_order_and_lets_nobody_cut_in);
    tcase_add_test(tests, a_releaser_cannot_take_the_lock_back_ahead_of_a_waiter);
    tcase_add_loop_test(tests, threads_exclude_each_other, 0, 2);
    tcase_add_test(tests, a_second_acquire_by_the_holder_is_a_deadlock);
    tcase_add_test(tests, a_requested_claim_belongs_to_no_thread);
    tcase_add_test(tests, a_reentrant_claim_counts_and_excludes_other_threads);
    tcase_add_test(tests, a_lost_reentrant_claim_is_not_handed_out_as_held);
    return tests;
}
