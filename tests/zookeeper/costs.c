/* What locks cost the server and the client, counted in packets, watches and bytes. */
#include <errno.h>

#include "util/units.h"
#include "zookeeper/operator.h"

static long asked_for_metrics;

/* Counts what the server has received, but for these questions themselves. */
static long packets(void)
{
    return metric("zk_packets_received") - ++asked_for_metrics;
}

/* Entries set some of their watches a while after they are made. */
static void await_last_watch(void)
{
    for (long before = -1, now; (now = metric("zk_watch_count")) != before; before = now)
        sleep_ms(500);
}

static const int queue_lengths[] = {3, 60};

/* Requests that two sessions send one after the other may arrive in either order. */
static int holder_among(zklock_claim *const *claims, int count)
{
    while (count-- > 0 && !zklock_is_held(claims[count]))
        continue;
    return count;
}

/* Each session is like a process: it releases, and queues again behind all the others. */
START_TEST(a_hand_over_costs_five_packets_however_long_the_queue)
{
    enum { HAND_OVERS = 180 };
    int length = queue_lengths[_i];
    zklock_client *clients[60] = {0};
    zklock_claim *claims[60] = {0};
    for (int i = 0; i < length; i++) {
        clients[i] = client_open(server->url, LONGEST_LEASE_MS);
        claims[i] = enqueue(clients[i], "line", NULL);
    }
    long before = packets(), watches_before = metric("zk_sum_node_deleted_watch_count");
    int64_t start = now_ms();
    for (int turn = 0; turn < HAND_OVERS; turn++) {
        int i = -1;
        assert_eventually((i = holder_among(claims, length)) >= 0);
        release(claims[i]);
        assert_ok(zklock_request(clients[i], "line", NULL, ZKLOCK_FOREVER, &claims[i]));
    }
    /* Two things come with time: renewals, and the watch of an entry that has lasted 100 ms. */
    long spent = packets() - before, elapsed_ms = now_ms() - start;
    long renewals = (length + 3) * (1 + elapsed_ms / 10000);
    long own_watches = zkl_earlier(HAND_OVERS + length, length * (1 + elapsed_ms / 100));
    ck_assert_int_le(spent, 5 * HAND_OVERS + renewals + own_watches);
    /* A release wakes its successor, and at most its own session besides. */
    ck_assert_int_le(metric("zk_sum_node_deleted_watch_count") - watches_before, 2 * HAND_OVERS);
    for (int i = 0; i < length; i++) {
        release(claims[i]);
        client_close(clients[i]);
    }
}

/* Three sessions take turns, so each entry has others' entries before it and between. */
START_TEST(a_long_queue_is_listed_once_in_many_turns)
{
    enum { SESSIONS = 3, ENTRIES = 600, TURNS = 300 };
    zklock_client *clients[SESSIONS];
    zklock_claim *claims[ENTRIES];
    for (int i = 0; i < SESSIONS; i++)
        clients[i] = client_open(server->url, LONGEST_LEASE_MS);
    for (int i = 0; i < ENTRIES; i++) {
        assert_ok(zklock_request(clients[i % SESSIONS], "long", NULL, ZKLOCK_FOREVER, &claims[i]));
        assert_eventually(metric("zk_ephemerals_count") == i + 1);
    }
    assert_granted(claims[0]);
    for (int i = 0; i < TURNS; i++)
        pass_on(claims[i], claims[i + 1]);
    uint64_t lists = 0; /* and renewals */
    for (int i = 0; i < SESSIONS; i++)
        lists += client_stats(clients[i]).requests - (ENTRIES + TURNS) / SESSIONS;
    /* Each of the first 128 entries had one, while the queue was short. */
    ck_assert_uint_lt(lists, 128 + 100);
    for (int i = 0; i < SESSIONS; i++)
        client_close(clients[i]);
    for (int i = TURNS; i < ENTRIES; i++)
        zklock_release(claims[i], 0);
}

START_TEST(waiting_costs_nothing_but_renewals)
{
    enum { LEASE_MS = 6000, RENEWAL_MS = LEASE_MS / 6 };
    zklock_client *clients[] = {client_open(server->url, LEASE_MS),
                                client_open(server->url, LEASE_MS)};
    zklock_claim *holder = hold(a, "idle", NULL), *claims[40];
    for (int i = 0; i < COUNT(claims); i++)
        claims[i] = enqueue(clients[i % 2], "idle", NULL);
    await_last_watch();
    int64_t start = now_ms();
    long before = packets();
    assert_throughout(2000, zklock_wait(claims[0], 0) == ZKLOCK_PENDING);
    long spent = packets() - before;
    ck_assert_int_le(spent, COUNT(clients) * ((now_ms() - start) / RENEWAL_MS + 1) + 3);
    for (int i = 0; i < COUNT(claims); i++)
        release(claims[i]);
    release(holder);
    client_close(clients[0]);
    client_close(clients[1]);
}

START_TEST(a_hundred_readers_enter_without_a_hundred_lists)
{
    zklock_claim *writer = hold(a, "book", NULL), *readers[100];
    for (int i = 0; i < COUNT(readers); i++)
        readers[i] = enqueue(i % 2 ? a : b, "book", OPTIONS(.mode = ZKLOCK_SHARED));
    await_last_watch();
    long before = packets();
    release(writer);
    for (int i = 0; i < COUNT(readers); i++)
        assert_granted(readers[i]);
    ck_assert_int_le(packets() - before, 10);
    for (int i = 0; i < COUNT(readers); i++)
        release(readers[i]);
}

START_TEST(a_busy_client_spares_the_list_until_the_numbers_start_again)
{
    open_remote(LONGEST_LEASE_MS);
    node_make("/zklock/reused", ZOO_PERSISTENT);
    release(hold(remote, "reused", NULL));
    zklock_claim *claim = hold(remote, "reused", NULL), *others[8];
    proxy_cut(proxy);
    for (int i = 0; i < COUNT(others); i++)
        assert_ok(zklock_request(remote, textf("other/%d", i), NULL, ZKLOCK_FOREVER, &others[i]));
    assert_ok(zklock_release(claim, 0));
    proxy_heal(proxy);
    for (int i = 0; i < COUNT(others); i++) {
        assert_granted(others[i]);
        release(others[i]);
    }
    uint64_t before = client_stats(remote).requests;
    release(hold(remote, "reused", NULL));
    ck_assert_uint_eq(client_stats(remote).requests - before, 2);

    /* Under a new parent, a holder gets the very number that our last entry had. */
    ck_assert_int_eq(zoo_delete(zk, "/zklock/reused", -1), ZOK);
    node_make("/zklock/reused", ZOO_PERSISTENT);
    release(hold(a, "reused", NULL));
    release(hold(a, "reused", NULL));
    zklock_claim *holder = hold(a, "reused", NULL);
    claim = enqueue(remote, "reused", NULL);
    pass_on(holder, claim);
    release(claim);
    close_remote();
}

START_TEST(a_crowd_on_one_name_has_two_appends_on_their_way_and_no_more)
{
    open_remote(LONGEST_LEASE_MS);
    zklock_claim *claims[31] = {hold(remote, "crowd", NULL)};
    proxy_cut(proxy);
    uint64_t before = client_stats(remote).requests;
    for (int i = 1; i < COUNT(claims); i++)
        assert_ok(zklock_request(remote, "crowd", NULL, ZKLOCK_FOREVER, &claims[i]));
    ck_assert_uint_eq(client_stats(remote).requests - before, 2);
    proxy_heal(proxy);
    for (int i = 1; i < COUNT(claims); i++)
        pass_on(claims[i - 1], claims[i]);
    release(claims[COUNT(claims) - 1]);
    close_remote();
}

static void *release_set(void *set)
{
    assert_ok(zklock_release_all(set, ZKLOCK_FOREVER));
    return NULL;
}

START_TEST(a_set_is_released_in_one_round_trip)
{
    const char *names[] = {"set/x", "set/y", "set/z"};
    zklock_set *set = NULL;
    open_remote(LONGEST_LEASE_MS);
    assert_ok(zklock_acquire_all(remote, names, COUNT(names), NULL, PATIENCE_MS, &set));
    proxy_stall(proxy, PROXY_REPLIES);
    pthread_t releaser = thread_start(release_set, set);
    for (int i = 0; i < COUNT(names); i++)
        assert_eventually(queue_length(a, names[i]) == 0);
    ck_assert_int_eq(pthread_tryjoin_np(releaser, NULL), EBUSY);
    proxy_heal(proxy);
    pthread_join(releaser, NULL);
    close_remote();
}

static void fail_often(int thread)
{
    for (int i = 0; i < 10000 / 8; i++) {
        zklock_claim *claim = NULL;
        int timeout_ms = thread % 2;
        assert_status(zklock_acquire(b, "taken", NULL, timeout_ms, &claim),
                      timeout_ms ? ZKLOCK_TIMEOUT : ZKLOCK_BUSY);
    }
}

START_TEST(ten_thousand_failures_leave_no_node_and_no_watch)
{
    zklock_claim *holder = hold(a, "taken", NULL);
    threads_run(8, fail_often);
    assert_eventually(metric("zk_ephemerals_count") == 1);
    ck_assert_int_le(metric("zk_watch_count"), 2);
    release(holder);
    assert_eventually(metric("zk_watch_count") == 0);
}

enum { MANY = 20000 };
static zklock_claim *many[MANY];

START_TEST(a_claim_takes_under_a_kilobyte)
{
    enum { CLAIMS = 2000 };
    const zklock_options *options = _i ? OPTIONS(.mode = ZKLOCK_SHARED) : NULL;
    zklock_claim *holder = hold(a, "thin", NULL);
    size_t before = heap_in_use();
    for (int i = 0; i < CLAIMS; i++)
        assert_ok(zklock_request(b, "thin", options, ZKLOCK_FOREVER, &many[i]));
    assert_eventually(claims_queued(a, "thin") == 1 + CLAIMS);
    await_last_watch();
    ck_assert_uint_lt((heap_in_use() - before) / CLAIMS, 1024);
    for (int i = 0; i < CLAIMS; i++)
        assert_ok(zklock_release(many[i], 0));
    release(holder);
}

/* libzookeeper would send all their watches in one packet, which the server refuses above 1 MB. */
START_TEST(twenty_thousand_holds_survive_a_reconnect)
{
    open_remote(LONGEST_LEASE_MS);
    for (int i = 0; i < MANY; i++)
        assert_ok(zklock_request(remote, textf("many/%d", i), NULL, ZKLOCK_FOREVER, &many[i]));
    for (int i = 0; i < MANY; i++)
        assert_granted(many[i]);
    await_last_watch();
    proxy_reset(proxy);
    release(hold(remote, "afterwards", NULL));
    ck_assert_int_eq(zoo_delete(zk, only_child(textf("/zklock/many/%d", MANY - 1)), -1), ZOK);
    assert_eventually(!zklock_is_held(many[MANY - 1]));
    zklock_stats stats = client_stats(remote);
    ck_assert(stats.holding == MANY - 1 && stats.reconnects >= 1 && stats.expiries == 0);
    close_remote();
    for (int i = 0; i < MANY; i++)
        zklock_release(many[i], 0);
    assert_eventually(metric("zk_ephemerals_count") == 0);
}

/* The server logs the end of a session with all its paths, and cannot read a record above 2 MiB. */
START_TEST(the_server_survives_the_death_of_a_client_with_three_megabytes_of_locks)
{
    enum { LOCKS = 3000 };
    struct server *own = server_started(SERVER_ZOOKEEPER);
    proxy = proxy_new(own->port);
    zklock_client *client = client_open(server_url_at(own, proxy_port(proxy)), 4000);
    for (int i = 0; i < LOCKS; i++) {
        char name[ZKLOCK_NAME_MAX];
        snprintf(name, sizeof name, "%01000d", i);
        assert_ok(zklock_request(client, name, NULL, ZKLOCK_FOREVER, &many[i]));
    }
    assert_eventually(server_metric(own, "zk_ephemerals_count") == LOCKS);
    proxy_cut(proxy);
    assert_eventually(server_metric(own, "zk_ephemerals_count") == 0);
    server_restart(own);
    ck_assert_int_eq(server_metric(own, "zk_ephemerals_count"), 0);
    for (int i = 0; i < LOCKS; i++)
        zklock_release(many[i], 0);
    proxy_heal(proxy);
    client_close(client);
    proxy_free(proxy);
    server_free(own);
}

START_TEST(more_entries_on_one_name_than_a_session_can_bear_are_refused)
{
    enum { READERS = 2000 };
    char name[ZKLOCK_NAME_MAX];
    snprintf(name, sizeof name, "%01000d", 0);
    const zklock_options *shared = OPTIONS(.mode = ZKLOCK_SHARED);
    for (int i = 0; i < READERS; i++)
        assert_ok(zklock_request(a, name, shared, ZKLOCK_FOREVER, &many[i]));
    assert_status(zklock_wait(many[READERS - 1], PATIENCE_MS), ZKLOCK_UNSAFE);
    assert_error_has("more names or clients");
    assert_granted(many[READERS / 2]);
    for (int i = 0; i < READERS; i++)
        assert_ok(zklock_release(many[i], 0));
}

START_TEST(an_entry_beyond_the_budget_of_watches_learns_of_its_eviction)
{
    enum { READERS = 1000 };
    char name[ZKLOCK_NAME_MAX];
    snprintf(name, sizeof name, "%01000d", 1);
    for (int i = 0; i < READERS; i++)
        many[i] = hold(a, name, OPTIONS(.mode = ZKLOCK_SHARED));
    await_last_watch();
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(b, name, PATIENCE_MS, &queue));
    long woken = metric("zk_sum_node_deleted_watch_count");
    assert_ok(zklock_evict(b, name, queue->entries[READERS - 1]->id, PATIENCE_MS));
    assert_eventually(!zklock_is_held(many[READERS - 1]));
    ck_assert_int_eq(metric("zk_sum_node_deleted_watch_count"), woken);
    zklock_free(queue);
    for (int i = 0; i < READERS; i++)
        assert_status(zklock_release(many[i], 0), i < READERS - 1 ? ZKLOCK_OK : ZKLOCK_LOST);
}

Suite *test_suite(void)
{
    server = server_started(SERVER_ZOOKEEPER);
    TCase *tests = NULL;
    Suite *suite = operator_suite("costs", &tests);
    tcase_add_loop_test(tests, a_hand_over_costs_five_packets_however_long_the_queue, 0,
                        COUNT(queue_lengths));
    tcase_add_test(tests, a_long_queue_is_listed_once_in_many_turns);
    tcase_add_test(tests, waiting_costs_nothing_but_renewals);
    tcase_add_test(tests, a_hundred_readers_enter_without_a_hundred_lists);
    tcase_add_test(tests, a_busy_client_spares_the_list_until_the_numbers_start_again);
    tcase_add_test(tests, a_crowd_on_one_name_has_two_appends_on_their_way_and_no_more);
    tcase_add_test(tests, a_set_is_released_in_one_round_trip);
    tcase_add_test(tests, ten_thousand_failures_leave_no_node_and_no_watch);
    tcase_add_loop_test(tests, a_claim_takes_under_a_kilobyte, 0, 2);
    tcase_add_test(tests, twenty_thousand_holds_survive_a_reconnect);
    tcase_add_test(tests, the_server_survives_the_death_of_a_client_with_three_megabytes_of_locks);
    tcase_add_test(tests, more_entries_on_one_name_than_a_session_can_bear_are_refused);
    tcase_add_test(tests, an_entry_beyond_the_budget_of_watches_learns_of_its_eviction);
    return suite;
}
