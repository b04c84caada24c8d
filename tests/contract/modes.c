/* Shared claims, semaphores and holds with an expiry. */
#include "contract/contract.h"

START_TEST(who_may_hold_beside_whom)
{
    const zklock_options *exclusive = NULL, *shared = SHARED;
    const zklock_options *one = OPTIONS(.limit = 1), *two = OPTIONS(.limit = 2);
    const struct {
        const zklock_options *holder, *next;
        zklock_status status;
    } rows[] = {
        {exclusive, exclusive, ZKLOCK_BUSY},
        {exclusive, shared, ZKLOCK_BUSY},
        {shared, exclusive, ZKLOCK_BUSY},
        {shared, shared, ZKLOCK_OK},
        {one, one, ZKLOCK_BUSY},
        {two, two, ZKLOCK_OK},
        {two, exclusive, ZKLOCK_BUSY},
        {two, shared, ZKLOCK_BUSY},
        {two, one, ZKLOCK_MISMATCH},
        {one, two, ZKLOCK_MISMATCH},
        {exclusive, two, ZKLOCK_MISMATCH},
        {shared, two, ZKLOCK_MISMATCH},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        zklock_claim *holder = enqueue(a, name, rows[i].holder);
        assert_granted(holder);
        zklock_status status = try_once(_i ? a : b, name, rows[i].next);
        ck_assert_msg(status == rows[i].status, "row %d gave %s", i, zklock_status_name(status));
        ck_assert(zklock_is_held(holder));
        release(holder);
        assert_eventually(queue_length(c, name) == 0);
    }
}

START_TEST(a_writer_waits_for_earlier_readers_and_later_ones_follow_together)
{
    zklock_claim *early[] = {hold(a, name, SHARED), hold(b, name, SHARED)};
    zklock_claim *writer = enqueue(c, name, NULL);
    zklock_claim *late[] = {enqueue(a, name, SHARED), enqueue(c, name, SHARED)};
    zklock_claim *last_writer = enqueue(a, name, NULL);
    release(early[_i]);
    assert_waiting(late[0]);
    pass_on(early[!_i], writer);
    assert_waiting(late[1]);
    pass_on(writer, late[0]);
    assert_granted(late[1]);
    release(late[_i]);
    pass_on(late[!_i], last_writer);
    release(last_writer);
}

START_TEST(readers_join_the_holders_when_the_writer_between_them_leaves)
{
    zklock_claim *first = hold(a, name, SHARED), *writer = enqueue(b, name, NULL);
    zklock_claim *second = enqueue(c, name, SHARED);
    assert_waiting(second);
    release(writer);
    assert_granted(second);
    release(first);
    release(second);
}

static atomic_int readers, writers, writes;

static void read_or_write(int index)
{
    zklock_client *clients[] = {a, b, c};
    bool writing = index < 2;
    while (writes < 30) {
        zklock_claim *claim = hold(clients[index % 3], name, writing ? NULL : SHARED);
        atomic_int *own = writing ? &writers : &readers;
        ++*own;
        sleep_ms(1);
        ck_assert_int_eq(writers, writing);
        ck_assert(!writing || readers == 0);
        writes += writing;
        --*own;
        release(claim);
    }
}

START_TEST(readers_without_pause_do_not_starve_writers)
{
    threads_run(8, read_or_write);
}

START_TEST(a_reader_that_asks_to_write_keeps_reading)
{
    zklock_claim *reader = hold(a, name, SHARED), *writer = NULL;
    assert_status(zklock_acquire(a, name, NULL, ZKLOCK_FOREVER, &writer), ZKLOCK_DEADLOCK);
    ck_assert(zklock_is_held(reader));
    assert_ok(try_once(b, name, SHARED));
    release(reader);
}

START_TEST(reading_twice_is_a_deadlock_only_behind_a_writer)
{
    zklock_claim *reader = hold(a, name, SHARED), *again = NULL;
    release(hold(a, name, SHARED));
    zklock_claim *writer = enqueue(b, name, NULL);
    assert_status(zklock_acquire(a, name, SHARED, PATIENCE_MS, &again), ZKLOCK_DEADLOCK);
    pass_on(reader, writer);
    release(writer);
}

START_TEST(taking_every_place_and_one_more_is_a_deadlock)
{
    const zklock_options *two = OPTIONS(.limit = 2);
    zklock_claim *first = hold(a, name, two), *second = hold(a, name, two), *third = NULL;
    assert_status(zklock_acquire(a, name, two, PATIENCE_MS, &third), ZKLOCK_DEADLOCK);
    release(first);
    release(second);
}

START_TEST(either_holder_of_a_semaphore_admits_the_first_waiter)
{
    const zklock_options *two = OPTIONS(.limit = 2);
    bool reconnects = _i >= 2;
    if (reconnects)
        open_remote(0);
    zklock_client *leaver = reconnects ? remote : b;
    int place = _i % 2;
    zklock_claim *holders[] = {hold(place ? a : leaver, name, two),
                               hold(place ? leaver : a, name, two)};
    zklock_claim *first = enqueue(c, name, two), *second = enqueue(a, name, two);
    assert_waiting(first);
    if (reconnects)
        proxy_reset(proxy);
    release(holders[place]);
    assert_granted(first);
    assert_waiting(second);
    release(first);
    assert_granted(second);
    ck_assert(zklock_is_held(holders[!place]));
    release(holders[!place]);
    release(second);
}

static atomic_int inside, entered;

static void race_for_a_place(int index)
{
    zklock_client *clients[] = {a, b, c};
    while (entered < 60) {
        zklock_claim *claim = NULL;
        zklock_status status = zklock_acquire(clients[index % 3], name, OPTIONS(.limit = 2),
                                              index < 5 ? 0 : PATIENCE_MS, &claim);
        if (status == ZKLOCK_BUSY)
            continue;
        assert_ok(status);
        ck_assert_int_le(++inside, 2);
        sleep_ms(1);
        entered++;
        inside--;
        release(claim);
    }
}

START_TEST(racing_tries_never_pass_the_limit)
{
    threads_run(6, race_for_a_place);
}

START_TEST(work_that_outlives_its_hold_learns_first_and_frees_nobody)
{
    struct changes changes = {0};
    zklock_claim *before = hold(c, name, NULL);
    zklock_claim *slow = enqueue(a, name, RECORDED(&changes, .max_hold_ms = 200));
    zklock_claim *next = enqueue(_i ? a : b, name, NULL);
    assert_status(zklock_wait(slow, 210), ZKLOCK_PENDING); /* waiting does not count */
    int64_t start = now_ms();
    release(before);
    assert_eventually(zklock_token(slow) > 0);
    ck_assert_int_le(zklock_remaining_ms(slow), 200);
    await_takeover(slow, next);
    ck_assert_int_ge(now_ms() - start, 200);
    assert_eventually(changes.last == ZKLOCK_LOST);
    assert_status(zklock_release(slow, PATIENCE_MS), ZKLOCK_LOST);
    assert_status(try_once(c, name, NULL), ZKLOCK_BUSY);
    release(next);
}

START_TEST(claims_made_together_each_get_their_whole_hold)
{
    zklock_claim *claims[4];
    int64_t start = now_ms();
    for (int i = 0; i < COUNT(claims); i++)
        assert_ok(zklock_request(a, name, OPTIONS(.max_hold_ms = 50), ZKLOCK_FOREVER, &claims[i]));
    for (int i = 0; i < COUNT(claims); i++) {
        assert_eventually(zklock_wait(claims[i], 0) == ZKLOCK_LOST);
        ck_assert_int_ge(now_ms() - start, 50 * (i + 1));
    }
    release(hold(b, name, NULL));
    for (int i = 0; i < COUNT(claims); i++)
        assert_status(zklock_release(claims[i], PATIENCE_MS), ZKLOCK_LOST);
}

TCase *modes_tests(void)
{
    TCase *tests = contract_case("modes");
    tcase_add_loop_test(tests, who_may_hold_beside_whom, 0, 2);
    tcase_add_loop_test(tests, a_writer_waits_for_earlier_readers_and_later_ones_follow_together, 0,
                        2);
    tcase_add_test(tests, readers_join_the_holders_when_the_writer_between_them_leaves);
    tcase_add_test(tests, readers_without_pause_do_not_starve_writers);
    tcase_add_test(tests, a_reader_that_asks_to_write_keeps_reading);
    tcase_add_test(tests, reading_twice_is_a_deadlock_only_behind_a_writer);
    tcase_add_test(tests, taking_every_place_and_one_more_is_a_deadlock);
    tcase_add_loop_test(tests, either_holder_of_a_semaphore_admits_the_first_waiter, 0,
                        store_has_link() ? 4 : 2);
    tcase_add_test(tests, racing_tries_never_pass_the_limit);
    tcase_add_loop_test(tests, work_that_outlives_its_hold_learns_first_and_frees_nobody, 0, 2);
    tcase_add_test(tests, claims_made_together_each_get_their_whole_hold);
    return tests;
}
