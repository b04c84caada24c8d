/* Fails each of the library's allocations in turn, on a real server. The linker sends them here. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "support/support.h"

static atomic_long countdown; /* the allocation that brings it to 0 fails */
static struct server *server;
static int refusals;
static _Thread_local bool in_test; /* and not in the library: Check allocates too */

static bool fails(void)
{
    return !in_test && --countdown == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails() ? failure : __real_##name arguments;                                        \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(char *, strndup, (const char *text, size_t size), (text, size), NULL)
WRAP(void *, tsearch, (const void *key, void *root, void *order), (key, root, order), NULL)
WRAP(int, pthread_create, (void *id, void *how, void *run, void *data), (id, how, run, data),
     EAGAIN)

char *__wrap_zkl_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = fails() ? -1 : vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */

#define worked(call) (in_test = false, ok_or_no_memory(call))

static bool ok_or_no_memory(zklock_status status)
{
    in_test = true;
    ck_assert_msg(status == ZKLOCK_OK || status == ZKLOCK_NOMEM, "%s: %s",
                  zklock_status_name(status), zklock_last_error());
    refusals += status == ZKLOCK_NOMEM;
    return status == ZKLOCK_OK;
}

static void ignore_change(zklock_claim *claim, zklock_status status, void *data)
{
}

static void ignore_log(zklock_log_level level, const char *text, void *data)
{
}

static void contend(zklock_client *first, zklock_client *second)
{
    zklock_claim *holder = NULL;
    zklock_claim *waiter = NULL;
    zklock_queue *queue = NULL;
    zklock_names *names = NULL;
    const zklock_options *options = OPTIONS(.on_change = ignore_change, .max_hold_ms = PATIENCE_MS);
    if (!worked(zklock_acquire(first, "a", options, PATIENCE_MS, &holder)))
        return;
    worked(zklock_request(second, "a", OPTIONS(.note = "next"), PATIENCE_MS, &waiter));
    worked(zklock_inspect(second, "a", PATIENCE_MS, &queue));
    worked(zklock_list(second, NULL, PATIENCE_MS, &names));
    ck_assert(!zklock_is_held(waiter));
    ck_assert(worked(zklock_release(holder, PATIENCE_MS)));
    if (waiter)
        worked(zklock_wait(waiter, PATIENCE_MS));
    ck_assert(worked(zklock_release(waiter, PATIENCE_MS)));
    zklock_free(queue);
    zklock_free(names);
}

/* Returns how many items it added to the stock. */
static int use_recipes(zklock_client *client)
{
    zklock_set *set = NULL;
    worked(zklock_acquire_all(client, (const char *[]){"b", "a"}, 2, NULL, PATIENCE_MS, &set));
    assert_ok(zklock_release_all(set, PATIENCE_MS));
    return worked(zklock_stock_give(client, "b", 1, PATIENCE_MS, NULL));
}

START_TEST(any_allocation_may_fail_and_nothing_is_left_behind)
{
    in_test = true;
    zklock_client *witness = client_open(server->url, 0);
    int64_t given = 0;
    for (long failing = 1, unspent = 0; unspent <= 0; failing++) {
        zklock_client *first = NULL;
        zklock_client *second = NULL;
        countdown = failing;
        if (worked(zklock_open(server->url, CONFIG(.log = ignore_log), &first)) &&
            worked(zklock_open(server->url, NULL, &second))) {
            contend(first, second);
            given += use_recipes(first);
        }
        unspent = atomic_exchange(&countdown, 0);

        assert_eventually(queue_length(witness, "a") + queue_length(witness, "b") == 0);
        int64_t stock = 0;
        assert_ok(zklock_stock_get(witness, "b", PATIENCE_MS, &stock));
        ck_assert_int_eq(stock, given);
        client_close(first);
        client_close(second);
    }
    ck_assert_int_gt(refusals, 30);
    client_close(witness);
}

Suite *test_suite(void)
{
    server = server_started(SERVER_ZOOKEEPER);
    Suite *suite = suite_create("memory");
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, any_allocation_may_fail_and_nothing_is_left_behind);
    suite_add_tcase(suite, tests);
    return suite;
}
