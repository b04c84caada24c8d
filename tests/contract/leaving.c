/* Leaving a queue early: nothing stays behind, and nobody is granted too soon. */
#include <unistd.h>

#include "contract/contract.h"

static void fail_to_get_the_lock(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        zklock_claim *claims[99];
        for (int i = 0; i < COUNT(claims); i++)
            assert_ok(zklock_request(b, name, NULL, 1 + i % 3, &claims[i]));
        assert_status(try_once(b, name, NULL), ZKLOCK_BUSY);
        for (int i = 0; i < COUNT(claims); i++) {
            assert_status(zklock_wait(claims[i], PATIENCE_MS), ZKLOCK_TIMEOUT);
            assert_ok(zklock_release(claims[i], 0));
        }
    }
    assert_eventually(queue_length(b, name) == 1);
}

START_TEST(ten_thousand_failures_leave_nothing)
{
    zklock_claim *holder = hold(a, name, NULL);
    fail_to_get_the_lock(10);
    size_t before = heap_in_use();
    fail_to_get_the_lock(100);
    assert_eventually(heap_in_use() < before + HEAP_DRIFT);
    release(holder);
}

START_TEST(a_cancel_ends_a_wait_but_not_a_hold)
{
    zklock_claim *holder = hold(a, name, NULL), *waiter = enqueue(b, name, NULL);
    zklock_cancel(holder);
    zklock_cancel(waiter);
    zklock_cancel(waiter);
    assert_status(zklock_wait(waiter, 0), ZKLOCK_CANCELLED);
    assert_eventually(queue_length(c, name) == 1);
    ck_assert(zklock_is_held(holder));
    release(holder);
    assert_status(zklock_wait(waiter, 30), ZKLOCK_CANCELLED);
    release(waiter);
}

static void *cancel_soon(void *claim)
{
    sleep_ms(20);
    zklock_cancel(claim);
    return NULL;
}

START_TEST(a_cancel_wakes_a_thread_that_waits)
{
    zklock_claim *holder = hold(a, name, NULL), *waiter = enqueue(b, name, NULL);
    pthread_t thread = thread_start(cancel_soon, waiter);
    assert_status(zklock_wait(waiter, ZKLOCK_FOREVER), ZKLOCK_CANCELLED);
    pthread_join(thread, NULL);
    release(waiter);
    release(holder);
}

/* Cancels at moments from the request to well after the grant. */
START_TEST(a_cancel_that_races_has_exactly_one_result)
{
    for (int round = 0; round < 60; round++) {
        struct changes changes = {0};
        zklock_claim *holder = _i ? hold(a, name, NULL) : NULL, *claim = NULL;
        assert_ok(zklock_request(b, name, RECORDED(&changes), ZKLOCK_FOREVER, &claim));
        assert_ok(zklock_release(holder, 0));
        usleep((useconds_t)(round * round));
        zklock_cancel(claim);
        zklock_status outcome = zklock_wait(claim, 0);
        assert_told(&changes, 1, outcome);
        if (outcome == ZKLOCK_OK) {
            assert_status(try_once(c, name, NULL), ZKLOCK_BUSY);
        } else {
            assert_status(outcome, ZKLOCK_CANCELLED);
            release(hold(c, name, NULL));
        }
        ck_assert(zklock_is_held(claim) == (outcome == ZKLOCK_OK));
        release(claim);
    }
}

/* Whose are the holder, the one that leaves and the one behind it. */
static const char *const owners[] = {"abc", "abb", "aab", "aba", "aaa"};

START_TEST(a_waiter_that_leaves_admits_nobody)
{
    zklock_client *clients[] = {a, b, c};
    zklock_claim *claims[3];
    for (int i = 0; i < 3; i++)
        claims[i] = enqueue(clients[owners[_i][i] - 'a'], name, NULL);
    assert_granted(claims[0]);
    release(claims[1]);
    assert_status(zklock_wait(claims[2], 100), ZKLOCK_PENDING);
    pass_on(claims[0], claims[2]);
    release(claims[2]);
}

START_TEST(a_waiter_that_leaves_just_as_the_next_arrives_admits_nobody)
{
    for (int round = 0; round < 20; round++) {
        zklock_claim *holder = hold(a, name, NULL), *leaver = enqueue(b, name, NULL), *next = NULL;
        assert_ok(zklock_request(c, name, NULL, ZKLOCK_FOREVER, &next));
        usleep((useconds_t)(round * round * 5));
        release(leaver);
        assert_status(zklock_wait(next, 5), ZKLOCK_PENDING);
        release(holder);
        assert_granted(next);
        release(next);
    }
}

START_TEST(claims_made_together_leave_one_by_one)
{
    zklock_claim *holder = hold(a, name, NULL), *claims[12];
    for (int i = 0; i < COUNT(claims); i++)
        assert_ok(zklock_request(b, name, NULL, ZKLOCK_FOREVER, &claims[i]));
    assert_eventually(claims_queued(c, name) == 1 + COUNT(claims));
    for (int i = 0; i < COUNT(claims); i++)
        if (i % 3 != 2)
            release(claims[i]);
    for (int i = 2; i < COUNT(claims); i += 3) {
        pass_on(holder, claims[i]);
        holder = claims[i];
    }
    release(holder);
}

TCase *leaving_tests(void)
{
    TCase *tests = contract_case("leaving");
    tcase_add_test(tests, ten_thousand_failures_leave_nothing);
    tcase_add_test(tests, a_cancel_ends_a_wait_but_not_a_hold);
    tcase_add_test(tests, a_cancel_wakes_a_thread_that_waits);
    tcase_add_loop_test(tests, a_cancel_that_races_has_exactly_one_result, 0, 2);
    tcase_add_loop_test(tests, a_waiter_that_leaves_admits_nobody, 0, COUNT(owners));
    tcase_add_test(tests, a_waiter_that_leaves_just_as_the_next_arrives_admits_nobody);
    tcase_add_test(tests, claims_made_together_leave_one_by_one);
    return tests;
}
