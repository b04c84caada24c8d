/* ZooKeeper URLs as people type them. These are parsed, and never opened. */
#include <stdlib.h>

#include "client/client.h"
#include "store/zookeeper/config.h"
#include "support/support.h"
#include "unit/unit.h"
#include "util/error.h"

static struct zkl_target url;
static const struct zkl_store_type *type;
static struct zk_config config;

static zklock_status parse(const char *text, struct zkl_store_config given)
{
    char message[ZKL_MESSAGE_SIZE];
    zklock_status status = zkl_store_find(text, &url, &type);
    if (status != ZKLOCK_OK)
        return status;
    given.url = url.url;
    status = zk_config_parse(&config, &given, message);
    return status == ZKLOCK_OK ? status : zkl_fail(status, "%s", message);
}

static const struct {
    const char *url, *hosts, *root;
    int lease_ms;
    const char *credentials;
} good[] = {
    {"zk://a:1,b:2/x/y?lease_ms=4000", "a:1,b:2", "/x/y", 4000},
    {"a:1,b:2/x", "a:1,b:2", "/x"},
    {"localhost", "localhost:2181", ""},
    {" ZK://a:1 , b ,/x/ \n", "a:1,b:2181", "/x"},
    {"ZooKeeper://[::1]:0080,[::1]/", "::1:80,::1:2181", ""},
    {"zk://a?LEASE_MS=10s", "a:2181", "", 10000},
    {"zk://a/my%20app?naming=kazoo&lease_ms=500ms", "a:2181", "/my app", 500},
    {"zk://a/?lease_ms=500&naming=curator&", "a:2181", "", 500},
    {"zk://me:p%2F@:x@a/r", "a:2181", "/r", 0, "me:p/@:x"},
};

START_TEST(a_good_url_is_understood)
{
    assert_ok(parse(good[_i].url, (struct zkl_store_config){0}));
    ck_assert_str_eq(config.hosts, good[_i].hosts);
    ck_assert_str_eq(config.root, good[_i].root);
    ck_assert_int_eq(url.lease_ms, good[_i].lease_ms ? good[_i].lease_ms : ZKL_LEASE_DEFAULT_MS);
    ck_assert_pstr_eq(config.credentials, good[_i].credentials);
}

static const struct {
    const char *url, *cause, *acl;
} bad[] = {
    {"", "ZKLOCK_URL"},
    {"zk://", "no host"},
    {"/var/lock", "no host"},
    {"etcd://a", "\"etcd\""},
    {"url=zk://a", "scheme"},
    {"zk:/a", "://"},
    {"zk://a:0", "port"},
    {"zk://a:65536", "port"},
    {"zk://a:1 b:2", "commas"},
    {"zk://a,b;c", "server 2"},
    {"zk://[::1", "IPv6"},
    {"zk://a//x", "empty level"},
    {"zk://a/x/../y", "\"..\""},
    {"zk://a/x%0A", "forbids"},
    {"zk://a/50%", "%25"},
    {"zk://a?lease=5", "\"lease\""},
    {"zk://a?lease_ms=15", "lease_ms"},
    {"zk://a?lease_ms=", "lease_ms"},
    {"zk://a?lease_ms=2m", "lease_ms"},
    {"zk://a?lease_ms=99999999999999999999s", "lease_ms"},
    {"zk://a?lease_ms=900&lease_ms=900", "twice"},
    {"zk://a?naming=go", "kazoo"},
    {"zk://me@a", "password is missing"},
    {"zk://:secret@a", "user is missing"},
    {"zk://me:secret%@a", "%25"},
    {"zk://me:secret", "port"},
    {"zk://me:12/secret@a", "%2F"},
    {"zk://me:12?secret@a", "%3F"},
    {"zk://a?password=secret", "\"password\""},
    {"zk://a", "rule 2", "world:anyone:cdrw,digest:secret"},
    {"zk://a", "rule 1", "world:anyone:x"},
    {"zk://a", "c, d, r and w", "world:anyone:cdr"},
    {"zk://a", "needs a user", "auth::cdrwa"},
};

START_TEST(a_bad_url_is_explained_without_its_password)
{
    assert_invalid(parse(bad[_i].url, (struct zkl_store_config){.acl = bad[_i].acl}),
                   bad[_i].cause);
    ck_assert_ptr_null(strstr(zklock_last_error(), "secret"));
}

START_TEST(the_config_overrides_the_url_and_credentials_close_the_acl)
{
    assert_ok(parse("zk://me:old@a", (struct zkl_store_config){.password = "new%"}));
    ck_assert_str_eq(config.credentials, "me:new%");
    ck_assert_int_eq(config.acl.count, 1);
    ck_assert_str_eq(config.acl.data[0].id.scheme, "auth");
}

START_TEST(an_acl_is_read_as_zookeepers_shell_writes_it)
{
    const char *acl = "digest:me:aGFzaA==:cdrwa, world:anyone:R";
    assert_ok(parse("zk://a", (struct zkl_store_config){.acl = acl}));
    ck_assert_int_eq(config.acl.count, 2);
    ck_assert_str_eq(config.acl.data[0].id.id, "me:aGFzaA==");
    ck_assert_int_eq(config.acl.data[0].perms, ZOO_PERM_ALL);
    ck_assert_str_eq(config.acl.data[1].id.scheme, "world");
    ck_assert_int_eq(config.acl.data[1].perms, ZOO_PERM_READ);
}

START_TEST(no_url_means_the_environments)
{
    unsetenv("ZKLOCK_URL");
    assert_status(parse(NULL, (struct zkl_store_config){0}), ZKLOCK_INVALID);
    setenv("ZKLOCK_URL", "zk://a/from-environment", 1);
    assert_ok(parse(NULL, (struct zkl_store_config){0}));
    ck_assert_str_eq(config.root, "/from-environment");
}

START_TEST(a_missing_module_is_named)
{
    setenv("ZKLOCK_MODULE_DIR", "/nonexistent", 1);
    assert_invalid(zkl_store_find("Redis://:secret@a", &url, &type), "/nonexistent/redis.so");
    ck_assert_ptr_null(strstr(zklock_last_error(), "secret"));
}

TCase *urls_case(void)
{
    TCase *tests = tcase_create("urls");
    tcase_add_loop_test(tests, a_good_url_is_understood, 0, COUNT(good));
    tcase_add_loop_test(tests, a_bad_url_is_explained_without_its_password, 0, COUNT(bad));
    tcase_add_test(tests, the_config_overrides_the_url_and_credentials_close_the_acl);
    tcase_add_test(tests, an_acl_is_read_as_zookeepers_shell_writes_it);
    tcase_add_test(tests, no_url_means_the_environments);
    tcase_add_test(tests, a_missing_module_is_named);
    return tests;
}
