/* A session's ups and downs on one server: late starts, lost replies, restarts and expiry. */
#include <zookeeper/proto.h>

#include <dlfcn.h>
#include <netdb.h>
#include <time.h>

#include "zookeeper/operator.h"

/* A request has its operation, the length of its path and the path, the first two in four bytes. */
static bool is_operation(char operation, const char *bytes, size_t size)
{
    const char *path = memmem(bytes, size, "/zklock/", 8);
    return path && path - bytes >= 8 && path[-5] == operation;
}

static bool is_create(const char *bytes, size_t size)
{
    return is_operation(ZOO_CREATE2_OP, bytes, size);
}

static bool is_delete(const char *bytes, size_t size)
{
    return is_operation(ZOO_DELETE_OP, bytes, size);
}

/* Puts a claim second in a queue, and cuts the link before its client hears of that. */
static zklock_claim *queue_unawares(const char *name)
{
    zklock_claim *claim = NULL;
    proxy_lose(proxy, (struct proxy_loss){PROXY_REPLIES, .matches = is_create, .then_cut = true});
    assert_ok(zklock_request(remote, name, NULL, ZKLOCK_FOREVER, &claim));
    assert_eventually(proxy_has_lost(proxy) && queue_length(a, name) == 2);
    return claim;
}

START_TEST(a_create_whose_reply_was_lost_is_adopted_in_its_place)
{
    open_remote(0);
    zklock_claim *holder = hold(a, "adopted", NULL), *claim = queue_unawares("adopted");
    zklock_claim *behind = enqueue(b, "adopted", NULL);
    proxy_heal(proxy);
    pass_on(holder, claim);
    ck_assert_int_eq(queue_length(remote, "adopted"), 2);
    pass_on(claim, behind);
    release(behind);
    close_remote();
}

START_TEST(a_create_whose_reply_was_lost_is_undone_if_its_claim_gave_up)
{
    open_remote(0);
    zklock_claim *holder = hold(a, "orphan", NULL), *claim = queue_unawares("orphan");
    assert_ok(zklock_release(claim, 0));
    proxy_heal(proxy);
    assert_eventually(queue_length(a, "orphan") == 1);
    ck_assert_uint_eq(client_stats(remote).expiries, 0);
    release(holder);
    close_remote();
}

START_TEST(a_lost_release_is_finished_with_no_further_call)
{
    open_remote(0);
    zklock_claim *holder = hold(remote, "freed", NULL), *waiter = enqueue(b, "freed", NULL);
    proxy_lose(proxy, (struct proxy_loss){_i ? PROXY_REPLIES : PROXY_REQUESTS, .matches = is_delete,
                                          .then_cut = true});
    zklock_status status = zklock_release(holder, 100);
    ck_assert(status == ZKLOCK_TIMEOUT || status == ZKLOCK_UNAVAILABLE);
    assert_eventually(proxy_has_lost(proxy));
    proxy_heal(proxy);
    assert_granted(waiter);
    ck_assert_uint_eq(client_stats(remote).expiries, 0);
    release(waiter);
    close_remote();
}

START_TEST(a_waiter_is_never_granted_on_a_node_that_has_expired)
{
    open_remote(2000);
    zklock_claim *holder = hold(a, "expired", NULL), *waiter = enqueue(remote, "expired", NULL);
    assert_waiting(waiter);
    /* The news of the release is on its way to the waiter, and arrives after the expiry. */
    proxy_cut(proxy);
    release(holder);
    holder = hold(b, "expired", NULL);
    proxy_heal(proxy);
    assert_eventually(queue_length(a, "expired") == 2);
    pass_on(holder, waiter);
    ck_assert_uint_eq(client_stats(remote).expiries, 1);
    release(waiter);
    close_remote();
}

enum { CLOSERS = 12 };
static zklock_client *closers[CLOSERS];

static void close_in_turn(int index)
{
    /* The later ones come at about the moment that the client hears of its expiry. */
    if (index % 2)
        assert_eventually(client_stats(closers[index]).expiries > 0);
    sleep_ms(index / 2);
    zklock_close(closers[index], PATIENCE_MS);
}

START_TEST(a_client_may_be_closed_just_as_its_session_expires)
{
    proxy = proxy_new(server->port);
    zklock_claim *obstacle = hold(a, "wanted", NULL), *holds[CLOSERS];
    struct waiter waiters[CLOSERS];
    for (int i = 0; i < CLOSERS; i++) {
        closers[i] = client_open(server_url_at(server, proxy_port(proxy)), 2000);
        holds[i] = hold(closers[i], "held", OPTIONS(.mode = ZKLOCK_SHARED));
        waiters[i] = (struct waiter){.client = closers[i], .name = "wanted"};
        waiter_start(&waiters[i]);
    }
    proxy_cut(proxy);
    assert_eventually(metric("zk_ephemerals_count") == 1);
    proxy_heal(proxy);
    threads_run(CLOSERS, close_in_turn);
    for (int i = 0; i < CLOSERS; i++) {
        assert_status(waiter_finish(&waiters[i]), ZKLOCK_CANCELLED);
        assert_status(zklock_release(holds[i], PATIENCE_MS), ZKLOCK_LOST);
    }
    assert_eventually(metric("zk_ephemerals_count") == 1);
    release(obstacle);
    proxy_free(proxy);
}

START_TEST(a_client_opened_before_its_server_connects_later)
{
    struct server *late = server_new(SERVER_ZOOKEEPER);
    zklock_client *client = client_begin(late->url, 0);
    zklock_claim *claim = NULL;
    assert_ok(zklock_request(client, "early", NULL, ZKLOCK_FOREVER, &claim));
    assert_status(zklock_ready(client, 100), ZKLOCK_UNAVAILABLE);
    assert_error_has(textf("127.0.0.1:%d", late->port));
    server_start(late);
    assert_granted(claim);
    release(claim);
    client_close(client);
    server_free(late);
}

START_TEST(the_lease_is_the_one_that_the_server_grants)
{
    zklock_client *client = client_open(server->url, 600000);
    zklock_claim *claim = hold(client, "clamped", NULL);
    ck_assert_int_eq(client_stats(client).lease_ms, 60000);
    ck_assert_int_le(zklock_remaining_ms(claim), 60000);
    release(claim);
    client_close(client);
}

START_TEST(addresses_work_as_people_type_them)
{
    int port = server->port;
    const char *urls[] = {
        textf("127.0.0.1:%d/zklock", port),
        textf("ZK://127.0.0.1:%d/zklock/", port),
        textf("zk://127.0.0.1:%d, 127.0.0.1:%d/zklock?lease_ms=10000", port, port),
    };
    zklock_claim *claim = hold(a, "typed", NULL);
    for (int i = 0; i < COUNT(urls); i++) {
        zklock_client *client = client_open(urls[i], 0);
        assert_status(try_once(client, "typed", NULL), ZKLOCK_BUSY);
        client_close(client);
    }
    zklock_client *rootless = client_open(textf("127.0.0.1:%d", port), 0);
    assert_status(try_once(rootless, "/zklock/typed", NULL), ZKLOCK_BUSY);
    client_close(rootless);
    release(claim);
}

static int64_t cpu_time_ms(void)
{
    return clock() * 1000 / CLOCKS_PER_SEC;
}

START_TEST(two_servers_that_are_down_are_not_tried_in_a_busy_loop)
{
    struct server *down[] = {server_new(SERVER_ZOOKEEPER), server_new(SERVER_ZOOKEEPER)};
    int64_t before = cpu_time_ms();
    zklock_client *client =
        client_begin(textf("127.0.0.1:%d,127.0.0.1:%d", down[0]->port, down[1]->port), 0);
    assert_status(zklock_ready(client, 1000), ZKLOCK_UNAVAILABLE);
    ck_assert_int_lt(cpu_time_ms() - before, 200);
    client_close(client);
    server_free(down[0]);
    server_free(down[1]);
}

static atomic_bool name_resolves;
static atomic_int lookups;

/* Stands in for DNS, for one name. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    if (!name || strcmp(name, "late.invalid") != 0)
        return real(name, service, req, pai);
    lookups++;
    return name_resolves ? real("127.0.0.1", service, req, pai) : EAI_NONAME;
}

START_TEST(a_client_connects_whenever_its_servers_name_comes_to_resolve)
{
    proxy = proxy_new(server->port);
    zklock_client *client = client_begin(textf("late.invalid:%d", proxy_port(proxy)), 6000);
    zklock_claim *claim = NULL;
    assert_ok(zklock_request(client, "late", NULL, ZKLOCK_FOREVER, &claim));
    assert_eventually(zklock_ready(client, 0) && strstr(zklock_last_error(), "cannot resolve"));
    name_resolves = true;
    assert_granted(claim);
    release(claim);

    name_resolves = false;
    proxy_reset(proxy);
    assert_eventually(!client_stats(client).connected);
    int before = lookups;
    assert_throughout(300, lookups - before < 1000);
    name_resolves = true;
    release(hold(client, "late", NULL));
    client_close(client);
    proxy_free(proxy);
}

static void *await_leader(void *client)
{
    zklock_queue *leader = NULL;
    assert_status(zklock_leader(client, "throne", NULL, ZKLOCK_FOREVER, &leader), ZKLOCK_CANCELLED);
    return NULL;
}

START_TEST(shutdown_ends_an_observers_wait_for_the_server)
{
    struct server *down = server_new(SERVER_ZOOKEEPER);
    zklock_client *client = client_begin(down->url, 0);
    pthread_t observer = thread_start(await_leader, client);
    assert_status(zklock_ready(client, 50), ZKLOCK_UNAVAILABLE);
    zklock_shutdown(client);
    pthread_join(observer, NULL);
    client_close(client);
    server_free(down);
}

static atomic_int log_calls;
static atomic_bool logging;

static void log_slowly(zklock_log_level level, const char *text, void *data)
{
    (void)level, (void)text, (void)data;
    logging = true;
    log_calls++;
    sleep_ms(20);
    logging = false;
}

START_TEST(the_log_callback_is_over_when_close_returns)
{
    zklock_client *client = NULL;
    zklock_claim *claims[20];
    assert_ok(zklock_open(server->url, CONFIG(.log = log_slowly, .log_level = ZKLOCK_LOG_DEBUG),
                          &client));
    for (int i = 0; i < COUNT(claims); i++)
        claims[i] = hold(client, textf("logged/%d", i), NULL);
    assert_eventually(log_calls > 0);
    assert_ok(zklock_close(client, 0));
    int calls = log_calls;
    assert_throughout(100, !logging && log_calls == calls);
    for (int i = 0; i < COUNT(claims); i++)
        assert_status(zklock_release(claims[i], PATIENCE_MS), ZKLOCK_LOST);
}

Suite *test_suite(void)
{
    server = server_started(SERVER_ZOOKEEPER);
    TCase *tests = NULL;
    Suite *suite = operator_suite("sessions", &tests);
    tcase_add_test(tests, a_create_whose_reply_was_lost_is_adopted_in_its_place);
    tcase_add_test(tests, a_create_whose_reply_was_lost_is_undone_if_its_claim_gave_up);
    tcase_add_loop_test(tests, a_lost_release_is_finished_with_no_further_call, 0, 2);
    tcase_add_test(tests, a_waiter_is_never_granted_on_a_node_that_has_expired);
    tcase_add_test(tests, a_client_may_be_closed_just_as_its_session_expires);
    tcase_add_test(tests, a_client_opened_before_its_server_connects_later);
    tcase_add_test(tests, the_lease_is_the_one_that_the_server_grants);
    tcase_add_test(tests, addresses_work_as_people_type_them);
    tcase_add_test(tests, two_servers_that_are_down_are_not_tried_in_a_busy_loop);
    tcase_add_test(tests, a_client_connects_whenever_its_servers_name_comes_to_resolve);
    tcase_add_test(tests, shutdown_ends_an_observers_wait_for_the_server);
    tcase_add_test(tests, the_log_callback_is_over_when_close_returns);
    return suite;
}
