/* zklock-bench's checker catches each broken promise, and its percentiles are right. */
#include "support/support.h"
#include "zklock-bench/checker.h"
#include "zklock-bench/histogram.h"

/* clang-format off */
#define WRITER(token) {true, 0, token}
#define READER(token) {false, 0, token}
#define ONE_OF(limit) {false, limit, 1}
/* clang-format on */

static const struct {
    struct holder first, second;
    bool overlap;
    const char *verdict; /* part of it, or NULL */
} pairs[] = {
    {WRITER(1), WRITER(2), false, NULL},
    {WRITER(1), WRITER(2), true, "two conflicting"},
    {WRITER(1), READER(2), true, "two conflicting"},
    {READER(1), WRITER(2), true, "two conflicting"},
    {READER(2), READER(1), true, NULL},
    {WRITER(2), WRITER(2), false, "token"},
    {WRITER(2), WRITER(1), false, "token"},
    {READER(2), WRITER(1), false, "token"},
    {WRITER(NO_TOKEN), WRITER(NO_TOKEN), false, NULL},
    {WRITER(NO_TOKEN), WRITER(0), false, "token"},
    {ONE_OF(2), ONE_OF(2), true, NULL},
    {ONE_OF(1), ONE_OF(1), true, "limit"},
    {ONE_OF(1), ONE_OF(1), false, NULL},
};

START_TEST(pairs_of_holders_are_judged)
{
    struct checker checker = {0};
    ck_assert_pstr_eq(checker_enter(&checker, pairs[_i].first), NULL);
    if (!pairs[_i].overlap)
        checker_leave(&checker, pairs[_i].first.exclusive);
    const char *verdict = checker_enter(&checker, pairs[_i].second);
    if (pairs[_i].verdict)
        ck_assert(verdict && strstr(verdict, pairs[_i].verdict));
    else
        ck_assert_pstr_eq(verdict, NULL);
}
END_TEST

START_TEST(percentiles_are_within_one_percent)
{
    static struct histogram waits;
    ck_assert_double_eq(histogram_percentile_ns(&waits, 50), 0);
    for (int64_t ms = 1; ms <= 998; ms++)
        histogram_add(&waits, ms * 1000000);
    histogram_add(&waits, 0);
    histogram_add(&waits, INT64_MAX);
    ck_assert_double_eq_tol(histogram_percentile_ns(&waits, 50), 499e6, 4.99e6);
    ck_assert_double_eq_tol(histogram_percentile_ns(&waits, 99), 989e6, 9.89e6);
    ck_assert_double_eq_tol(histogram_percentile_ns(&waits, 100), 9.223e18, 9.223e16);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bench");
    TCase *judging = tcase_create("judging");
    tcase_add_loop_test(judging, pairs_of_holders_are_judged, 0, COUNT(pairs));
    tcase_add_test(judging, percentiles_are_within_one_percent);
    suite_add_tcase(suite, judging);
    return suite;
}
