/* The tables, in every dialect: making them, what is kept in them, and losing them. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "sql/rig.h"

static const char *const tables[] = {"zklock_meta", "zklock_sessions", "zklock_entries",
                                     "zklock_names", "zklock_values"};

static void take_a_turn(int index)
{
    (void)index;
    assert_usable(url, NULL);
}

START_TEST(racing_first_users_make_the_tables_and_do_not_wait)
{
    threads_run(8, take_a_turn);
    ck_assert_str_eq(admin("SELECT format + grants_from_us + values_in_doubt FROM zklock_meta"),
                     "1");
}
END_TEST

START_TEST(the_shipped_schema_can_be_applied_again)
{
    const char *schema = NULL;
    assert_ok(zklock_schema(url, &schema));
    admin("%s", schema);
    zklock_client *client = client_open(url, 0);
    zklock_claim *claim = hold(client, "job", NULL);
    admin("%s", schema);
    ck_assert_int_eq(rows_in("zklock_meta"), 1);
    ck_assert_int_eq(queue_length(client, "job"), 1);
    release(claim);
    client_close(client);
}
END_TEST

START_TEST(a_later_format_is_refused_and_left_alone)
{
    assert_usable(url, NULL);
    admin("UPDATE zklock_meta SET format = 2");
    assert_turned_away(url, ZKLOCK_MISMATCH, "format 2");
    zklock_client *client = client_begin(url, 0);
    assert_status(zklock_init(client, PATIENCE_MS), ZKLOCK_MISMATCH);
    zklock_close(client, PATIENCE_MS);
    ck_assert_str_eq(admin("SELECT format FROM zklock_meta"), "2");
    ck_assert_int_eq(rows_in("zklock_sessions"), 0);
}
END_TEST

START_TEST(names_are_bytes_under_any_collation)
{
    char long_a[ZKLOCK_NAME_MAX + 1] = "", long_b[ZKLOCK_NAME_MAX + 1] = "";
    for (int i = 0; i < ZKLOCK_NAME_MAX; i++)
        long_a[i] = long_b[i] = (char)(0x80 + i * 7 % 0x80);
    long_b[ZKLOCK_NAME_MAX - 1] = 'b';
    const char *const names[] = {"job",       "Job",  "job ", "jöb", "jo\xff", "a'; --",
                                 "\\x6a6f62", "jo\\", "$1",   "j%",  long_a,   long_b};
    zklock_client *owner = client_open(url, 0), *rival = client_open(url, 0);
    zklock_claim *held[COUNT(names)];
    for (int i = 0; i < COUNT(names); i++)
        assert_ok(zklock_acquire(owner, names[i], NULL, 0, &held[i]));
    zklock_names *found = NULL;
    assert_ok(zklock_list(rival, "jo", PATIENCE_MS, &found));
    ck_assert_int_eq(found->count, 4);
    zklock_free(found);
    for (int i = 0; i < COUNT(names); i++) {
        zklock_claim *next = enqueue(rival, names[i], NULL);
        pass_on(held[i], next);
        release(next);
    }
    client_close(owner);
    client_close(rival);
}
END_TEST

static int hold_and_die(void *unused)
{
    (void)unused;
    zklock_client *client = client_open(url, 1000);
    hold(client, "a", NULL);
    hold(client, "b", NULL);
    _exit(0);
}

START_TEST(a_dead_clients_rows_go_though_nobody_wants_its_locks)
{
    ck_assert_int_eq(child_wait(child_start(hold_and_die, NULL)), 0);
    zklock_client *client = client_open(url, SHORT_LEASE_MS);
    assert_eventually(rows_in("zklock_entries") == 0);
    ck_assert_int_eq(rows_in("zklock_sessions"), 1);
    client_close(client);
    ck_assert_int_eq(rows_in("zklock_sessions"), 0);
}
END_TEST

START_TEST(idle_names_go_and_tokens_still_grow)
{
    enum { NAMES = 1200 };
    static zklock_claim *claims[NAMES];
    zklock_client *client = client_open(url, SHORT_LEASE_MS);
    hold_many(client, claims, NAMES);
    int64_t token = zklock_token(claims[1]);
    for (int i = 1; i < NAMES; i++)
        assert_ok(zklock_release(claims[i], 0));
    release(hold(client, "recent", NULL));

    admin("UPDATE zklock_names SET last_rank = last_rank - 3600000000 WHERE length(name) < 6;"
          "UPDATE zklock_meta SET rank_floor = rank_floor - 1800000000");
    assert_eventually(rows_in("zklock_names") == 2); /* the held one and the recent one */
    zklock_claim *again = hold(client, "n1", NULL);
    ck_assert_int_gt(zklock_token(again), token);
    release(again);
    release(claims[0]);
    client_close(client);
}
END_TEST

START_TEST(of_many_holds_only_the_one_whose_row_is_deleted_is_lost)
{
    enum { HOLDS = 300 };
    zklock_claim *claims[HOLDS];
    zklock_client *client = client_open(url, 0);
    hold_many(client, claims, HOLDS);
    admin("DELETE FROM zklock_entries WHERE name = %s",
          rig.kind == SERVER_SQLITE ? "CAST('n7' AS BLOB)" : "'n7'");
    assert_eventually(!zklock_is_held(claims[7]));
    for (int i = 0; i < HOLDS; i++) {
        ck_assert_int_eq(zklock_is_held(claims[i]), i != 7);
        zklock_release(claims[i], 0);
    }
    client_close(client);
}
END_TEST

START_TEST(a_session_whose_row_is_deleted_leaves_no_entry)
{
    zklock_client *first = client_open(url, 0), *second = client_open(url, 0);
    zklock_claim *holder = hold(first, "job", NULL), *waiter = enqueue(second, "job", NULL);
    admin("DELETE FROM zklock_sessions");
    assert_eventually(zklock_token(waiter) > 0);
    assert_status(zklock_release(holder, 0), ZKLOCK_LOST);
    zklock_release(waiter, 0);
    assert_eventually(strcmp(admin("SELECT count(*) FROM zklock_entries"), "0") == 0);
    client_close(first);
    client_close(second);
}
END_TEST

/* Ranks from the future are what a clock that has been set back finds. */
START_TEST(tokens_grow_when_the_clock_goes_back)
{
    const int64_t future = (time(NULL) + 86400) * INT64_C(1000000);
    assert_usable(url, NULL);
    admin("UPDATE zklock_names SET last_rank = %" PRId64 ";"
          "UPDATE zklock_meta SET rank_floor = %" PRId64,
          future + 1000, future);
    zklock_client *client = client_open(url, 0);
    zklock_claim *kept = hold(client, "usable", NULL), *dropped = hold(client, "dropped", NULL);
    ck_assert_int_gt(zklock_token(kept) / 256, future + 1000);
    ck_assert_int_gt(zklock_token(dropped) / 256, future);
    release(kept);
    release(dropped);
    client_close(client);
}
END_TEST

static void to_every_table(const char *verb)
{
    char sql[512] = "", *end = sql;
    for (int i = 0; i < COUNT(tables); i++)
        end = stpcpy(end, textf("%s %s;", verb, tables[i]));
    admin("BEGIN; %s COMMIT", sql);
}

START_TEST(emptied_or_dropped_tables_grant_nothing)
{
    zklock_client *client = client_open(url, 50000);
    zklock_claim *holder = hold(client, "job", NULL);
    if (_i == 2)
        shell_in(server, textf("rm %s.db*", database));
    else
        to_every_table(_i ? "DROP TABLE" : "DELETE FROM");
    assert_held_off(url, "job", holder);
    client_close(client);
}
END_TEST

START_TEST(a_waiter_is_not_admitted_when_everything_goes)
{
    zklock_client *first = client_open(url, 0), *second = client_open(url, 0);
    zklock_claim *holder = hold(first, "job", NULL), *waiter = enqueue(second, "job", NULL);
    to_every_table("DELETE FROM");
    assert_eventually(client_stats(second).expiries == 1);
    assert_waiting(waiter);
    zklock_release(waiter, 0);
    zklock_release(holder, 0);
    zklock_close(first, PATIENCE_MS);
    zklock_close(second, PATIENCE_MS);
}
END_TEST

START_TEST(the_hold_off_outlasts_any_lease_and_ends_by_itself)
{
    zklock_client *client = client_open(url, 600000);
    ck_assert_int_eq(client_stats(client).lease_ms, 50000);
    client_close(client);
    time_t before = time(NULL);
    admin("DELETE FROM zklock_meta");
    client_close(client_open(url, 0));
    int64_t end = strtoll(admin("SELECT grants_from_us FROM zklock_meta"), NULL, 10) / 1000000;
    ck_assert(end >= before + 55 && end <= time(NULL) + 56);

    end = time(NULL) + 1;
    admin("UPDATE zklock_meta SET grants_from_us = %" PRId64 "000000", end);
    assert_usable(url, NULL);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    ck_assert_int_ge(now.tv_sec, end);
}
END_TEST

void add_table_tests(Suite *suite)
{
    TCase *tests = rig_case(suite, "tables");
    tcase_add_test(tests, racing_first_users_make_the_tables_and_do_not_wait);
    tcase_add_test(tests, the_shipped_schema_can_be_applied_again);
    tcase_add_test(tests, a_later_format_is_refused_and_left_alone);
    tcase_add_test(tests, names_are_bytes_under_any_collation);
    tcase_add_test(tests, a_dead_clients_rows_go_though_nobody_wants_its_locks);
    tcase_add_test(tests, idle_names_go_and_tokens_still_grow);
    tcase_add_test(tests, of_many_holds_only_the_one_whose_row_is_deleted_is_lost);
    tcase_add_test(tests, a_session_whose_row_is_deleted_leaves_no_entry);
    tcase_add_test(tests, tokens_grow_when_the_clock_goes_back);
    tcase_add_loop_test(tests, emptied_or_dropped_tables_grant_nothing, 0,
                        rig.kind == SERVER_SQLITE ? 3 : 2);
    tcase_add_test(tests, a_waiter_is_not_admitted_when_everything_goes);
    tcase_add_test(tests, the_hold_off_outlasts_any_lease_and_ends_by_itself);
}
