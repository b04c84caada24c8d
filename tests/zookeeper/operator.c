/* One ZooKeeper server for a program's tests, and an operator's own session on it. */
#include "zookeeper/operator.h"

struct server *server;
zhandle_t *zk;
zklock_client *a, *b, *remote;
struct proxy *proxy;

static void discard(const char *line)
{
    (void)line;
}

static void open_sessions(void)
{
    zk = zookeeper_init2(textf("127.0.0.1:%d", server->port), NULL, LONGEST_LEASE_MS, NULL, NULL, 0,
                         discard);
    ck_assert(node_exists("/"));
    a = client_open(server->url, LONGEST_LEASE_MS);
    b = client_open(server->url, LONGEST_LEASE_MS);
}

static void close_sessions(void)
{
    client_close(a);
    client_close(b);
    zookeeper_close(zk);
}

Suite *operator_suite(const char *title, TCase **tests)
{
    Suite *suite = suite_create(title);
    *tests = tcase_create(title);
    tcase_add_checked_fixture(*tests, open_sessions, close_sessions);
    suite_add_tcase(suite, *tests);
    return suite;
}

void open_remote(int lease_ms)
{
    proxy = proxy_new(server->port);
    remote = client_open(server_url_at(server, proxy_port(proxy)), lease_ms);
}

void close_remote(void)
{
    client_close(remote);
    proxy_free(proxy);
}

void node_make(const char *path, int mode)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        zoo_create(zk, textf("%.*s", (int)(slash - path), path), "", 0, &ZOO_OPEN_ACL_UNSAFE,
                   ZOO_PERSISTENT, NULL, 0);
    ck_assert_int_eq(zoo_create(zk, path, "theirs", 6, &ZOO_OPEN_ACL_UNSAFE, mode, NULL, 0), ZOK);
}

bool node_exists(const char *path)
{
    int result = zoo_exists(zk, path, 0, NULL);
    ck_assert_msg(result == ZOK || result == ZNONODE, "%s: %s", path, zerror(result));
    return result == ZOK;
}

const char *only_child(const char *path)
{
    struct String_vector children;
    ck_assert_int_eq(zoo_get_children(zk, path, 0, &children), ZOK);
    ck_assert_int_eq(children.count, 1);
    const char *child = textf("%s/%s", path, children.data[0]);
    deallocate_String_vector(&children);
    return child;
}

long metric(const char *name)
{
    long figure = -1;
    assert_eventually((figure = server_metric(server, name)) >= 0);
    return figure;
}
