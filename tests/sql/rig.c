/* What the tests of the SQL store share. */
#include "sql/rig.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct server *server;
char database[32];
char url[URL_SIZE];

static const char *shell_of(const struct server *other)
{
    if (rig.kind == SERVER_SQLITE)
        return textf("sqlite3 -bail -cmd '.timeout 30000' %s.db", database);
    if (rig.kind == SERVER_POSTGRESQL)
        return textf("psql -XqAt -v ON_ERROR_STOP=1 -h 127.0.0.1 -p %d -U postgres %s", other->port,
                     *database ? database : "postgres");
    return textf("mariadb --no-defaults -NB -S socket -u root %s", database);
}

void shell_in(const struct server *other, const char *command)
{
    const char *argv[] = {"sh", "-ec", textf("cd \"$0\"; %s", command), other->directory, NULL};
    ck_assert_msg(child_wait(child_start(execute, argv)) == 0, "failed: %s", command);
}

const char *admin_on(const struct server *other, const char *sql)
{
    static char output[4096];
    FILE *file = fopen(textf("%s/input", other->directory), "w");
    ck_assert(file && fprintf(file, "%s\n", sql) > 0 && fclose(file) == 0);
    shell_in(other, textf("%s <input >output", shell_of(other)));
    file = fopen(textf("%s/output", other->directory), "r");
    ck_assert_ptr_nonnull(file);
    size_t size = fread(output, 1, sizeof output, file);
    fclose(file);
    output[size ? size - 1 : 0] = '\0';
    return output;
}

const char *admin(const char *format, ...)
{
    char sql[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sql, sizeof sql, format, arguments);
    va_end(arguments);
    return admin_on(server, sql);
}

long rows_in(const char *table)
{
    return strtol(admin("SELECT count(*) FROM %s", table), NULL, 10);
}

const char *url_at(int port)
{
    if (rig.kind == SERVER_SQLITE)
        return textf("sqlite:%s/%s.db", server->directory, database);
    return textf("%s://%s@127.0.0.1:%d/%s", rig.scheme, rig.administrator, port, database);
}

static void make_database(void)
{
    server_start(server);
    *database = '\0';
    if (rig.kind != SERVER_SQLITE)
        admin("CREATE DATABASE test%d", getpid());
    snprintf(database, sizeof database, "test%d", getpid());
    snprintf(url, sizeof url, "%s", url_at(server->port));
}

static void make_server(void)
{
    if (server)
        return;
    server = server_new(rig.kind);
    if (rig.configure)
        rig.configure(server);
}

TCase *rig_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_unchecked_fixture(tests, make_server, NULL);
    tcase_add_checked_fixture(tests, make_database, NULL);
    suite_add_tcase(suite, tests);
    return tests;
}

void make_certificate(const struct server *other, const char *name)
{
    shell_in(other, textf("openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1"
                          " -addext subjectAltName=IP:127.0.0.1 -keyout %s.key -out %s.crt"
                          " 2>>log; chmod 600 %s.key",
                          name, name, name));
}

void assert_usable(const char *address, const zklock_config *config)
{
    zklock_client *client = NULL;
    assert_ok(zklock_open(address, config, &client));
    release(hold(client, "usable", NULL));
    client_close(client);
}

void hold_many(zklock_client *client, zklock_claim **claims, int count)
{
    for (int i = 0; i < count; i++)
        assert_ok(zklock_request(client, textf("n%d", i), NULL, ZKLOCK_FOREVER, &claims[i]));
    for (int i = 0; i < count; i++)
        assert_granted(claims[i]);
}

void assert_bad_url(const struct bad_url *bad)
{
    zklock_client *client = NULL;
    assert_status(zklock_open(bad->url, NULL, &client), ZKLOCK_INVALID);
    assert_error_has(bad->text);
    ck_assert_ptr_null(strstr(zklock_last_error(), "secret"));
}

void assert_held_off(const char *address, const char *name, zklock_claim *holder)
{
    zklock_client *newcomer = client_open(address, SHORT_LEASE_MS);
    zklock_claim *claim = NULL;
    assert_ok(zklock_request(newcomer, name, NULL, ZKLOCK_FOREVER, &claim));
    while (zklock_is_held(holder))
        assert_waiting(claim);
    assert_status(zklock_wait(claim, 200), ZKLOCK_PENDING);
    int64_t count = 0;
    assert_status(zklock_stock_get(newcomer, name, PATIENCE_MS, &count), ZKLOCK_UNSAFE);
    assert_error_has("zklock init");

    store_init(address);
    assert_ok(zklock_stock_get(newcomer, name, PATIENCE_MS, &count));
    assert_granted(claim);
    ck_assert_int_gt(zklock_token(claim), zklock_token(holder));
    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
    release(claim);
    client_close(newcomer);
}
