/* The suite's one server, and what comes before and after every test. */
#include "contract/contract.h"

#include <stdio.h>
#include <unistd.h>

struct server *store;
zklock_client *a, *b, *c, *remote;
struct proxy *proxy;
char name[32];

const char *name_of(const char *leaf)
{
    return textf("%s/%s", name, leaf);
}

bool store_has_link(void)
{
    return store->kind != SERVER_SQLITE;
}

void open_remote(int lease_ms)
{
    proxy = proxy_new(store->port);
    remote = client_open(server_url_at(store, proxy_port(proxy)), lease_ms);
}

void open_clients(void)
{
    a = client_open(store->url, 0);
    b = client_open(store->url, 0);
    c = client_open(store->url, 0);
}

void evict_at(const char *lock, size_t place)
{
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(c, lock, PATIENCE_MS, &queue));
    ck_assert_uint_gt(queue->count, place);
    assert_ok(zklock_evict(c, lock, queue->entries[place]->id, PATIENCE_MS));
    zklock_free(queue);
}

int64_t stock_left(void)
{
    int64_t left = -1;
    assert_ok(zklock_stock_get(c, name, PATIENCE_MS, &left));
    return left;
}

static void choose_name(void)
{
    snprintf(name, sizeof name, "test-%d-%lld", getpid(), (long long)now_ms());
}

static size_t names_in_use(void)
{
    zklock_names *names = NULL;
    assert_ok(zklock_list(c, name, PATIENCE_MS, &names));
    size_t count = names->count;
    zklock_free(names);
    return count;
}

/* The sessions are still open here, so their ending cannot hide a stray entry. */
static void check_nothing_is_left(void)
{
    if (proxy)
        proxy_heal(proxy);
    assert_eventually(names_in_use() == 0);
    zklock_client *clients[] = {remote, a, b, c};
    for (int i = 0; i < COUNT(clients); i++) {
        if (clients[i]) {
            zklock_stats stats = client_stats(clients[i]);
            ck_assert_uint_eq(stats.waiting + stats.holding, 0);
        }
        client_close(clients[i]);
    }
    proxy_free(proxy);
}

TCase *contract_case_without_clients(const char *title)
{
    TCase *tests = tcase_create(title);
    tcase_add_checked_fixture(tests, choose_name, check_nothing_is_left);
    return tests;
}

TCase *contract_case(const char *title)
{
    TCase *tests = contract_case_without_clients(title);
    tcase_add_checked_fixture(tests, open_clients, NULL);
    return tests;
}

Suite *contract_suite(enum server_kind kind)
{
    static TCase *(*const topics[])(void) = {
        locks_tests,  arguments_tests, names_tests,     leaving_tests,    modes_tests,
        sets_tests,   election_tests,  callbacks_tests, loops_tests,      scopes_tests,
        values_tests, stock_tests,     closing_tests,   inspection_tests, processes_tests,
    };
    store = store_started(kind);
    Suite *suite = suite_create(server_kind_name(kind));
    for (int i = 0; i < COUNT(topics); i++)
        suite_add_tcase(suite, topics[i]());
    if (store_has_link()) {
        suite_add_tcase(suite, outages_tests());
        suite_add_tcase(suite, lost_messages_tests());
    }
    return suite;
}
