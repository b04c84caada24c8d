/* Several locks at once: all or none, and no deadlock. */
#include <stdio.h>

#include "contract/contract.h"

static char x[64], y[64], z[64];

static void choose_names(void)
{
    snprintf(x, sizeof x, "%s", name_of("x"));
    snprintf(y, sizeof y, "%s", name_of("y"));
    snprintf(z, sizeof z, "%s", name_of("z"));
}

static zklock_set *hold_x_and_y(zklock_client *client, const zklock_options *options)
{
    zklock_set *set = NULL;
    assert_ok(zklock_acquire_all(client, (const char *[]){x, y}, 2, options, PATIENCE_MS, &set));
    return set;
}

START_TEST(a_set_holds_each_name_once)
{
    zklock_set *set = NULL;
    const char *names[] = {y, x, textf("/%s", y), x};
    assert_ok(zklock_acquire_all(a, names, COUNT(names), NULL, 0, &set));
    ck_assert(zklock_set_is_held(set));
    for (int i = 0; i < COUNT(names); i++) {
        ck_assert(zklock_is_held(zklock_set_claim(set, names[i])));
        ck_assert_int_eq(queue_length(b, names[i]), 1);
    }
    ck_assert_ptr_ne(zklock_set_claim(set, x), zklock_set_claim(set, y));
    ck_assert_ptr_null(zklock_set_claim(set, z));
    assert_ok(zklock_release_all(set, PATIENCE_MS));
    ck_assert_int_eq(queue_length(b, x) + queue_length(b, y), 0);
}

START_TEST(options_apply_to_every_lock)
{
    zklock_set *one = hold_x_and_y(a, SHARED), *other = hold_x_and_y(b, SHARED);
    assert_status(try_once(c, y, NULL), ZKLOCK_BUSY);
    assert_ok(zklock_release_all(one, 0));
    assert_ok(zklock_release_all(other, 0));
}

static atomic_int inside;

static void loop_on_a_set(int index)
{
    const char *orders[][3] = {{x, y, z}, {z, y, x}, {y, x, x}, {z, y, y}};
    for (int i = 0; i < 15; i++) {
        zklock_set *set = NULL;
        assert_ok(zklock_acquire_all(index % 2 ? a : b, orders[index], 3, NULL, PATIENCE_MS, &set));
        ck_assert_int_eq(++inside, 1);
        inside--;
        assert_ok(zklock_release_all(set, 0));
    }
}

START_TEST(opposite_orders_both_make_progress)
{
    threads_run(4, loop_on_a_set);
}

static void *shut_down_halfway(void *client)
{
    assert_eventually(queue_length(c, y) == 2);
    zklock_shutdown(client);
    return NULL;
}

START_TEST(a_failure_halfway_leaves_no_part_held)
{
    zklock_claim *obstacle = hold(b, y, NULL);
    zklock_set *set = NULL;
    const char *names[] = {z, y, x};
    assert_status(zklock_acquire_all(a, (const char *[]){x, "a//b"}, 2, NULL, 0, &set),
                  ZKLOCK_INVALID);
    assert_status(zklock_acquire_all(a, names, 3, NULL, 0, &set), ZKLOCK_BUSY);
    assert_status(zklock_acquire_all(a, names, 3, NULL, 100, &set), ZKLOCK_TIMEOUT);
    assert_eventually(queue_length(c, x) == 0 && queue_length(c, y) == 1);

    pthread_t thread = thread_start(shut_down_halfway, a);
    assert_status(zklock_acquire_all(a, names, 3, NULL, ZKLOCK_FOREVER, &set), ZKLOCK_CANCELLED);
    pthread_join(thread, NULL);
    ck_assert_ptr_null(set);
    ck_assert_uint_eq(client_stats(a).holding, 0);
    release(obstacle);
}

START_TEST(losing_one_lock_loses_the_set_and_is_told_once)
{
    struct changes changes = {0};
    zklock_set *set = hold_x_and_y(a, RECORDED(&changes));
    evict_at(y, 0);
    assert_told(&changes, 1, ZKLOCK_LOST);
    ck_assert(!zklock_set_is_held(set));
    evict_at(x, 0);
    assert_eventually(!zklock_is_held(zklock_set_claim(set, x)));
    assert_throughout(30, changes.count == 1);
    assert_status(zklock_release_all(set, PATIENCE_MS), ZKLOCK_LOST);
}

static void *evict_x_then_free_y(void *obstacle)
{
    assert_eventually(queue_length(c, y) == 2);
    uint64_t losses = client_stats(a).losses;
    evict_at(x, 0);
    assert_eventually(client_stats(a).losses > losses);
    release(obstacle);
    return NULL;
}

START_TEST(a_lock_lost_while_waiting_for_the_next_is_not_passed_off_as_held)
{
    zklock_set *set = NULL;
    pthread_t thread = thread_start(evict_x_then_free_y, hold(b, y, NULL));
    assert_status(zklock_acquire_all(a, (const char *[]){x, y}, 2, NULL, PATIENCE_MS, &set),
                  ZKLOCK_LOST);
    pthread_join(thread, NULL);
    ck_assert_ptr_null(set);
}

static _Atomic(zklock_set *) set_to_release;
static const char *name_to_use;

static void release_the_set(zklock_claim *claim, zklock_status status, void *changes)
{
    (void)status;
    record_change(claim, zklock_release_all(set_to_release, PATIENCE_MS), changes);
}

START_TEST(the_callback_may_release_the_set)
{
    struct changes changes = {0};
    set_to_release = hold_x_and_y(a, OPTIONS(.on_change = release_the_set, .data = &changes));
    evict_at(x, 0);
    assert_told(&changes, 1, ZKLOCK_LOST);
}

static void use_the_set_for_a_while(zklock_claim *claim, zklock_status status, void *changes)
{
    int64_t token = zklock_token(zklock_set_claim(set_to_release, name_to_use));
    record_change(claim, status, changes);
    assert_throughout(100, zklock_token(zklock_set_claim(set_to_release, name_to_use)) == token);
}

START_TEST(a_release_frees_no_claim_while_the_callback_runs)
{
    struct changes changes = {0};
    name_to_use = _i ? x : y;
    set_to_release =
        hold_x_and_y(a, OPTIONS(.on_change = use_the_set_for_a_while, .data = &changes));
    evict_at(_i ? y : x, 0);
    assert_told(&changes, 1, ZKLOCK_LOST);
    assert_status(zklock_release_all(set_to_release, PATIENCE_MS), ZKLOCK_LOST);
}

TCase *sets_tests(void)
{
    TCase *tests = contract_case("sets");
    tcase_add_checked_fixture(tests, choose_names, NULL);
    tcase_add_test(tests, a_set_holds_each_name_once);
    tcase_add_test(tests, options_apply_to_every_lock);
    tcase_add_test(tests, opposite_orders_both_make_progress);
    tcase_add_test(tests, a_failure_halfway_leaves_no_part_held);
    tcase_add_test(tests, losing_one_lock_loses_the_set_and_is_told_once);
    tcase_add_test(tests, a_lock_lost_while_waiting_for_the_next_is_not_passed_off_as_held);
    tcase_add_test(tests, the_callback_may_release_the_set);
    tcase_add_loop_test(tests, a_release_frees_no_claim_while_the_callback_runs, 0, 2);
    return tests;
}
