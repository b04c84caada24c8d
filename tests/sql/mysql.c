/* What is particular to MariaDB, or with $MYSQL_PREFIX to MySQL: URLs, TLS, settings, failover. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sql/rig.h"
#include "support/port.h"

#define GALERA "/usr/lib/galera/libgalera_smm.so" /* comes with Debian's MariaDB */

/* The defaults are ones that the store must override. */
static void configure(struct server *primary)
{
    make_certificate(primary, "server");
    make_certificate(primary, "other");
    server_set(primary, "ssl-cert=%s/server.crt", primary->directory);
    server_set(primary, "ssl-key=%s/server.key", primary->directory);
    server_set(primary, "server-id=1");
    server_set(primary, "log-bin=binlog");
    server_set(primary, "sync-binlog=1");
    server_set(primary, "transaction-isolation=SERIALIZABLE");
    server_set(primary, "default-storage-engine=MyISAM");
    server_set(primary, "sql-mode=ANSI,NO_BACKSLASH_ESCAPES");
}

struct rig rig = {SERVER_MARIADB, "mysql", "root", configure};

static const struct bad_url bad_urls[] = {
    {"mysql://u:secret@127.0.0.1", "database"},
    {"mysql://127.0.0.1/db/more", "database"},
    {"mysql://127.0.0.1/db?colour=red", "colour"},
    {"mysql://127.0.0.1/db?ssl-ca", "needs a value"},
    {"mysql://127.0.0.1/db?ssl-mode=PREFERRED", "never falls back"},
    {"mysql://127.0.0.1/db?ssl-mode=DISABLED&ssl-ca=ca", "DISABLED"},
    {"mysql://127.0.0.1/db?socket=socket", "localhost"},
    {"mysql://127.0.0.1:65536/db", "port"},
    {"mysql://u:secret/x@127.0.0.1/db", "percent-encoded"},
    {"mysql://u:1/secret@127.0.0.1", "percent-encoded"},
    {"mysql://u:x@secret@127.0.0.1/db", "percent-encoded"},
    {"mysql://u:1/x?secret@127.0.0.1/db", "percent-encoded"},
    {"mysql://u:1#secret@127.0.0.1/db", "%23"},
    {"mysql://u:secret%00@127.0.0.1/db", "%00"},
};

START_TEST(a_bad_url_is_explained)
{
    assert_bad_url(&bad_urls[_i]);
}
END_TEST

START_TEST(the_usual_urls_work)
{
    const char *directory = server->directory;
    assert_usable(textf("mysql://root@localhost/%s?socket=%s/socket", database, directory), NULL);
    assert_usable(textf("mariadb://root@/%s?unix_socket=%s/socket", database, directory), NULL);
    assert_usable(textf("MySQL://root@localhost:%d/%s/?lease_ms=3000", server->port, database),
                  NULL);
}
END_TEST

START_TEST(tls_is_used_and_verified)
{
    admin("CREATE USER %s REQUIRE SSL; GRANT ALL ON %s.* TO %s", database, database, database);
    char base[URL_SIZE];
    snprintf(base, sizeof base, "mysql://%s@127.0.0.1:%d/%s", database, server->port, database);
    assert_turned_away(base, ZKLOCK_DENIED, database);
    assert_usable(textf("%s?ssl-mode=REQUIRED", base), NULL);
    assert_usable(textf("%s?sslMode=verify_identity&sslCa=%s/server.crt", base, server->directory),
                  NULL);
    assert_turned_away(textf("%s?ssl-ca=%s/other.crt", base, server->directory), ZKLOCK_DENIED,
                       "TLS");
    assert_turned_away(textf("%s?ssl-mode=VERIFY_CA", base), ZKLOCK_DENIED, "TLS");
    assert_turned_away(textf("%s?ssl-ca=%s/absent", base, server->directory), ZKLOCK_DENIED, "TLS");
}
END_TEST

static const struct {
    const char *spoil, *mend, *remedy;
} hazards[] = {
    {"SET GLOBAL innodb_flush_log_at_trx_commit = 2",
     "SET GLOBAL innodb_flush_log_at_trx_commit = 1", "innodb_flush_log_at_trx_commit = 1"},
    {"SET GLOBAL sync_binlog = 0", "SET GLOBAL sync_binlog = 1", "sync_binlog = 1"},
    {"SET GLOBAL binlog_format = STATEMENT", "SET GLOBAL binlog_format = ROW", "binlog_format"},
    {"SET GLOBAL read_only = 1", "SET GLOBAL read_only = 0", "read_only"},
    {"ALTER TABLE zklock_sessions ENGINE=MEMORY", "ALTER TABLE zklock_sessions ENGINE=InnoDB",
     "ALTER TABLE zklock_sessions ENGINE=InnoDB"},
};

START_TEST(settings_that_lose_locks_are_refused)
{
    assert_usable(url, NULL);
    for (int i = 0; i < COUNT(hazards); i++) {
        admin("%s", hazards[i].spoil);
        assert_turned_away(url, ZKLOCK_UNSAFE, hazards[i].remedy);
        admin("%s", hazards[i].mend);
    }
    assert_usable(url, NULL);
}
END_TEST

START_TEST(a_demoted_primary_stops_renewing)
{
    zklock_client *client = client_open(url, SHORT_LEASE_MS);
    zklock_claim *holder = hold(client, "job", NULL);
    admin("SET GLOBAL read_only = 1"); /* which does not bind root */
    assert_eventually(zklock_ready(client, 0) == ZKLOCK_UNSAFE);
    assert_eventually(!zklock_is_held(holder));
    admin("SET GLOBAL read_only = 0");
    zklock_release(holder, 0);
    zklock_close(client, PATIENCE_MS);
}
END_TEST

static void assert_no_plain_login(const struct server *without_tls)
{
    struct proxy *tap = proxy_new(without_tls->port);
    proxy_lose(tap, (struct proxy_loss){PROXY_REQUESTS, .text = database});
    assert_turned_away(textf("%s?ssl-mode=REQUIRED", url_at(proxy_port(tap))), ZKLOCK_DENIED,
                       "TLS");
    ck_assert(!proxy_has_lost(tap));
    proxy_free(tap);
}

/* A second server also shows what happens without TLS. MariaDB's replicas are not read-only. */
START_TEST(a_promoted_replica_holds_off)
{
    bool mariadb = rig.kind == SERVER_MARIADB;
    struct server *replica = server_new(rig.kind);
    server_set(replica, "server-id=2");
    server_set(replica, mariadb ? "skip-ssl" : "tls-version=");
    server_set(replica, "read-only=%d", !mariadb);
    server_start(replica);
    shell_in(replica, textf("mariadb --no-defaults -S socket -u root -e \"%s\"",
                            textf(mariadb ? "CHANGE MASTER TO MASTER_HOST = '127.0.0.1',"
                                            " MASTER_USER = 'root', MASTER_PORT = %d; START SLAVE"
                                          : "CHANGE REPLICATION SOURCE TO SOURCE_USER = 'root',"
                                            " SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d;"
                                            " START REPLICA",
                                  server->port)));
    struct proxy *route = proxy_new(server->port);
    zklock_client *client = client_open(url_at(proxy_port(route)), SHORT_LEASE_MS);
    const char *position = admin("SHOW %s STATUS", mariadb ? "MASTER" : "BINARY LOG");
    shell_in(replica, textf("mariadb --no-defaults -S socket -u root >>log"
                            " -e \"SELECT MASTER_POS_WAIT('%.*s', %ld)\"",
                            (int)strcspn(position, "\t"), position,
                            strtol(strchr(position, '\t'), NULL, 10)));
    assert_turned_away(url_at(replica->port), ZKLOCK_UNSAFE, "primary");
    assert_no_plain_login(replica);

    admin_on(replica, "STOP REPLICA; SET GLOBAL read_only = 0");
    zklock_claim *holder = hold(client, "job", NULL);
    proxy_retarget(route, replica->port);
    proxy_reset(route);
    assert_held_off(url_at(replica->port), "job", holder);
    client_close(client);
    proxy_free(route);
    server_free(replica);
}
END_TEST

START_TEST(a_galera_node_is_refused)
{
    int port = 0, reservation = port_reserve(&port);
    struct server *node = server_new(SERVER_MARIADB);
    server_set(node, "wsrep-on=ON");
    server_set(node, "wsrep-provider=" GALERA);
    server_set(node, "wsrep-cluster-address=gcomm://");
    server_set(node, "wsrep-node-address=127.0.0.1:%d", port);
    server_set(node, "wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:%d;gcache.size=4M",
               port);
    server_set(node, "binlog-format=ROW");
    server_start(node);
    assert_turned_away(node->url, ZKLOCK_UNSAFE, "Galera");
    server_free(node);
    close(reservation);
}
END_TEST

Suite *test_suite(void)
{
    if (getenv("MYSQL_PREFIX"))
        rig.kind = SERVER_MYSQL;
    Suite *suite = suite_create(server_kind_name(rig.kind));
    TCase *urls = tcase_create("urls");
    tcase_add_loop_test(urls, a_bad_url_is_explained, 0, COUNT(bad_urls));
    suite_add_tcase(suite, urls);

    /* A replica replays the whole log, so this comes while that is short. */
    tcase_add_test(rig_case(suite, "failover"), a_promoted_replica_holds_off);
    add_server_tests(suite);
    add_table_tests(suite);
    TCase *tests = rig_case(suite, "mysql");
    tcase_add_test(tests, the_usual_urls_work);
    tcase_add_test(tests, tls_is_used_and_verified);
    tcase_add_test(tests, settings_that_lose_locks_are_refused);
    tcase_add_test(tests, a_demoted_primary_stops_renewing);
    if (rig.kind == SERVER_MARIADB && access(GALERA, R_OK) == 0)
        tcase_add_test(tests, a_galera_node_is_refused);
    return suite;
}
