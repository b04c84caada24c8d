/* Bad arguments are refused at once, with their cause, even while no server is running. */
#include "support/support.h"
#include "unit/unit.h"

static struct server *server;
static zklock_client *client;
static char long_text[ZKLOCK_NOTE_MAX + 2];

static void open_client(void)
{
    memset(long_text, 'x', sizeof long_text - 1);
    server = server_new(SERVER_ZOOKEEPER);
    client = client_begin(server->url, 0);
}

static void close_client(void)
{
    client_close(client);
    server_free(server);
}

static const struct {
    const char *name;
    zklock_options options;
    int timeout_ms;
    const char *cause;
} claims[] = {
    {NULL, .cause = "name"},
    {"", .cause = "empty"},
    {"/", .cause = "empty"},
    {"a//b", .cause = "empty level"},
    {"//a", .cause = "empty level"},
    {"a/", .cause = "trailing"},
    {"..", .cause = "\"..\""},
    {"a/./b", .cause = "\".\""},
    {"\033[2J/..", .cause = "%1B[2J"},
    {long_text, .cause = "1024"},
    {"a", .timeout_ms = -2, "timeout"},
    {"a", {.mode = 7}, .cause = "mode"},
    {"a", {.limit = -1}, .cause = "limit"},
    {"a", {.limit = ZKLOCK_LIMIT_MAX + 1}, .cause = "limit"},
    {"a", {.limit = 2, .mode = ZKLOCK_SHARED}, .cause = "SHARED"},
    {"a", {.max_hold_ms = -1}, .cause = "max_hold_ms"},
    {"a", {.dispatched = true}, .cause = "on_change"},
    {"a", {.note = long_text}, .cause = "note"},
};

START_TEST(a_bad_claim_is_refused)
{
    __typeof__(zklock_acquire) *calls[] = {zklock_acquire, zklock_request};
    zklock_options options = claims[_i].options;
    options.size = sizeof options;
    for (int i = 0; i < COUNT(calls); i++) {
        zklock_claim *claim = (zklock_claim *)client;
        assert_invalid(calls[i](client, claims[_i].name, &options, claims[_i].timeout_ms, &claim),
                       claims[_i].cause);
        ck_assert_ptr_null(claim);
    }
}

START_TEST(options_need_their_size_and_a_request_cannot_be_reentrant)
{
    zklock_claim *claim = NULL;
    assert_invalid(zklock_acquire(client, "a", &(zklock_options){0}, 0, &claim),
                   "ZKLOCK_OPTIONS_INIT");
    assert_invalid(zklock_request(client, "a", OPTIONS(.reentrant = true), 0, &claim), "reentrant");
}

START_TEST(a_bad_config_is_refused)
{
    zklock_client *other = NULL;
    assert_invalid(zklock_open(server->url, CONFIG(.lease_ms = -5), &other), "lease_ms");
    assert_invalid(zklock_open(server->url, CONFIG(.label = long_text), &other), "label");
    assert_invalid(zklock_open(server->url, &(zklock_config){0}, &other), "ZKLOCK_CONFIG_INIT");
    assert_invalid(zklock_open(server->url, CONFIG(.user = "me"), &other), "password");
    ck_assert_ptr_null(other);
}

START_TEST(a_later_releases_struct_works_unless_it_asks_for_something_new)
{
    struct {
        zklock_options known;
        long added;
    } later = {{.size = sizeof later}};
    zklock_claim *claim = NULL;
    assert_ok(zklock_request(client, "a", &later.known, ZKLOCK_FOREVER, &claim));
    assert_ok(zklock_release(claim, 0));
    later.added = 1;
    assert_invalid(zklock_request(client, "a", &later.known, 0, &claim), "later");
}

START_TEST(null_is_refused_or_harmless)
{
    zklock_claim *claim = NULL;
    zklock_set *set = NULL;
    size_t size = 0;
    assert_status(zklock_open(server->url, NULL, NULL), ZKLOCK_INVALID);
    assert_status(zklock_ready(NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_acquire(NULL, "a", NULL, 0, &claim), ZKLOCK_INVALID);
    assert_status(zklock_acquire(client, NULL, NULL, 0, &claim), ZKLOCK_INVALID);
    assert_status(zklock_acquire(client, "a", NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_request(client, "a", NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_wait(NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_with(client, "a", NULL, 0, NULL, NULL, NULL), ZKLOCK_INVALID);
    assert_status(zklock_acquire_all(client, NULL, 1, NULL, 0, &set), ZKLOCK_INVALID);
    assert_status(zklock_value_get(NULL, NULL, &size, 0), ZKLOCK_INVALID);
    assert_status(zklock_value_peek(client, "a", NULL, NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_stock_spend(client, "a", 1, 0, NULL, NULL, NULL), ZKLOCK_INVALID);
    assert_status(zklock_list(client, NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_inspect(client, "a", 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_evict(client, "a", NULL, 0), ZKLOCK_INVALID);
    assert_status(zklock_leader(client, "a", NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_get_stats(client, NULL), ZKLOCK_INVALID);
    assert_status(zklock_descriptor(client, NULL), ZKLOCK_INVALID);

    assert_ok(zklock_release(NULL, 0));
    assert_ok(zklock_release_all(NULL, 0));
    assert_ok(zklock_close(NULL, 0));
    zklock_free(NULL);
    ck_assert(!zklock_is_held(NULL) && !zklock_token(NULL) && !zklock_remaining_ms(NULL));
}

START_TEST(an_unreachable_server_is_named)
{
    assert_status(zklock_ready(client, 1), ZKLOCK_UNAVAILABLE);
    assert_error_has(textf("127.0.0.1:%d", server->port));
}

TCase *arguments_case(void)
{
    TCase *tests = tcase_create("arguments");
    tcase_add_checked_fixture(tests, open_client, close_client);
    tcase_add_loop_test(tests, a_bad_claim_is_refused, 0, COUNT(claims));
    tcase_add_test(tests, options_need_their_size_and_a_request_cannot_be_reentrant);
    tcase_add_test(tests, a_bad_config_is_refused);
    tcase_add_test(tests, a_later_releases_struct_works_unless_it_asks_for_something_new);
    tcase_add_test(tests, null_is_refused_or_harmless);
    tcase_add_test(tests, an_unreachable_server_is_named);
    return tests;
}
