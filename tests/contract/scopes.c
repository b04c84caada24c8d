/* Scoped use: the guard, zklock_with() and built names. */
#include "contract/contract.h"

static void leave_a_block(int way)
{
    for (int i = 0; i < 2; i++) {
        ZKLOCK_SCOPED zklock_claim *never_taken = NULL;
        ZKLOCK_SCOPED zklock_claim *claim = hold(a, name, NULL);
        ck_assert(zklock_is_held(claim) && !never_taken);
        if (way == 0)
            return;
        if (way == 1)
            break;
        if (way == 2)
            goto out;
    }
out:
    ck_assert_uint_eq(client_stats(a).holding, 0);
}

START_TEST(a_guard_releases_on_every_way_out)
{
    for (int way = 0; way < 4; way++) {
        leave_a_block(way);
        release(hold(b, name, NULL));
    }
}

static int work(zklock_claim *claim, void *runs)
{
    ck_assert(zklock_is_held(claim));
    assert_status(try_once(b, name, NULL), ZKLOCK_BUSY);
    ++*(int *)runs;
    return 7;
}

START_TEST(work_runs_only_under_the_lock)
{
    int runs = 0, result = 0;
    assert_ok(zklock_with(a, name, NULL, PATIENCE_MS, work, &runs, &result));
    ck_assert_int_eq(result, 7);
    assert_ok(zklock_with(a, name, NULL, PATIENCE_MS, work, &runs, NULL));
    zklock_claim *holder = hold(b, name, NULL);
    assert_status(zklock_with(a, name, NULL, 0, work, &runs, &result), ZKLOCK_BUSY);
    ck_assert_int_eq(runs, 2);
    release(holder);
}

static int outstay(zklock_claim *claim, void *data)
{
    (void)data;
    assert_eventually(!zklock_is_held(claim));
    return 8;
}

START_TEST(work_whose_hold_broke_is_reported)
{
    int result = 0;
    assert_status(
        zklock_with(a, name, OPTIONS(.max_hold_ms = 300), PATIENCE_MS, outstay, NULL, &result),
        ZKLOCK_LOST);
    ck_assert_int_eq(result, 8);
}

START_TEST(different_parts_are_different_locks)
{
    static const struct {
        size_t count;
        zklock_part parts[2];
    } rows[] = {
        {1, {ZKLOCK_NUMBER(42)}},
        {1, {ZKLOCK_TEXT("42")}},
        {1, {ZKLOCK_NUMBER(-42)}},
        {1, {ZKLOCK_TEXT("a/b")}},
        {1, {ZKLOCK_TEXT("a-b")}},
        {1, {ZKLOCK_TEXT("..")}},
        {1, {ZKLOCK_TEXT("")}},
        {2, {ZKLOCK_TEXT("a"), ZKLOCK_TEXT("b")}},
        {2, {ZKLOCK_TEXT(""), ZKLOCK_TEXT("")}},
        {2, {ZKLOCK_TEXT(""), ZKLOCK_NUMBER(42)}},
    };
    zklock_claim *claims[COUNT(rows)];
    for (int i = 0; i < COUNT(rows); i++) {
        char built[ZKLOCK_NAME_MAX + 1];
        assert_ok(
            zklock_make_name(built, sizeof built, name, "/-"[_i], rows[i].parts, rows[i].count));
        assert_ok(zklock_acquire(a, built, NULL, 0, &claims[i]));
    }
    for (int i = 0; i < COUNT(rows); i++)
        release(claims[i]);
}

TCase *scopes_tests(void)
{
    TCase *tests = contract_case("scopes");
    tcase_add_test(tests, a_guard_releases_on_every_way_out);
    tcase_add_test(tests, work_runs_only_under_the_lock);
    tcase_add_test(tests, work_whose_hold_broke_is_reported);
    tcase_add_loop_test(tests, different_parts_are_different_locks, 0, 2);
    return tests;
}
