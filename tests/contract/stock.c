/* Stock: never oversold, never negative, and no overflow. */
#include "contract/contract.h"

START_TEST(takes_and_gives_keep_within_bounds)
{
    static const struct {
        zklock_status (*call)(zklock_client *, const char *, int64_t, int, int64_t *);
        int64_t count;
        zklock_status status;
        int64_t left;
    } steps[] = {
        {zklock_stock_take, 1, ZKLOCK_SOLD_OUT, 0},
        {zklock_stock_give, 5, ZKLOCK_OK, 5},
        {zklock_stock_take, 2, ZKLOCK_OK, 3},
        {zklock_stock_take, 4, ZKLOCK_SOLD_OUT, 3},
        {zklock_stock_take, -1, ZKLOCK_INVALID, 3},
        {zklock_stock_give, -1, ZKLOCK_INVALID, 3},
        {zklock_stock_give, INT64_MAX - 2, ZKLOCK_INVALID, 3},
        {zklock_stock_give, INT64_MAX - 3, ZKLOCK_OK, INT64_MAX},
        {zklock_stock_take, INT64_MAX, ZKLOCK_OK, 0},
    };
    ck_assert_int_eq(stock_left(), 0);
    for (int i = 0; i < COUNT(steps); i++) {
        int64_t left = -1;
        assert_status(steps[i].call(i % 2 ? a : b, name, steps[i].count, PATIENCE_MS, &left),
                      steps[i].status);
        ck_assert(steps[i].status == ZKLOCK_INVALID || left == steps[i].left);
        ck_assert_int_eq(stock_left(), steps[i].left);
    }
    assert_status(zklock_stock_set(a, name, -1, PATIENCE_MS), ZKLOCK_INVALID);
}

START_TEST(a_value_that_is_no_count_is_left_alone)
{
    static const char *const values[] = {"many", "-1", "12x", "9223372036854775808"};
    for (int i = 0; i < COUNT(values); i++) {
        int64_t left = 0;
        zklock_claim *claim = hold(a, name, NULL);
        assert_ok(zklock_value_set(claim, values[i], strlen(values[i]), PATIENCE_MS));
        release(claim);
        assert_status(zklock_stock_take(b, name, 1, PATIENCE_MS, NULL), ZKLOCK_MISMATCH);
        assert_status(zklock_stock_give(b, name, 1, PATIENCE_MS, NULL), ZKLOCK_MISMATCH);
        assert_status(zklock_stock_get(b, name, PATIENCE_MS, &left), ZKLOCK_MISMATCH);
    }
    assert_ok(zklock_stock_set(a, name, 12, PATIENCE_MS));
    ck_assert_int_eq(stock_left(), 12);
}

static atomic_int sold;

static void buy_until_sold_out(int index)
{
    int count = 1 + index % 3;
    zklock_status status;
    while ((status = zklock_stock_take(index % 2 ? a : b, name, count, PATIENCE_MS, NULL)) ==
           ZKLOCK_OK)
        sold += count;
    assert_status(status, ZKLOCK_SOLD_OUT);
}

START_TEST(a_crowd_buys_exactly_what_there_is)
{
    assert_ok(zklock_stock_set(c, name, 400, PATIENCE_MS));
    threads_run(16, buy_until_sold_out);
    ck_assert_int_eq(sold, 400);
    ck_assert_int_eq(stock_left(), 0);
}

static void *take_three(void *left)
{
    assert_ok(zklock_stock_take(b, name, 3, PATIENCE_MS, left));
    return NULL;
}

START_TEST(a_take_waits_for_a_restock_but_a_read_does_not)
{
    int64_t left = 0;
    zklock_claim *restock = hold(a, name, NULL);
    assert_status(zklock_stock_take(b, name, 3, 20, NULL), ZKLOCK_TIMEOUT);
    pthread_t thread = thread_start(take_three, &left);
    assert_eventually(client_stats(b).waiting == 1);
    ck_assert_int_eq(stock_left(), 0);
    assert_ok(zklock_value_set(restock, "10", 2, PATIENCE_MS));
    release(restock);
    pthread_join(thread, NULL);
    ck_assert_int_eq(left, 7);
}

static int charge(void *outcome)
{
    ck_assert_int_eq(stock_left(), 1);
    release(hold(b, name, NULL));
    return *(int *)outcome;
}

START_TEST(spending_gives_back_what_failed_work_took)
{
    int result = 0;
    assert_ok(zklock_stock_set(a, name, 3, PATIENCE_MS));
    assert_ok(zklock_stock_spend(a, name, 2, PATIENCE_MS, charge, &(int){5}, &result));
    ck_assert_int_eq(result, 5);
    ck_assert_int_eq(stock_left(), 3);
    assert_ok(zklock_stock_spend(a, name, 2, PATIENCE_MS, charge, &(int){0}, NULL));
    assert_status(zklock_stock_spend(a, name, 2, PATIENCE_MS, charge, &(int){5}, &result),
                  ZKLOCK_SOLD_OUT);
    ck_assert_int_eq(result, 0);
    ck_assert_int_eq(stock_left(), 1);
}

static int fail_during_shutdown(void *client)
{
    zklock_shutdown(client);
    return 5;
}

START_TEST(a_failure_to_give_back_is_reported)
{
    int result = 0;
    assert_ok(zklock_stock_set(a, name, 3, PATIENCE_MS));
    assert_status(zklock_stock_spend(a, name, 2, PATIENCE_MS, fail_during_shutdown, a, &result),
                  ZKLOCK_CANCELLED);
    ck_assert_int_eq(result, 5);
    ck_assert_int_eq(stock_left(), 1);
}

START_TEST(a_take_that_is_granted_at_its_last_moment_still_has_time_to_write)
{
    assert_ok(zklock_stock_set(a, name, 5, PATIENCE_MS));
    open_remote(0);
    zklock_claim *claim = hold(remote, name, OPTIONS(.reentrant = true));
    proxy_cut(proxy);
    int64_t start = now_ms();
    assert_status(zklock_stock_take(remote, name, 1, 1, NULL), ZKLOCK_TIMEOUT);
    ck_assert_int_ge(now_ms() - start, 250);
    proxy_heal(proxy);
    release(claim);
}

TCase *stock_tests(void)
{
    TCase *tests = contract_case("stock");
    tcase_add_test(tests, takes_and_gives_keep_within_bounds);
    tcase_add_test(tests, a_value_that_is_no_count_is_left_alone);
    tcase_add_test(tests, a_crowd_buys_exactly_what_there_is);
    tcase_add_test(tests, a_take_waits_for_a_restock_but_a_read_does_not);
    tcase_add_test(tests, spending_gives_back_what_failed_work_took);
    tcase_add_test(tests, a_failure_to_give_back_is_reported);
    if (store_has_link())
        tcase_add_test(tests, a_take_that_is_granted_at_its_last_moment_still_has_time_to_write);
    return tests;
}
