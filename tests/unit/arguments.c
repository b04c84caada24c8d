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
    zklock_options options = claims[_i].options;
    options.size = sizeof options;
    zklock_claim *claim = (zklock_claim *)client;
    assert_status(zklock_acquire(client, claims[_i].name, &options, claims[_i].timeout_ms, &claim),
                  ZKLOCK_INVALID);
    assert_error_has(claims[_i].cause);
    ck_assert_ptr_null(claim);
}
END_TEST

START_TEST(a_bad_config_is_refused)
{
    zklock_client *other = NULL;
    assert_status(zklock_open(server->url, CONFIG(.lease_ms = -5), &other), ZKLOCK_INVALID);
    assert_error_has("lease_ms");
    assert_status(zklock_open(server->url, CONFIG(.label = long_text), &other), ZKLOCK_INVALID);
    assert_error_has("label");
    assert_status(zklock_open(server->url, &(zklock_config){0}, &other), ZKLOCK_INVALID);
    assert_error_has("ZKLOCK_CONFIG_INIT");
    assert_status(zklock_open(server->url, CONFIG(.user = "me"), &other), ZKLOCK_INVALID);
    assert_error_has("password");
    ck_assert_ptr_null(other);
}
END_TEST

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
    assert_status(zklock_request(client, "a", &later.known, 0, &claim), ZKLOCK_INVALID);
    assert_error_has("later");
}
END_TEST

START_TEST(null_is_refused_or_harmless)
{
    zklock_claim *claim = NULL;
    assert_status(zklock_acquire(NULL, "a", NULL, 0, &claim), ZKLOCK_INVALID);
    assert_status(zklock_acquire(client, "a", NULL, 0, NULL), ZKLOCK_INVALID);
    assert_status(zklock_wait(NULL, 0), ZKLOCK_INVALID);
    assert_ok(zklock_release(NULL, 0));
    assert_ok(zklock_release_all(NULL, 0));
    assert_ok(zklock_close(NULL, 0));
    ck_assert(!zklock_is_held(NULL) && !zklock_token(NULL) && !zklock_remaining_ms(NULL));
}
END_TEST

START_TEST(an_unreachable_server_is_named)
{
    assert_status(zklock_ready(client, 1), ZKLOCK_UNAVAILABLE);
    assert_error_has(textf("127.0.0.1:%d", server->port));
}
END_TEST

TCase *arguments_case(void)
{
    TCase *tests = tcase_create("arguments");
    tcase_add_checked_fixture(tests, open_client, close_client);
    tcase_add_loop_test(tests, a_bad_claim_is_refused, 0, COUNT(claims));
    tcase_add_test(tests, a_bad_config_is_refused);
    tcase_add_test(tests, a_later_releases_struct_works_unless_it_asks_for_something_new);
    tcase_add_test(tests, null_is_refused_or_harmless);
    tcase_add_test(tests, an_unreachable_server_is_named);
    return tests;
}
