/* The dialects that have a server: clocks, dropped connections, restarts, accounts and manners. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "sql/rig.h"

static _Atomic time_t skew_s;

/* Stands in for libc's, so that this process can have a wrong wall clock. */
int clock_gettime(clockid_t clock, struct timespec *now) /* NOLINT(readability-inconsistent-*) */
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME)
        now->tv_sec += skew_s;
    return result;
}

static void set_zone(const char *zone)
{
    if (rig.kind == SERVER_POSTGRESQL)
        admin("ALTER DATABASE %s SET timezone = '%s'", database, zone);
    else
        admin("SET GLOBAL time_zone = '%s'", zone);
}

START_TEST(only_the_databases_clock_counts)
{
    set_zone("-11:00");
    skew_s = -600;
    zklock_client *behind = client_open(url, SHORT_LEASE_MS);
    zklock_claim *holder = hold(behind, "job", NULL);
    set_zone("+11:00");
    skew_s = 600;
    zklock_client *ahead = client_open(url, SHORT_LEASE_MS);
    zklock_claim *waiter = enqueue(ahead, "job", NULL);
    assert_status(zklock_wait(waiter, SHORT_LEASE_MS / 2), ZKLOCK_PENDING);
    pass_on(holder, waiter);
    ck_assert_int_lt(llabs(zklock_token(waiter) / 256 / 1000000 - time(NULL)), 300);
    release(waiter);
    client_close(behind);
    client_close(ahead);
}
END_TEST

static void drop_connections(void)
{
    if (rig.kind == SERVER_POSTGRESQL)
        admin("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
              " WHERE application_name = 'zklock'");
    else
        admin("%s", admin("SELECT CONCAT('KILL ', id, ';') FROM information_schema.processlist"
                          " WHERE db = DATABASE() AND id <> CONNECTION_ID()"));
}

START_TEST(a_hold_outlasts_a_connection_that_the_server_drops)
{
    zklock_client *first = client_open(url, 6000), *second = client_open(url, 6000);
    zklock_claim *holder = hold(first, "job", NULL), *waiter = enqueue(second, "job", NULL);
    drop_connections();
    assert_eventually(client_stats(first).reconnects && client_stats(second).reconnects);
    pass_on(holder, waiter);
    release(waiter);
    client_close(first);
    client_close(second);
}
END_TEST

START_TEST(a_crash_keeps_holds_places_and_values)
{
    zklock_client *first = client_open(url, 50000), *second = client_open(url, 50000);
    assert_ok(zklock_stock_set(first, "stock", 7, PATIENCE_MS));
    zklock_claim *holder = hold(first, "job", NULL), *waiter = enqueue(second, "job", NULL);
    server_restart(server);
    int64_t count = 0;
    assert_ok(zklock_stock_get(second, "stock", PATIENCE_MS, &count));
    ck_assert_int_eq(count, 7);
    pass_on(holder, waiter);
    ck_assert_int_eq(client_stats(first).expiries + client_stats(second).expiries, 0);
    release(waiter);
    client_close(first);
    client_close(second);
}
END_TEST

/* The append is held up in a proxy while its client moves to another. */
START_TEST(an_append_from_an_abandoned_connection_never_lands)
{
    struct proxy *slow = proxy_new(server->port), *front = proxy_new(proxy_port(slow));
    zklock_client *client = client_open(url_at(proxy_port(front)), 50000);
    release(hold(client, "job", NULL));
    proxy_stall(slow, PROXY_REQUESTS);
    zklock_claim *claim = NULL;
    assert_status(zklock_acquire(client, "job", NULL, 200, &claim), ZKLOCK_TIMEOUT);
    proxy_retarget(front, server->port);
    proxy_reset(front);
    assert_eventually(client_stats(client).reconnects == 1);
    release(hold(client, "job", NULL));
    char rank[32];
    snprintf(rank, sizeof rank, "%s", admin("SELECT last_rank FROM zklock_names"));
    proxy_heal(slow);
    assert_eventually(strcmp(admin("SELECT last_rank FROM zklock_names"), rank) != 0);
    ck_assert_int_eq(rows_in("zklock_entries"), 0);
    client_close(client);
    proxy_free(front);
    proxy_free(slow);
}
END_TEST

/* Names travel in hex, and those of hold_many() start with "n" and a digit. */
static bool asks_about_entries(const char *bytes, size_t size)
{
    return memmem(bytes, size, "6e3", 3) || memmem(bytes, size, "SELECT name, entry_rank", 23);
}

START_TEST(idle_holds_are_only_counted)
{
    enum { HOLDS = 300 };
    zklock_claim *claims[HOLDS];
    struct proxy *tap = proxy_new(server->port);
    zklock_client *client = client_open(url_at(proxy_port(tap)), 0);
    hold_many(client, claims, HOLDS);
    proxy_lose(tap, (struct proxy_loss){PROXY_REQUESTS, .matches = asks_about_entries});
    assert_throughout(1500, !proxy_has_lost(tap));

    /* The tap takes the roll call that this causes, so a second must follow the reconnect. */
    admin("DELETE FROM zklock_entries WHERE name = 'n7'");
    assert_eventually(!zklock_is_held(claims[7]));
    ck_assert(proxy_has_lost(tap));
    for (int i = 0; i < HOLDS; i++)
        zklock_release(claims[i], 0);
    client_close(client);
    proxy_free(tap);
}
END_TEST

/* Makes an account that may use the tables that exist, and gives its URL with a password. */
static const char *make_account(void)
{
    if (rig.kind == SERVER_POSTGRESQL)
        admin("CREATE USER %s PASSWORD 'secret/@ %%';"
              "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %s",
              database, database);
    else
        admin("CREATE USER %s IDENTIFIED BY 'secret/@ %%';"
              "GRANT SELECT, INSERT, UPDATE, DELETE ON %s.* TO %s",
              database, database, database);
    return "secret%2F%40%20%25";
}

static const char *account_url(const char *password)
{
    return textf("%s://%s:%s@127.0.0.1:%d/%s", rig.scheme, database, password, server->port,
                 database);
}

START_TEST(an_account_needs_its_password_and_four_rights)
{
    assert_usable(url, NULL);
    const char *password = make_account();
    assert_usable(account_url(password), NULL);
    assert_turned_away(account_url("secret2"), ZKLOCK_DENIED, database);
    assert_usable(account_url("secret2"), CONFIG(.password = "secret/@ %"));
    assert_usable(url, CONFIG(.user = database, .password = "secret/@ %"));
}
END_TEST

START_TEST(an_account_that_may_not_create_is_sent_to_the_schema)
{
    assert_turned_away(account_url(make_account()), ZKLOCK_DENIED, "zklock schema");
}
END_TEST

START_TEST(a_missing_database_is_named)
{
    assert_turned_away(textf("%s_absent", url), ZKLOCK_DENIED, "_absent");
}
END_TEST

static void on_sigpipe(int number)
{
    (void)number;
    abort();
}

START_TEST(signals_and_descriptors_are_left_as_found)
{
    enum { LOOKED_AT = 64 };
    bool was_open[LOOKED_AT];
    for (int fd = 0; fd < LOOKED_AT; fd++)
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;
    signal(SIGPIPE, on_sigpipe);
    zklock_client *client = client_open(url, 0);
    drop_connections();
    release(hold(client, "job", NULL));
    int sockets = 0;
    for (int fd = 0; fd < LOOKED_AT; fd++) {
        if (was_open[fd] || fcntl(fd, F_GETFD) < 0)
            continue;
        ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
        sockets += getsockopt(fd, SOL_SOCKET, SO_TYPE, &(int){0}, &(socklen_t){sizeof(int)}) == 0;
    }
    ck_assert_int_eq(sockets, 1);
    client_close(client);
    ck_assert(signal(SIGPIPE, SIG_DFL) == on_sigpipe);
}
END_TEST

void add_server_tests(Suite *suite)
{
    TCase *tests = rig_case(suite, "servers");
    tcase_add_test(tests, only_the_databases_clock_counts);
    tcase_add_test(tests, a_hold_outlasts_a_connection_that_the_server_drops);
    tcase_add_test(tests, a_crash_keeps_holds_places_and_values);
    tcase_add_test(tests, an_append_from_an_abandoned_connection_never_lands);
    tcase_add_test(tests, idle_holds_are_only_counted);
    tcase_add_test(tests, an_account_needs_its_password_and_four_rights);
    tcase_add_test(tests, an_account_that_may_not_create_is_sent_to_the_schema);
    tcase_add_test(tests, a_missing_database_is_named);
    tcase_add_test(tests, signals_and_descriptors_are_left_as_found);
}
