/* The tests of the zklock command, on ZooKeeper and on SQLite. */
#include "cli/rig.h"

static void start_zookeeper(void)
{
    store = server_started(SERVER_ZOOKEEPER);
}

static void start_sqlite(void)
{
    store = server_started(SERVER_SQLITE);
}

static void free_store(void)
{
    server_free(store);
}

static TCase *add_store(Suite *suite, enum server_kind kind, void (*start_store)(void))
{
    TCase *tests = tcase_create(server_kind_name(kind));
    tcase_add_unchecked_fixture(tests, start_store, free_store);
    tcase_add_checked_fixture(tests, rig_set_up, rig_tear_down);
    add_run_tests(tests, kind);
    add_ending_tests(tests, kind);
    add_operator_tests(tests, kind);
    suite_add_tcase(suite, tests);
    return tests;
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli");
    TCase *zookeeper = add_store(suite, SERVER_ZOOKEEPER, start_zookeeper);
    add_usage_tests(zookeeper);
    add_terminal_tests(zookeeper);
    if (has_module("sqlite"))
        add_store(suite, SERVER_SQLITE, start_sqlite);
    return suite;
}
