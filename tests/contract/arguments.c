/* Settings are taken as given, or refused with a cause. Checks that need no store are unit tests.
 */
#include <stdlib.h>

#include "contract/contract.h"

START_TEST(the_longest_note_and_the_largest_limit_are_stored)
{
    char note[ZKLOCK_NOTE_MAX + 1] = "";
    memset(note, 'n', ZKLOCK_NOTE_MAX);
    zklock_claim *claim = hold(a, name, OPTIONS(.note = note, .limit = ZKLOCK_LIMIT_MAX));
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(b, name, PATIENCE_MS, &queue));
    ck_assert_str_eq(queue->entries[0]->note, note);
    ck_assert_int_eq(queue->entries[0]->limit, ZKLOCK_LIMIT_MAX);
    zklock_free(queue);
    release(claim);
}

START_TEST(the_url_may_come_from_the_environment)
{
    zklock_client *client = NULL;
    assert_invalid(zklock_open(NULL, NULL, &client), "ZKLOCK_URL");
    setenv("ZKLOCK_URL", textf(" %s\n", store->url), 1);
    client = client_open(NULL, 0);
    zklock_claim *claim = hold(client, name, NULL);
    assert_status(try_once(a, name, NULL), ZKLOCK_BUSY);
    release(claim);
    client_close(client);
}

START_TEST(the_lease_comes_from_the_settings_or_else_the_url)
{
    ck_assert_int_eq(client_stats(a).lease_ms, 15000);
    for (int lease_ms = 0; lease_ms <= 6000; lease_ms += 6000) {
        zklock_client *client = client_open(textf("%s?lease_ms=8000", store->url), lease_ms);
        ck_assert_int_eq(client_stats(client).lease_ms, lease_ms ? lease_ms : 8000);
        client_close(client);
    }
    zklock_client *client = NULL;
    assert_invalid(zklock_open(textf("%s?lease_ms=soon", store->url), NULL, &client), "lease_ms");
    assert_invalid(zklock_open(textf("%s?colour=red", store->url), NULL, &client), "parameter");
}

START_TEST(preparing_a_store_in_use_disturbs_no_holder)
{
    zklock_claim *holder = hold(a, name, NULL), *waiter = enqueue(b, name, NULL);
    assert_ok(zklock_init(c, PATIENCE_MS));
    pass_on(holder, waiter);
    release(waiter);
}

START_TEST(only_sql_stores_have_a_schema)
{
    const char *sql = NULL;
    bool has_tables = store->kind != SERVER_ZOOKEEPER && store->kind != SERVER_REDIS;
    assert_status(zklock_schema(store->url, &sql), has_tables ? ZKLOCK_OK : ZKLOCK_INVALID);
    ck_assert(!has_tables || strstr(sql, "CREATE TABLE"));
}

TCase *arguments_tests(void)
{
    TCase *tests = contract_case("arguments");
    tcase_add_test(tests, the_longest_note_and_the_largest_limit_are_stored);
    tcase_add_test(tests, the_url_may_come_from_the_environment);
    tcase_add_test(tests, the_lease_comes_from_the_settings_or_else_the_url);
    tcase_add_test(tests, preparing_a_store_in_use_disturbs_no_holder);
    tcase_add_test(tests, only_sql_stores_have_a_schema);
    return tests;
}
