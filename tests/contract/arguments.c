/* Bad arguments are refused with a cause, and settings are taken as given. */
#include <stdlib.h>

#include "contract/contract.h"

#define assert_invalid(call, cause)                                                                \
    do {                                                                                           \
        assert_status(call, ZKLOCK_INVALID);                                                       \
        assert_error_has(cause);                                                                   \
    } while (0)

START_TEST(bad_options_are_refused)
{
    char note[ZKLOCK_NOTE_MAX + 2] = "";
    memset(note, 'n', ZKLOCK_NOTE_MAX + 1);
    const struct {
        const zklock_options *options;
        const char *cause;
    } rows[] = {
        {&(zklock_options){0}, "ZKLOCK_OPTIONS_INIT"},
        {OPTIONS(.mode = (zklock_mode)7), "mode"},
        {OPTIONS(.limit = -1), "limit"},
        {OPTIONS(.limit = ZKLOCK_LIMIT_MAX + 1), "limit"},
        {OPTIONS(.limit = 2, .mode = ZKLOCK_SHARED), "limit"},
        {OPTIONS(.max_hold_ms = -1), "max_hold_ms"},
        {OPTIONS(.note = note), "note"},
    };
    zklock_claim *claim = NULL;
    for (int i = 0; i < COUNT(rows); i++) {
        assert_invalid(zklock_acquire(a, name, rows[i].options, 0, &claim), rows[i].cause);
        assert_invalid(zklock_request(a, name, rows[i].options, 0, &claim), rows[i].cause);
    }
    assert_invalid(zklock_request(a, name, OPTIONS(.reentrant = true), 0, &claim), "reentrant");
    assert_invalid(zklock_acquire(a, name, NULL, -2, &claim), "timeout");
    assert_ok(try_once(a, name, OPTIONS(.note = note + 1, .limit = ZKLOCK_LIMIT_MAX)));
}

START_TEST(null_is_refused_or_allowed_but_never_followed)
{
    zklock_claim *claim = NULL;
    zklock_set *set = NULL;
    size_t size = 0;
    assert_status(zklock_open(store->url, NULL, NULL), ZKLOCK_INVALID);
    assert_status(zklock_ready(NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_acquire(NULL, name, NULL, 0, &claim), ZKLOCK_INVALID);
    assert_status(zklock_acquire(a, NULL, NULL, 0, &claim), ZKLOCK_INVALID);
    assert_status(zklock_acquire(a, name, NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_request(a, name, NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_wait(NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_with(a, name, NULL, 0, NULL, NULL, NULL), ZKLOCK_INVALID);
    assert_status(zklock_acquire_all(a, NULL, 1, NULL, 0, &set), ZKLOCK_INVALID);
    assert_status(zklock_value_get(NULL, NULL, &size, 0), ZKLOCK_INVALID);
    assert_status(zklock_value_peek(a, name, NULL, NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_stock_spend(a, name, 1, 0, NULL, NULL, NULL), ZKLOCK_INVALID);
    assert_status(zklock_list(a, NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_inspect(a, name, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_evict(a, name, NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_leader(a, name, NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_get_stats(a, NULL), ZKLOCK_INVALID);
    assert_status(zklock_descriptor(a, NULL), ZKLOCK_INVALID);

    assert_ok(zklock_release(NULL, 0));
    assert_ok(zklock_release_all(NULL, 0));
    assert_ok(zklock_close(NULL, 0));
    zklock_free(NULL);
    ck_assert(!zklock_is_held(NULL));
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
    assert_invalid(zklock_open(store->url, CONFIG(.lease_ms = -1), &client), "lease_ms");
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
    tcase_add_test(tests, bad_options_are_refused);
    tcase_add_test(tests, null_is_refused_or_allowed_but_never_followed);
    tcase_add_test(tests, the_url_may_come_from_the_environment);
    tcase_add_test(tests, the_lease_comes_from_the_settings_or_else_the_url);
    tcase_add_test(tests, preparing_a_store_in_use_disturbs_no_holder);
    tcase_add_test(tests, only_sql_stores_have_a_schema);
    return tests;
}
