/* The checker passes good histories, and names the flaw of each bad one. */
#include "faults/history.h"
#include "support/support.h"

#define HOLD(worker_, from_, until_, token_, ...)                                                  \
    {                                                                                              \
        .worker = (worker_), .from = (from_), .until = (until_), .token = (token_), __VA_ARGS__    \
    }

static const struct {
    const char *flaw;
    struct record records[3];
} stories[] = {
    {NULL, {HOLD(1, 20, 30, 2), HOLD(0, 10, 20, 1)}},
    {"overlap", {HOLD(0, 10, 21, 1), HOLD(1, 20, 30, 2)}},
    {"overlap", {HOLD(0, 10, 90, 1, .lost = true), HOLD(1, 20, 20, 2)}},
    {NULL, {HOLD(0, 10, 30, 1), HOLD(1, 20, 40, 2, .lock = 1)}},
    {"overlap", {HOLD(0, 10, 30, 1, .lock = 1), HOLD(1, 20, 40, 2, .lock = 1)}},

    {NULL, {HOLD(0, 10, 30, 2, .shared = true), HOLD(1, 20, 40, 1, .shared = true)}},
    {"overlap", {HOLD(0, 10, 30, 1), HOLD(1, 20, 40, 2, .shared = true)}},
    {"overlap",
     {HOLD(0, 10, 90, 1, .shared = true), HOLD(1, 20, 30, 2, .shared = true), HOLD(2, 40, 50, 3)}},

    {NULL,
     {HOLD(0, 10, 90, 1, .limit = 2), HOLD(1, 20, 30, 2, .limit = 2),
      HOLD(2, 30, 50, 3, .limit = 2)}},
    {"overlap",
     {HOLD(0, 10, 90, 1, .limit = 2), HOLD(1, 20, 31, 2, .limit = 2),
      HOLD(2, 30, 50, 3, .limit = 2)}},

    {"token", {HOLD(0, 10, 20, 2), HOLD(1, 30, 40, 2)}},
    {"token",
     {HOLD(0, 10, 20, 5, .shared = true), HOLD(1, 11, 20, 3, .shared = true), HOLD(2, 30, 40, 4)}},

    {"order", {HOLD(0, 10, 20, 1, .asked = 5), HOLD(1, 30, 40, 2, .asked = 1, .queued = 4)}},
    {NULL, {HOLD(0, 10, 20, 1, .asked = 5), HOLD(1, 30, 40, 2, .asked = 1, .queued = 6)}},
    {NULL, {HOLD(0, 10, 20, 1, .asked = 5), HOLD(1, 30, 40, 2, .queued = 4, .requeued = true)}},
    {"order",
     {HOLD(0, 10, 20, 1, .asked = 5), HOLD(0, 30, 40, 2, .accepted = 4, .requeued = true)}},
};

static void assert_flaw(struct history *history, const char *expected)
{
    const char *flaw = history_flaw(history);
    ck_assert_msg(flaw ? expected && strstr(flaw, expected) == flaw : !expected, "%s, not %s",
                  flaw ? flaw : "no flaw", expected ? expected : "none");
}

START_TEST(holds_are_judged)
{
    struct record records[3];
    memcpy(records, stories[_i].records, sizeof records);
    assert_flaw(&(struct history){.workers = 3, .locks = 2, .records = records, .record_count = 3},
                stories[_i].flaw);
}

START_TEST(progress_leftovers_and_stock_are_judged)
{
    struct record records[] = {HOLD(0, 10, 20, 1), HOLD(1, 30, 40, 2), HOLD(0, 60, 70, 3)};
    struct history history = {.workers = 2,
                              .locks = 1,
                              .records = records,
                              .record_count = COUNT(records),
                              .calms = (struct calm[]){{5, 35}, {50, 90}},
                              .calm_count = 1,
                              .gifts_begun = 10,
                              .gifts_confirmed = 6,
                              .gifts_refused = 3};
    assert_flaw(&history, NULL);
    history.has_inventory = true;
    for (history.stock = 5; history.stock <= 8; history.stock++)
        assert_flaw(&history, history.stock == 6 || history.stock == 7 ? NULL : "stock");
    history.leftovers = 1;
    assert_flaw(&history, "leftovers");
    history.calm_count = 2;
    assert_flaw(&history, "progress");
}

START_TEST(a_stall_hides_no_overlap)
{
    struct record records[] = {HOLD(0, 10, 30, 1, .lock = 1), HOLD(1, 20, 40, 2, .lock = 1)};
    assert_flaw(&(struct history){.workers = 2,
                                  .locks = 2,
                                  .records = records,
                                  .record_count = COUNT(records),
                                  .calms = &(struct calm){5, 50},
                                  .calm_count = 1},
                "overlap");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("checker");
    TCase *tests = tcase_create("histories");
    tcase_add_loop_test(tests, holds_are_judged, 0, COUNT(stories));
    tcase_add_test(tests, progress_leftovers_and_stock_are_judged);
    tcase_add_test(tests, a_stall_hides_no_overlap);
    suite_add_tcase(suite, tests);
    return suite;
}
