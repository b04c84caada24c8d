/* The fenced value. */
#include "contract/contract.h"

static void assert_value_is(const char *expected)
{
    char value[32] = "";
    assert_ok(zklock_value_peek(c, name, value, &(size_t){sizeof value - 1}, PATIENCE_MS));
    ck_assert_str_eq(value, expected);
}

START_TEST(a_value_is_empty_until_written_and_outlives_its_writer)
{
    char value[8];
    size_t size = sizeof value;
    assert_value_is("");
    zklock_claim *claim = hold(a, name, NULL);
    assert_ok(zklock_value_get(claim, value, &size, 0));
    ck_assert_uint_eq(size, 0);
    assert_ok(zklock_value_set(claim, "kept", 4, 0));
    assert_value_is("kept");
    release(claim);
    client_close(a);
    a = NULL;

    claim = hold(b, name, NULL);
    size = 3;
    assert_status(zklock_value_get(claim, value, &size, PATIENCE_MS), ZKLOCK_INVALID);
    ck_assert_uint_eq(size, 4);
    assert_ok(zklock_value_get(claim, value, &size, PATIENCE_MS));
    ck_assert_mem_eq(value, "kept", 4);
    assert_ok(zklock_value_set(claim, NULL, 0, PATIENCE_MS));
    assert_value_is("");
    release(claim);
}

START_TEST(a_value_holds_any_bytes_up_to_the_limit)
{
    static unsigned char written[ZKLOCK_VALUE_MAX + 1], read[ZKLOCK_VALUE_MAX + 1];
    for (size_t i = 0; i < sizeof written; i++)
        written[i] = (unsigned char)(i * 7);
    zklock_claim *claim = hold(a, name, NULL);
    assert_ok(zklock_value_set(claim, written, ZKLOCK_VALUE_MAX, PATIENCE_MS));
    assert_status(zklock_value_set(claim, written, sizeof written, PATIENCE_MS), ZKLOCK_INVALID);
    size_t size = sizeof read;
    assert_ok(zklock_value_peek(b, name, read, &size, PATIENCE_MS));
    ck_assert_uint_eq(size, ZKLOCK_VALUE_MAX);
    ck_assert(memcmp(read, written, size) == 0);
    release(claim);
}

START_TEST(only_an_exclusive_holder_writes)
{
    zklock_claim *reader = hold(a, name, SHARED), *waiter = enqueue(b, name, NULL);
    zklock_claim *one_of_two = hold(a, name_of("semaphore"), OPTIONS(.limit = 2));
    assert_status(zklock_value_set(reader, "x", 1, PATIENCE_MS), ZKLOCK_INVALID);
    assert_status(zklock_value_set(one_of_two, "x", 1, PATIENCE_MS), ZKLOCK_INVALID);
    assert_status(zklock_value_set(waiter, "x", 1, PATIENCE_MS), ZKLOCK_LOST);
    assert_status(zklock_value_get(waiter, NULL, &(size_t){0}, PATIENCE_MS), ZKLOCK_LOST);
    assert_value_is("");
    release(one_of_two);
    release(waiter);
    release(reader);
}

static zklock_status increment(const void **value, size_t *size, void *next)
{
    int count = 0;
    if (*size == sizeof count)
        memcpy(&count, *value, sizeof count);
    *(int *)next = count + 1;
    *value = next;
    *size = sizeof count;
    return ZKLOCK_OK;
}

static void count_up(int index)
{
    for (int i = 0; i < 20; i++) {
        int next = 0;
        zklock_claim *claim = hold(index % 2 ? a : b, name, NULL);
        if (i % 2) {
            assert_ok(zklock_value_update(claim, increment, &next, PATIENCE_MS));
        } else {
            assert_ok(zklock_value_get(claim, &next, &(size_t){sizeof next}, PATIENCE_MS));
            assert_ok(zklock_value_set(claim, &(int){next + 1}, sizeof next, PATIENCE_MS));
        }
        assert_ok(zklock_release(claim, 0));
    }
}

START_TEST(no_update_is_lost)
{
    int count = 0;
    threads_run(6, count_up);
    assert_ok(zklock_value_peek(c, name, &count, &(size_t){sizeof count}, PATIENCE_MS));
    ck_assert_int_eq(count, 6 * 20);
}

static zklock_status decline(const void **value, size_t *size, void *data)
{
    *value = data;
    *size = strlen(data);
    return ZKLOCK_SOLD_OUT;
}

START_TEST(a_change_that_declines_writes_nothing)
{
    zklock_claim *claim = hold(a, name, NULL);
    assert_ok(zklock_value_set(claim, "old", 3, PATIENCE_MS));
    assert_status(zklock_value_update(claim, decline, "new", PATIENCE_MS), ZKLOCK_SOLD_OUT);
    assert_value_is("old");
    release(claim);
}

static zklock_claim *successor;

/* Runs after the library has checked the hold, so only the store can refuse the write. */
static zklock_status be_superseded(const void **value, size_t *size, void *successor_writes)
{
    char seen[8];
    if (!successor) {
        evict_at(name, 0);
        successor = hold(b, name, NULL);
        assert_ok(*(bool *)successor_writes
                      ? zklock_value_set(successor, "new", 3, PATIENCE_MS)
                      : zklock_value_get(successor, seen, &(size_t){sizeof seen}, PATIENCE_MS));
    }
    *value = "stale";
    *size = 5;
    return ZKLOCK_OK;
}

START_TEST(a_holder_superseded_in_mid_write_writes_nothing)
{
    bool successor_writes = _i;
    zklock_claim *claim = hold(a, name, NULL);
    assert_ok(zklock_value_set(claim, "old", 3, PATIENCE_MS));
    assert_status(zklock_value_update(claim, be_superseded, &successor_writes, PATIENCE_MS),
                  ZKLOCK_LOST);
    assert_value_is(successor_writes ? "new" : "old");
    assert_status(zklock_value_set(claim, "later", 5, PATIENCE_MS), ZKLOCK_LOST);
    zklock_release(claim, PATIENCE_MS);
    release(successor);
}

static void *write_stale(void *claim)
{
    zklock_status status = zklock_value_set(claim, "stale", 5, PATIENCE_MS);
    ck_assert_msg(status == ZKLOCK_LOST || status == ZKLOCK_UNKNOWN, "the stale write gave %s",
                  zklock_status_name(status));
    return NULL;
}

START_TEST(the_store_refuses_a_write_that_was_delayed_past_the_next_read)
{
    char seen[8];
    open_remote(LONG_LEASE_MS);
    zklock_claim *claim = hold(remote, name, NULL);
    assert_ok(zklock_value_set(claim, "old", 3, PATIENCE_MS));
    proxy_cut(proxy);
    uint64_t requests = client_stats(remote).requests;
    pthread_t thread = thread_start(write_stale, claim);
    assert_eventually(client_stats(remote).requests > requests);
    evict_at(name, 0);
    successor = hold(b, name, NULL);
    assert_ok(zklock_value_get(successor, seen, &(size_t){sizeof seen}, PATIENCE_MS));
    proxy_heal(proxy);
    pthread_join(thread, NULL);
    zklock_release(claim, PATIENCE_MS);
    assert_value_is("old");
    release(successor);
}

static void *write_until_lost(void *claim)
{
    assert_status(zklock_value_set(claim, "x", 1, PATIENCE_MS), ZKLOCK_LOST);
    return NULL;
}

START_TEST(a_release_waits_for_a_value_call_on_another_thread)
{
    open_remote(LONG_LEASE_MS);
    zklock_claim *claim = hold(remote, name, NULL);
    proxy_cut(proxy);
    uint64_t requests = client_stats(remote).requests;
    pthread_t writer = thread_start(write_until_lost, claim);
    assert_eventually(client_stats(remote).requests > requests);
    assert_ok(zklock_release(claim, 0));
    pthread_join(writer, NULL);
    proxy_heal(proxy);
}

TCase *values_tests(void)
{
    TCase *tests = contract_case("values");
    tcase_add_test(tests, a_value_is_empty_until_written_and_outlives_its_writer);
    tcase_add_test(tests, a_value_holds_any_bytes_up_to_the_limit);
    tcase_add_test(tests, only_an_exclusive_holder_writes);
    tcase_add_test(tests, no_update_is_lost);
    tcase_add_test(tests, a_change_that_declines_writes_nothing);
    tcase_add_loop_test(tests, a_holder_superseded_in_mid_write_writes_nothing, 0, 2);
    if (store_has_link()) {
        tcase_add_test(tests, the_store_refuses_a_write_that_was_delayed_past_the_next_read);
        tcase_add_test(tests, a_release_waits_for_a_value_call_on_another_thread);
    }
    return tests;
}
