/* The nodes behind a lock: strangers among them, their rights, their numbers and their end. */
#include "zookeeper/operator.h"

START_TEST(other_children_are_ignored_and_left_alone)
{
    static const char *const strangers[] = {"notes", "old-cfg", "backup-0000000000"};
    for (int i = 0; i < COUNT(strangers); i++)
        node_make(textf("/zklock/crowded/%s", strangers[i]), ZOO_PERSISTENT);
    node_make("/zklock/crowded/presence", ZOO_EPHEMERAL);
    zklock_claim *holder = hold(a, "crowded", NULL), *waiter = enqueue(b, "crowded", NULL);
    ck_assert_int_eq(queue_length(a, "crowded"), 2);
    pass_on(holder, waiter);
    release(waiter);
    for (int i = 0; i < COUNT(strangers); i++)
        ck_assert(node_exists(textf("/zklock/crowded/%s", strangers[i])));
}

START_TEST(an_unknown_librarys_entry_is_waited_for)
{
    node_make("/zklock/foreign/x-0123-", ZOO_EPHEMERAL_SEQUENTIAL);
    const char *theirs = only_child("/zklock/foreign");
    zklock_claim *waiter = enqueue(a, "foreign", NULL);
    assert_waiting(waiter);
    ck_assert_int_eq(zoo_delete(zk, theirs, -1), ZOK);
    assert_granted(waiter);
    release(waiter);
}

START_TEST(a_holder_whose_node_is_deleted_by_hand_is_told)
{
    struct changes told = {0};
    zklock_claim *holder = hold(a, "deleted", RECORDED(&told));
    assert_told(&told, 1, ZKLOCK_OK);
    sleep_ms(_i * 200); /* before the holder watches its own node, and after */
    ck_assert_int_eq(zoo_delete(zk, only_child("/zklock/deleted"), -1), ZOK);
    int64_t deleted = now_ms();
    assert_told(&told, 2, ZKLOCK_LOST);
    ck_assert_int_le(now_ms() - deleted, 1000);
    zklock_claim *next = hold(b, "deleted", NULL);
    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
    assert_status(try_once(a, "deleted", NULL), ZKLOCK_BUSY);
    release(next);
}

START_TEST(a_changed_node_is_still_waited_for_and_still_watched)
{
    zklock_claim *holder = hold(a, "changed", NULL);
    const char *path = only_child("/zklock/changed");
    zklock_claim *waiter = enqueue(b, "changed", NULL);
    assert_waiting(waiter);
    ck_assert_int_eq(zoo_set(zk, path, "__REVOKE__", 10, -1), ZOK);
    pass_on(holder, waiter);
    release(waiter);
}

static zklock_client *open_as(const char *credentials, const char *root, const char *acl)
{
    zklock_client *client = NULL;
    assert_ok(zklock_open(textf("zk://%s127.0.0.1:%d%s", credentials, server->port, root),
                          CONFIG(.acl = acl), &client));
    return client;
}

static void assert_acl(const char *path, int entries)
{
    struct ACL_vector acl;
    struct Stat stat;
    ck_assert_msg(zoo_get_acl(zk, path, &acl, &stat) == ZOK, "no ACL on %s", path);
    ck_assert_int_eq(acl.count, entries);
    for (int i = 0; i < acl.count; i++)
        ck_assert_msg(acl.data[i].perms == ZOO_PERM_READ ||
                          strncmp(acl.data[i].id.id, "ann:", 4) == 0,
                      "%s may change %s", acl.data[i].id.id, path);
    deallocate_ACL_vector(&acl);
}

START_TEST(every_node_carries_the_acl_and_others_are_denied)
{
    const char *root = _i ? "/readable/root" : "/private/root";
    zklock_client *owner = open_as("ann:s%2Fcret@", root, _i ? "auth::cdrwa,world:anyone:r" : NULL);
    zklock_claim *claim = hold(owner, "deep/job", NULL);
    assert_ok(zklock_value_set(claim, "v", 1, PATIENCE_MS));

    static const char *const others[] = {"ann:wrong-password@", "bob:s%2Fcret@", ""};
    for (int i = 0; i < COUNT(others); i++) {
        zklock_client *other = open_as(others[i], root, NULL);
        zklock_claim *denied = NULL;
        assert_status(zklock_acquire(other, "deep/job", NULL, PATIENCE_MS, &denied), ZKLOCK_DENIED);
        ck_assert(!strstr(zklock_last_error(), "wrong-") && !strstr(zklock_last_error(), "cret"));
        assert_status(try_once(other, "new/name", NULL), ZKLOCK_DENIED);
        assert_status(zklock_value_peek(other, "deep/job", (char[1]){0}, &(size_t){1}, PATIENCE_MS),
                      _i ? ZKLOCK_OK : ZKLOCK_DENIED);
        client_close(other);
    }

    ck_assert_int_eq(zoo_add_auth(zk, "digest", "ann:s/cret", 10, NULL, NULL), ZOK);
    const char *leaves[] = {only_child(textf("%s/deep/job", root)),
                            only_child(textf("%s/%%value", root))};
    for (int i = 0; i < COUNT(leaves); i++)
        for (char *path = (char *)leaves[i]; *path; *strrchr(path, '/') = '\0')
            assert_acl(path, 1 + _i);
    release(claim);
    client_close(owner);
}

START_TEST(credentials_outlast_a_reconnect_and_an_expiry)
{
    proxy = proxy_new(server->port);
    zklock_client *client =
        client_open(textf("zk://ann:pw@127.0.0.1:%d/lasting", proxy_port(proxy)), 2000);
    zklock_claim *claim = hold(client, "job", NULL);
    proxy_reset(proxy);
    release(hold(client, "after-reconnect", NULL));
    ck_assert_int_eq(zoo_add_auth(zk, "digest", "ann:pw", 6, NULL, NULL), ZOK);
    const char *node = only_child("/lasting/job");
    proxy_cut(proxy);
    assert_eventually(!node_exists(node));
    proxy_heal(proxy);
    release(hold(client, "after-expiry", NULL));
    assert_status(zklock_release(claim, PATIENCE_MS), ZKLOCK_LOST);
    client_close(client);
    proxy_free(proxy);
}

/* Readers get a node each, and those that overlap at the counter's end get negative numbers. */
START_TEST(an_exhausted_counter_breaks_neither_the_order_nor_the_name)
{
    zklock_claim *claims[14];
    for (int i = 0; i < 6; i++)
        claims[i] = enqueue(i % 2 ? a : b, "worn", NULL);
    for (int i = 6; i < COUNT(claims); i++)
        assert_ok(zklock_request(a, "worn",
                                 OPTIONS(.mode = i % 2 ? ZKLOCK_SHARED : ZKLOCK_EXCLUSIVE),
                                 ZKLOCK_FOREVER, &claims[i]));
    assert_eventually(queue_length(b, "worn") == COUNT(claims));
    assert_granted(claims[0]);
    for (int i = 1; i < COUNT(claims); i++)
        pass_on(claims[i - 1], claims[i]);
    ck_assert_ptr_nonnull(strstr(only_child("/zklock/worn"), "-214748364"));
    zklock_claim *last = claims[COUNT(claims) - 1];
    int64_t token = zklock_token(last);
    release(last);

    assert_eventually(!node_exists("/zklock/worn"));
    last = hold(b, "worn", NULL);
    ck_assert_ptr_nonnull(strstr(only_child("/zklock/worn"), "-lock-0000000000"));
    ck_assert_int_gt(zklock_token(last), token);
    release(last);
}

static void use_names_once(int thread)
{
    for (int i = thread; i < 10000; i += 16)
        assert_ok(zklock_release(hold(a, textf("once/%d/%d", i % 50, i), NULL), 0));
}

START_TEST(the_parents_of_names_used_once_go_away)
{
    threads_run(16, use_names_once);
    assert_eventually(!node_exists("/zklock/once"));
}

static atomic_bool swept_enough;

/* Does what the server's sweep does, but all the time. */
static void *sweep(void *data)
{
    static const char *const parents[] = {"/zklock/swept/x/y", "/zklock/swept/x", "/zklock/swept"};
    for (int removed = 0, i = 0; removed < 300; i++)
        removed += zoo_delete(zk, parents[i % COUNT(parents)], -1) == ZOK;
    swept_enough = true;
    return data;
}

START_TEST(an_acquire_may_race_with_the_removal_of_its_parents)
{
    pthread_t sweeper = thread_start(sweep, NULL);
    for (int64_t token = 0; !swept_enough; sleep_ms(1)) {
        zklock_claim *claim = hold(token % 512 ? a : b, "swept/x/y", NULL);
        ck_assert_int_gt(zklock_token(claim), token);
        token = zklock_token(claim);
        release(claim);
    }
    pthread_join(sweeper, NULL);
}

static void start_with_worn_counter(void)
{
    server = server_new(SERVER_ZOOKEEPER);
    const char *argv[] = {"java",
                          "-XX:TieredStopAtLevel=1",
                          "-cp",
                          "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-nop.jar",
                          source_path("tests/zookeeper/WornCounter.java"),
                          textf("%s/data", server->directory),
                          NULL};
    if (child_wait(child_start(execute, argv)) != 0)
        die("cannot write the snapshot: is default-jdk-headless installed?");
    server_start(server);
}

START_TEST(a_release_that_finds_its_node_gone_reports_the_loss)
{
    zklock_claim *holder = hold(a, "brief", NULL);
    ck_assert_int_eq(zoo_delete(zk, only_child("/zklock/brief"), -1), ZOK);
    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
}

START_TEST(observing_unused_names_leaves_a_bounded_number_of_watches)
{
    enum { NAMES = 300 };
    const zklock_queue empty = {0};
    zklock_queue *seen = NULL;
    char name[ZKLOCK_NAME_MAX];
    long before = metric("zk_watch_count");
    for (int i = 0; i < NAMES; i++) {
        snprintf(name, sizeof name, "%01000d", i);
        assert_status(zklock_watch(a, name, &empty, 1, &seen), ZKLOCK_TIMEOUT);
    }
    release(hold(a, "after", NULL));
    ck_assert_int_lt(metric("zk_watch_count") - before, NAMES / 2);

    /* Beyond the budget an observer still hears. */
    zklock_claim *brief = hold(b, name, OPTIONS(.max_hold_ms = 1000));
    assert_ok(zklock_inspect(a, name, PATIENCE_MS, &seen));
    if (seen->count > 0) {
        zklock_queue *next = NULL;
        assert_ok(zklock_watch(a, name, seen, PATIENCE_MS, &next));
        ck_assert_uint_eq(next->count, 0);
        zklock_free(next);
    }
    zklock_free(seen);
    assert_status(zklock_release(brief, PATIENCE_MS), ZKLOCK_LOST);
}

Suite *test_suite(void)
{
    start_with_worn_counter();
    TCase *tests = NULL;
    Suite *suite = operator_suite("nodes", &tests);
    tcase_add_test(tests, other_children_are_ignored_and_left_alone);
    tcase_add_test(tests, an_unknown_librarys_entry_is_waited_for);
    tcase_add_loop_test(tests, a_holder_whose_node_is_deleted_by_hand_is_told, 0, 2);
    tcase_add_test(tests, a_changed_node_is_still_waited_for_and_still_watched);
    tcase_add_loop_test(tests, every_node_carries_the_acl_and_others_are_denied, 0, 2);
    tcase_add_test(tests, credentials_outlast_a_reconnect_and_an_expiry);
    tcase_add_test(tests, an_exhausted_counter_breaks_neither_the_order_nor_the_name);
    tcase_add_test(tests, the_parents_of_names_used_once_go_away);
    tcase_add_test(tests, an_acquire_may_race_with_the_removal_of_its_parents);
    tcase_add_test(tests, a_release_that_finds_its_node_gone_reports_the_loss);
    tcase_add_test(tests, observing_unused_names_leaves_a_bounded_number_of_watches);
    return suite;
}
