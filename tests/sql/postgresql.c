/* What is particular to PostgreSQL: URLs, TLS, settings, notifications, PgBouncer and failover. */
#include <stdio.h>

#include "sql/rig.h"

/* The defaults are ones that the store must override. */
static void configure(struct server *primary)
{
    make_certificate(primary, "server");
    make_certificate(primary, "other");
    shell_in(primary, "printf '%s\\n' 'local all all trust' 'host all postgres 127.0.0.1/32 trust'"
                      " 'host replication all 127.0.0.1/32 trust'"
                      " 'host all all 127.0.0.1/32 scram-sha-256' >hba");
    server_set(primary, "hba_file=%s/hba", primary->directory);
    server_set(primary, "ssl_cert_file=%s/server.crt", primary->directory);
    server_set(primary, "ssl_key_file=%s/server.key", primary->directory);
    server_set(primary, "client_min_messages=warning");
    server_set(primary, "synchronous_commit=off");
    server_set(primary, "default_transaction_isolation=serializable");
    server_set(primary, "standard_conforming_strings=off");
}

struct rig rig = {SERVER_POSTGRESQL, "postgresql", "postgres", configure};

static void set_on_server(const char *setting, const char *value)
{
    admin("ALTER SYSTEM SET %s = %s; SELECT pg_reload_conf()", setting, value);
    assert_eventually(strcmp(admin("SHOW %s", setting), value) == 0);
}

static const struct bad_url bad_urls[] = {
    {"postgresql://127.0.0.1/db?colour=red", "colour"},
    {"postgresql://u:secret%@127.0.0.1/db", "percent-encoded"},
    {"postgresql://u:secret/x@127.0.0.1/db", "percent-encoded"},
    {"postgresql://u:1/secret@127.0.0.1/db", "percent-encoded"},
    {"postgresql://u:x@secret@127.0.0.1/db", "percent-encoded"},
    {"postgresql://u:1/x?secret=y@127.0.0.1/db", "percent-encoded"},
    {"postgresql://u:secret@[::1/db", "malformed"},
    {"postgresql://127.0.0.1:port/db", "port"},
};

START_TEST(a_bad_url_is_explained)
{
    assert_bad_url(&bad_urls[_i]);
}
END_TEST

START_TEST(the_usual_urls_work)
{
    const char *place = textf("host=%s&port=%d", server->directory, server->port);
    assert_usable(textf("postgres://postgres@/%s?%s&lease_ms=3000", database, place), NULL);
    assert_usable(textf("POSTGRESQL:///%s?user=postgres&%s", database, place), NULL);
    assert_usable(textf("%s/", url), NULL);
    assert_turned_away(textf("%s?sslmode=yes", url), ZKLOCK_INVALID, "sslmode");
}
END_TEST

START_TEST(tls_is_used_or_refused)
{
    const char *directory = server->directory;
    assert_turned_away(textf("%s?sslmode=require", url), ZKLOCK_DENIED, "SSL");
    set_on_server("ssl", "on");
    zklock_client *client =
        client_open(textf("%s?sslmode=verify-full&sslrootcert=%s/server.crt", url, directory), 0);
    release(hold(client, "job", NULL));
    ck_assert_str_eq(admin("SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)"
                           " WHERE application_name = 'zklock' AND datname = current_database()"),
                     "t");
    client_close(client);
    assert_turned_away(textf("%s?sslmode=verify-ca&sslrootcert=%s/other.crt", url, directory),
                       ZKLOCK_DENIED, "certificate");
    assert_turned_away(textf("postgresql://postgres@/%s?host=%s&port=%d&sslmode=require", database,
                             directory, server->port),
                       ZKLOCK_DENIED, "unix socket");
    set_on_server("ssl", "off");
}
END_TEST

START_TEST(settings_that_lose_locks_are_refused)
{
    zklock_client *client = client_open(url, SHORT_LEASE_MS);
    zklock_claim *holder = hold(client, "job", NULL);
    set_on_server("fsync", "off");
    assert_turned_away(url, ZKLOCK_UNSAFE, "fsync = on");
    assert_eventually(!zklock_is_held(holder));
    set_on_server("fsync", "on");
    zklock_release(holder, 0);
    zklock_close(client, PATIENCE_MS);

    assert_turned_away(textf("%s?options=-cdefault_transaction_read_only%%3Don", url),
                       ZKLOCK_UNSAFE, "default_transaction_read_only");
    admin("ALTER TABLE zklock_entries SET UNLOGGED");
    assert_turned_away(url, ZKLOCK_UNSAFE, "ALTER TABLE zklock_entries SET LOGGED");
}
END_TEST

static const struct {
    int kinds[5]; /* along the queue: a limit, 0 for a writer, -1 for a reader */
    long told;    /* how many hear that the first has left */
} queues[] = {
    {{0, 0, 0, 0, 0}, 1},
    {{0, -1, -1, 0, 0}, 3},
    {{-1, 0, -1, -1, 0}, 1},
    {{2, 2, 2, 2, 2}, 2},
};

/* A trigger cannot see notifications, but a pg_notify of our own that comes first in the path can.
 */
START_TEST(a_release_notifies_only_those_it_may_admit)
{
    admin("CREATE TABLE told (channel text); CREATE FUNCTION pg_notify(text, text) RETURNS int"
          " LANGUAGE sql AS 'INSERT INTO told SELECT $1 FROM pg_catalog.pg_notify($1, $2);"
          " SELECT 1'; ALTER DATABASE %s SET search_path = public, pg_catalog",
          database);
    zklock_client *clients[5];
    zklock_claim *claims[5];
    for (int i = 0; i < 5; i++) {
        int kind = queues[_i].kinds[i];
        clients[i] = client_open(url, 0);
        claims[i] = enqueue(clients[i], "job",
                            OPTIONS(.mode = kind < 0 ? ZKLOCK_SHARED : ZKLOCK_EXCLUSIVE,
                                    .limit = kind > 0 ? kind : 0));
    }
    release(hold(clients[0], "unwanted", NULL));
    release(claims[0]);
    ck_assert_int_eq(rows_in("told"), queues[_i].told);
    for (int i = 1; i < 5; i++) {
        assert_granted(claims[i]);
        release(claims[i]);
    }
    for (int i = 0; i < 5; i++)
        client_close(clients[i]);
}
END_TEST

static struct server *start_pooler(int backend_port)
{
    struct server *pooler = server_new(SERVER_PGBOUNCER);
    server_set(pooler, "backend=%d", backend_port);
    server_set(pooler, "default_pool_size=2");
    server_set(pooler, "server_round_robin=1");
    server_set(pooler, "server_login_retry=0");
    server_start(pooler);
    return pooler;
}

enum { CLIENTS = 6, TURNS = 15 };
static zklock_client *contenders[CLIENTS];

static void contend(int index)
{
    static atomic_int inside;
    static _Atomic int64_t last_token;
    for (int turn = 0; turn < TURNS; turn++) {
        zklock_claim *claim = hold(contenders[index], "job", NULL);
        ck_assert_int_eq(++inside, 1);
        ck_assert_int_gt(zklock_token(claim), last_token);
        last_token = zklock_token(claim);
        sleep_ms(1);
        inside--;
        release(claim);
    }
}

START_TEST(pgbouncer_in_transaction_mode_locks_and_strands_nothing)
{
    struct server *pooler = start_pooler(server->port);
    for (int i = 0; i < CLIENTS; i++)
        contenders[i] = client_open(i ? url_at(pooler->port) : url, 0);
    threads_run(CLIENTS, contend);
    for (int i = 0; i < CLIENTS; i++) {
        ck_assert_int_eq(client_stats(contenders[i]).reconnects, 0);
        client_close(contenders[i]);
    }
    ck_assert_int_eq(rows_in("zklock_entries") + rows_in("zklock_sessions"), 0);
    assert_eventually(rows_in("pg_locks WHERE locktype = 'advisory'") == 0);
    for (int i = 0; i < 2; i++)
        ck_assert_str_eq(admin_on(pooler, "SELECT * FROM pg_listening_channels();"
                                          "SELECT name FROM pg_prepared_statements;"
                                          "SELECT name FROM pg_settings WHERE source = 'session'"
                                          " AND name <> 'application_name'"),
                         "");
    server_free(pooler);
}
END_TEST

/* Gives a replica that has all that the primary has now, and will get no more. */
static struct server *start_replica(void)
{
    struct server *replica = server_new(SERVER_POSTGRESQL);
    shell_in(replica, textf("pg_basebackup -h 127.0.0.1 -p %d -U postgres -D data -c fast -N;"
                            "touch data/standby.signal",
                            server->port));
    server_start(replica);
    return replica;
}

START_TEST(a_promoted_replica_holds_off)
{
    zklock_client *client = client_open(url, SHORT_LEASE_MS);
    struct server *replica = start_replica();
    assert_turned_away(url_at(replica->port), ZKLOCK_UNSAFE, "replica");
    char both[URL_SIZE];
    snprintf(both, sizeof both, "postgresql://postgres@127.0.0.1:%d,127.0.0.1:%d/%s", replica->port,
             server->port, database);
    zklock_client *follower = client_open(both, SHORT_LEASE_MS);
    zklock_claim *holder = hold(follower, "job", NULL);
    client_close(client);

    server_kill(server);
    admin_on(replica, "SELECT pg_promote()");
    assert_held_off(both, "job", holder);
    client_close(follower);
    server_free(replica);
}
END_TEST

/* The client's connection stays up, and the replica has its session but not the holder's entry. */
START_TEST(a_failover_behind_pgbouncer_is_noticed)
{
    struct proxy *route = proxy_new(server->port);
    struct server *pooler = start_pooler(proxy_port(route));
    zklock_client *pooled = client_open(url_at(pooler->port), 50000);
    struct server *replica = start_replica();
    admin_on(replica, "SELECT pg_promote()");
    zklock_client *direct = client_open(url, 0);
    zklock_claim *holder = hold(direct, "job", NULL), *claim = NULL;

    proxy_retarget(route, replica->port);
    proxy_reset(route);
    ck_assert_str_eq(admin_on(pooler, "SHOW port"), textf("%d", replica->port));
    assert_ok(zklock_request(pooled, "job", NULL, ZKLOCK_FOREVER, &claim));
    assert_eventually(client_stats(pooled).expiries == 1 || zklock_is_held(claim));
    assert_waiting(claim);
    zklock_release(claim, 0);
    release(holder);
    zklock_close(pooled, PATIENCE_MS);
    client_close(direct);
    server_free(pooler);
    server_free(replica);
    proxy_free(route);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("postgresql");
    TCase *urls = tcase_create("urls");
    tcase_add_loop_test(urls, a_bad_url_is_explained, 0, COUNT(bad_urls));
    suite_add_tcase(suite, urls);

    /* These copy the whole cluster, so they come while it is small. */
    TCase *failover = rig_case(suite, "failover");
    tcase_add_test(failover, a_promoted_replica_holds_off);
    tcase_add_test(failover, a_failover_behind_pgbouncer_is_noticed);
    add_server_tests(suite);
    add_table_tests(suite);
    TCase *tests = rig_case(suite, "postgresql");
    tcase_add_test(tests, the_usual_urls_work);
    tcase_add_test(tests, tls_is_used_or_refused);
    tcase_add_test(tests, settings_that_lose_locks_are_refused);
    tcase_add_loop_test(tests, a_release_notifies_only_those_it_may_admit, 0, COUNT(queues));
    tcase_add_test(tests, pgbouncer_in_transaction_mode_locks_and_strands_nothing);
    return suite;
}
