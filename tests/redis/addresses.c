/* URLs, users and passwords. */
#include <stdio.h>

#include "redis/rig.h"

#define SECRET "s3cret"

static const struct {
    const char *url, *cause;
} invalid[] = {
    {"rediss://:" SECRET "@127.0.0.1:1", "no TLS"},
    {"redis+tls://127.0.0.1:1", "no TLS"},
    {"redis://127.0.0.1:1?ssl=true", "no TLS"},
    {"redis+sentinel://:" SECRET "@127.0.0.1:1,127.0.0.1:2/main", "Sentinel is not"},
    {"redis-sentinel://127.0.0.1:1#main", "Sentinel is not"},
    {"redis+cluster://127.0.0.1:1", "Cluster is not"},
    {"redis://127.0.0.1:1,127.0.0.1:2", "one host"},
    {"redis+other://127.0.0.1:1", "starts with redis://"},
    {"redis://127.0.0.1:1/locks", "database is a number"},
    {"redis://127.0.0.1:1/-1", "database is a number"},
    {"redis://127.0.0.1:1?db=", "database is a number"},
    {"redis://127.0.0.1:70000", "port"},
    {"redis://127.0.0.1:1?" SECRET, "unknown parameter"},
    {"redis://:" SECRET "/x@127.0.0.1:1", "percent-encoded"},
    {"redis://:two " SECRET "@127.0.0.1:1", "percent-encoded"},
    {"unix://", "a path and no host"},
    {"unix://run/redis.sock", "a path and no host"},
    {"unix:///0123456789012345678901234567890123456789012345678901234567890123456789"
     "0123456789012345678901234567890123456789",
     "107 bytes at most"},
};

START_TEST(a_bad_url_is_refused_with_its_cause)
{
    zklock_client *client = NULL;
    assert_status(zklock_open(invalid[_i].url, NULL, &client), ZKLOCK_INVALID);
    assert_error_has(invalid[_i].cause);
    ck_assert_ptr_null(strstr(zklock_last_error(), SECRET));
}
END_TEST

TCase *address_cases(void)
{
    TCase *cases = tcase_create("addresses");
    tcase_add_loop_test(cases, a_bad_url_is_refused_with_its_cause, 0, COUNT(invalid));
    return cases;
}

static const char *url_with(const char *credentials)
{
    return textf("redis://%s@127.0.0.1:%d", credentials, redis->port);
}

static void assert_try(const char *url, const zklock_config *config, zklock_status status)
{
    zklock_client *client = NULL;
    assert_ok(zklock_open(url, config, &client));
    assert_status(try_once(client, "job", NULL), status);
    client_close(client);
}

START_TEST(every_usual_form_reaches_the_same_lock)
{
    const int port = redis->port;
    const char *directory = redis->directory;
    store_init(textf("redis://127.0.0.1:%d/3", port));
    zklock_client *client = client_open(textf("redis://127.0.0.1:%d/3", port), 0);
    zklock_claim *claim = hold(client, "job", NULL);
    ask(redis, "ACL SETUSER app on >p@ss/,+word ~* &* +@all");

    assert_try(textf(" REDIS://localhost:%d/3/ ", port), NULL, ZKLOCK_BUSY);
    assert_try(textf("redis://:%d?db=3&lease_ms=4000", port), NULL, ZKLOCK_BUSY);
    assert_try(textf("%s/3", url_with("app:p%40ss%2F,+word")), NULL, ZKLOCK_BUSY);
    assert_try(textf("%s/3", url_with("nobody:wrong")),
               CONFIG(.user = "app", .password = "p@ss/,+word"), ZKLOCK_BUSY);
    assert_try(textf("unix://%s/socket?db=3", directory), NULL, ZKLOCK_BUSY);
    assert_try(textf("redis+unix://%s/socket?db=3&user=app&password=p%%40ss/,+word", directory),
               NULL, ZKLOCK_BUSY);
    assert_try(textf("redis-socket://app:p%%40ss%%2F,+word@%s/socket?database=3", directory), NULL,
               ZKLOCK_BUSY);

    assert_try(textf("redis://127.0.0.1:%d", port), NULL, ZKLOCK_OK);
    assert_try(textf("unix:%s/socket", directory), NULL, ZKLOCK_OK);
    release(claim);
    client_close(client);
}
END_TEST

static void refuse_secret(zklock_log_level level, const char *text, void *data)
{
    (void)level;
    if (strstr(text, SECRET))
        die("the log has the password: %s", text);
    ++*(_Atomic int *)data;
}

static void assert_discreet(const char *url, zklock_status status, const char *cause)
{
    _Atomic int lines = 0;
    zklock_client *client = NULL;
    assert_ok(zklock_open(
        url, CONFIG(.log = refuse_secret, .log_data = &lines, .log_level = ZKLOCK_LOG_DEBUG),
        &client));
    assert_eventually(lines > 0 && zklock_ready(client, 10) == status &&
                      strstr(zklock_last_error(), cause));
    ck_assert_ptr_null(strstr(zklock_last_error(), SECRET));
    zklock_close(client, PATIENCE_MS);
}

START_TEST(a_failed_login_is_explained_without_the_password)
{
    assert_discreet(url_with(":" SECRET), ZKLOCK_DENIED, "this Redis has none");
    ask(redis, "CONFIG SET requirepass right");
    assert_try(url_with(":right"), NULL, ZKLOCK_OK);
    assert_discreet(redis->url, ZKLOCK_DENIED, "wants a password");
    assert_discreet(url_with(":" SECRET), ZKLOCK_DENIED, "user name or password");
    assert_discreet(url_with("app:" SECRET), ZKLOCK_DENIED, "user name or password");
    assert_discreet(url_with(SECRET), ZKLOCK_DENIED, "after a colon");

    server_kill(redis);
    assert_discreet(url_with(":" SECRET), ZKLOCK_UNAVAILABLE, "Connection refused");

    /* Redis quotes the arguments of a command that it does not know. */
    server_set(redis, "rename-command=AUTH \"\"");
    server_start(redis);
    assert_discreet(url_with(":" SECRET), ZKLOCK_DENIED, "user name or password");
}
END_TEST

/* These are the rights that the message names. They allow no channel, so the waiter polls. */
START_TEST(the_least_rights_suffice_for_locks)
{
    const char *rights = "+@read +@write +@scripting +@connection +info +time ~zklock:*";
    ask(redis, "ACL SETUSER app on >word ~* +@all -@dangerous");
    assert_turned_away(url_with("app:word"), ZKLOCK_DENIED, rights);
    ask(redis, "ACL SETUSER app +info resetkeys ~other:*");
    assert_turned_away(url_with("app:word"), ZKLOCK_DENIED, rights);

    ask(redis, "ACL SETUSER app reset on >word %s", rights);
    zklock_client *a = client_open(url_with("app:word"), 0);
    zklock_client *b = client_open(url_with("app:word"), 0);
    zklock_claim *first = hold(a, "job", NULL), *second = enqueue(b, "job", NULL);
    assert_status(zklock_value_set(first, "x", 1, PATIENCE_MS), ZKLOCK_UNSAFE);
    assert_error_has("allow CONFIG GET");
    release(first);
    assert_ok(zklock_wait(second, PATIENCE_MS));
    release(second);
    client_close(a);
    client_close(b);
}
END_TEST

TCase *login_cases(void)
{
    TCase *cases = case_with_server("logins");
    tcase_add_test(cases, every_usual_form_reaches_the_same_lock);
    tcase_add_test(cases, a_failed_login_is_explained_without_the_password);
    tcase_add_test(cases, the_least_rights_suffice_for_locks);
    return cases;
}
