/* Looking at queues, evicting from them, and a client's counters. */
#include <errno.h>
#include <unistd.h>

#include "contract/contract.h"

static zklock_queue *inspect(zklock_client *client)
{
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(client, name, 0, &queue));
    return queue;
}

START_TEST(an_entry_shows_its_owner)
{
    static const char note[] = "tab\t line\n \"quoted\" 100% \\ \xff \xc3\xa9";
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    zklock_client *client = NULL;
    assert_ok(zklock_open(store->url, CONFIG(.label = "night\nshift"), &client));
    int64_t start = now_ms(), unix_start = time(NULL) * INT64_C(1000);
    zklock_claim *claim = hold(client, name, OPTIONS(.note = note));
    sleep_ms(50);

    zklock_queue *queue = inspect(a);
    ck_assert_uint_eq(queue->count, 1);
    const zklock_entry *entry = queue->entries[0];
    ck_assert_str_eq(entry->host, host);
    ck_assert_str_eq(entry->label, "night\nshift");
    ck_assert_str_eq(entry->note, note);
    ck_assert_int_eq(entry->pid, getpid());
    ck_assert_int_eq(entry->token, zklock_token(claim));
    ck_assert_int_ge(entry->since_ms, unix_start);
    ck_assert_int_ge(entry->age_ms, 45);
    ck_assert_int_le(entry->age_ms, now_ms() - start + 5);
    ck_assert(entry->claims == 1 && entry->limit == 0 && entry->holds && !entry->mine);
    zklock_free(queue);
    release(claim);
    client_close(client);
}

START_TEST(a_queue_shows_modes_and_who_holds)
{
    static const struct {
        zklock_mode modes[4];
        int limit;
    } rows[] = {{{ZKLOCK_SHARED, ZKLOCK_SHARED, ZKLOCK_EXCLUSIVE, ZKLOCK_SHARED}, 0}, {{0}, 2}};
    zklock_claim *claims[4];
    for (int i = 0; i < 4; i++)
        claims[i] = enqueue(i % 2 ? a : b, name,
                            OPTIONS(.mode = rows[_i].modes[i], .limit = rows[_i].limit));
    zklock_queue *queue = inspect(a);
    ck_assert_uint_eq(queue->count, 4);
    for (int i = 0; i < 4; i++) {
        const zklock_entry *entry = queue->entries[i];
        ck_assert_int_eq(entry->mode, rows[_i].modes[i]);
        ck_assert_int_eq(entry->limit, rows[_i].limit);
        ck_assert_int_eq(entry->holds, i < 2);
        ck_assert_int_eq(entry->mine, i % 2 == 1);
        ck_assert_str_eq(entry->label, program_invocation_short_name);
        ck_assert_str_eq(entry->note, "");
        assert_granted(claims[i]);
        ck_assert_int_eq(entry->token, zklock_token(claims[i]));
        release(claims[i]);
    }
    zklock_free(queue);
}

START_TEST(a_list_has_the_names_in_use_and_no_others)
{
    zklock_claim *claim = hold(a, name_of("deep/down"), NULL);
    assert_ok(zklock_stock_set(a, name_of("only-a-value"), 1, PATIENCE_MS));
    assert_eventually(queue_length(b, name_of("only-a-value")) == 0);
    release(hold(a, name_of("finished"), NULL));
    zklock_names *names = NULL;
    assert_ok(zklock_list(b, NULL, 0, &names));
    int own = 0;
    for (size_t i = 0; i < names->count; i++)
        if (strstr(names->names[i], name) && ++own)
            ck_assert_str_eq(names->names[i], name_of("deep/down"));
    ck_assert_int_eq(own, 1);
    zklock_free(names);
    release(claim);
}

static void *join_soon(void *claim)
{
    sleep_ms(50);
    *(zklock_claim **)claim = enqueue(b, name, NULL);
    return NULL;
}

START_TEST(a_watch_ends_when_the_queue_changes)
{
    zklock_queue *known = NULL, *queue = NULL;
    zklock_claim *claims[2];
    assert_ok(zklock_watch(a, name, NULL, PATIENCE_MS, &known));
    ck_assert_uint_eq(known->count, 0);
    assert_status(zklock_watch(a, name, known, 100, &queue), ZKLOCK_TIMEOUT);
    for (int i = 0; i < 2; i++) {
        pthread_t thread = thread_start(join_soon, &claims[i]);
        assert_ok(zklock_watch(a, name, known, PATIENCE_MS, &queue));
        pthread_join(thread, NULL);
        ck_assert_uint_eq(queue->count, i + 1);
        zklock_free(known);
        known = queue;
    }
    /* As long as before, but not the same. */
    release(claims[1]);
    claims[1] = enqueue(b, name, NULL);
    assert_ok(zklock_watch(a, name, known, PATIENCE_MS, &queue));
    ck_assert_str_ne(queue->entries[1]->id, known->entries[1]->id);
    zklock_free(queue);
    zklock_free(known);
    release(claims[0]);
    release(claims[1]);
}

/* The promise is one second. A renewal, which would also find out, takes over seven. */
static void evict_and_expect_news(size_t place, struct changes *changes)
{
    evict_at(name, place);
    int64_t evicted = now_ms();
    assert_eventually(changes->last == ZKLOCK_LOST);
    ck_assert_int_le(now_ms() - evicted, 1000);
}

START_TEST(an_evicted_holder_or_waiter_is_told_within_a_second)
{
    struct changes holder_told = {0}, waiter_told = {0};
    zklock_client *client = client_open(store->url, LONG_LEASE_MS);
    zklock_claim *holder = hold(client, name, RECORDED(&holder_told));
    zklock_claim *waiter = enqueue(client, name, RECORDED(&waiter_told));
    zklock_claim *last = enqueue(b, name, NULL);
    evict_and_expect_news(1, &waiter_told);
    assert_status(zklock_wait(waiter, 0), ZKLOCK_LOST);
    assert_waiting(last);
    evict_and_expect_news(0, &holder_told);
    assert_granted(last);
    ck_assert_uint_eq(client_stats(client).losses, 2);

    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
    zklock_release(waiter, PATIENCE_MS);
    assert_status(try_once(a, name, NULL), ZKLOCK_BUSY);
    release(last);
    client_close(client);
}

START_TEST(eviction_ends_only_the_first_claim_of_an_entry)
{
    zklock_claim *claims[20];
    for (int i = 0; i < COUNT(claims); i++)
        assert_ok(zklock_request(a, name, NULL, ZKLOCK_FOREVER, &claims[i]));
    assert_eventually(claims_queued(c, name) == COUNT(claims));
    int length = queue_length(c, name), first = 0;
    for (; length > 1; length = queue_length(c, name)) {
        assert_granted(claims[first]);
        release(claims[first++]);
    }
    assert_granted(claims[first]);
    evict_at(name, 0);
    assert_eventually(!zklock_is_held(claims[first]));
    int64_t token = zklock_token(claims[first]);
    assert_status(zklock_release(claims[first], PATIENCE_MS), ZKLOCK_LOST);
    for (int i = first + 1; i < COUNT(claims); i++) {
        assert_granted(claims[i]);
        ck_assert_int_gt(zklock_token(claims[i]), token);
        token = zklock_token(claims[i]);
        release(claims[i]);
    }
}

START_TEST(only_an_entry_of_that_queue_can_be_evicted)
{
    zklock_claim *claim = hold(a, name, NULL), *nested = hold(a, name_of("nested"), NULL);
    zklock_queue *queue = inspect(b);
    const char *id = queue->entries[0]->id;
    assert_status(zklock_evict(b, name_of("nested"), id, PATIENCE_MS), ZKLOCK_INVALID);
    assert_status(zklock_evict(b, name, "nested", PATIENCE_MS), ZKLOCK_INVALID);
    assert_status(zklock_evict(b, name, "", PATIENCE_MS), ZKLOCK_INVALID);
    zklock_free(queue);
    release(claim);
    release(nested);
}

START_TEST(counters_follow_the_claims)
{
    zklock_claim *holder = hold(a, name, NULL), *waiter = enqueue(a, name, NULL);
    zklock_claim *brief = hold(a, name_of("brief"), OPTIONS(.max_hold_ms = 300));
    assert_eventually(client_stats(a).losses == 1);
    zklock_stats stats = client_stats(a);
    ck_assert(stats.connected);
    ck_assert_uint_eq(stats.waiting, 1);
    ck_assert_uint_eq(stats.holding, 1);
    ck_assert_uint_eq(stats.waits, 3);
    ck_assert_uint_eq(stats.holds, 2);
    ck_assert_uint_eq(stats.reconnects + stats.expiries, 0);
    ck_assert_uint_ge(stats.requests, 3);
    zklock_release(brief, 0);
    release(waiter);
    release(holder);
}

TCase *inspection_tests(void)
{
    TCase *tests = contract_case("inspection");
    tcase_add_test(tests, an_entry_shows_its_owner);
    tcase_add_loop_test(tests, a_queue_shows_modes_and_who_holds, 0, 2);
    tcase_add_test(tests, a_list_has_the_names_in_use_and_no_others);
    tcase_add_test(tests, a_watch_ends_when_the_queue_changes);
    tcase_add_test(tests, an_evicted_holder_or_waiter_is_told_within_a_second);
    tcase_add_test(tests, eviction_ends_only_the_first_claim_of_an_entry);
    tcase_add_test(tests, only_an_entry_of_that_queue_can_be_evicted);
    tcase_add_test(tests, counters_follow_the_claims);
    return tests;
}
