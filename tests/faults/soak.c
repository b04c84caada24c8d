/* Many cycles with cancels and reconnects, and many names used once, leave nothing behind.
 *
 *     make soak CYCLES=10000000 NAMES=100000 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/support.h"

enum { STAGES = 10, THREADS = 8, LONGEST_BURST = 128, CYCLES_PER_RECONNECT = 10000 };

static struct server *server;
static struct proxy *proxy;
static pthread_mutex_t proxy_mutex = PTHREAD_MUTEX_INITIALIZER;
static zklock_client *clients[2]; /* the second is behind the proxy */
static atomic_long cycles, cancels, names_used;
static long cycles_wanted, names_wanted;
static atomic_int inside[2];

/* Check's assertions would log each pass, which is too much here. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("%s is false (last error: %s)", #condition, zklock_last_error());         \
    } while (0)

static void cancel_one(zklock_client *client, const char *name, int after_ms)
{
    zklock_claim *claim = NULL;
    REQUIRE(zklock_request(client, name, NULL, ZKLOCK_FOREVER, &claim) == ZKLOCK_OK);
    zklock_wait(claim, after_ms);
    cancels++;
    zklock_cancel(claim);
    REQUIRE(zklock_release(claim, 0) == ZKLOCK_OK);
}

static void use_and_release(zklock_claim *claim, int lock)
{
    REQUIRE(zklock_wait(claim, PATIENCE_MS) == ZKLOCK_OK);
    REQUIRE(++inside[lock] == 1);
    long number = cycles++;
    if (number % CYCLES_PER_RECONNECT == CYCLES_PER_RECONNECT / 2) {
        pthread_mutex_lock(&proxy_mutex);
        proxy_reset(proxy);
        pthread_mutex_unlock(&proxy_mutex);
    }
    inside[lock]--;
    REQUIRE(zklock_release(claim, number % 7 ? 0 : PATIENCE_MS) == ZKLOCK_OK);
}

/* Claims come alone and in bursts, with one that is cancelled in their midst. */
static void cycle(int thread)
{
    zklock_client *client = clients[thread % 2];
    int lock = thread / 2 % 2;
    const char *name = lock ? "one" : "other";
    unsigned seed = (unsigned)(thread + cycles);
    while (cycles < cycles_wanted) {
        zklock_claim *claims[LONGEST_BURST];
        int count = rand_r(&seed) % 4 ? 1 + rand_r(&seed) % LONGEST_BURST : 1;
        for (int i = 0; i < count; i++) {
            if (i == count / 2)
                cancel_one(client, name, 0);
            REQUIRE(zklock_request(client, name, NULL, ZKLOCK_FOREVER, &claims[i]) == ZKLOCK_OK);
        }
        cancel_one(client, name, count % 2);
        for (int i = 0; i < count; i++)
            use_and_release(claims[i], lock);
    }
}

/* Every fourth name also has a waiter, whose watch could be left behind. */
static void use_names(int thread)
{
    for (long number; (number = names_used++) < names_wanted;) {
        const char *name = textf("once/%ld/%ld", number / 100, number);
        zklock_claim *claim = NULL;
        REQUIRE(zklock_acquire(clients[thread % 2], name, NULL, PATIENCE_MS, &claim) == ZKLOCK_OK);
        if (number % 4 == 0)
            cancel_one(clients[!(thread % 2)], name, 5);
        REQUIRE(zklock_release(claim, 0) == ZKLOCK_OK);
    }
    names_used--;
}

static long resident_kilobytes(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(strchr(text, ' '), NULL, 10) * (getpagesize() / 1024);
}

static void run_stage(int stage, long most_znodes)
{
    cycles_wanted = number_from_environment("CYCLES", 50000) * stage / STAGES;
    names_wanted = number_from_environment("NAMES", 2000) * stage / STAGES;
    threads_run(THREADS, cycle);
    threads_run(4 * THREADS, use_names);
    assert_eventually(server_metric(server, "zk_ephemerals_count") == 0);
    assert_eventually(server_metric(server, "zk_watch_count") == 0);
    /* Waiting for the server's sweep of empty parents takes a second or two. */
    if (stage == STAGES || getenv("CYCLES"))
        assert_eventually(server_metric(server, "zk_znode_count") <= most_znodes);
    printf("%10ld %9ld %9" PRIu64 " %10" PRIu64 " %7ld %10zu %11ld %4d %6ld %7ld\n", (long)cycles,
           (long)cancels, client_stats(clients[0]).requests + client_stats(clients[1]).requests,
           client_stats(clients[1]).reconnects, (long)names_used, heap_in_use(),
           resident_kilobytes(), open_descriptors(), server_metric(server, "zk_znode_count"),
           server_metric(server, "zk_watch_count"));
    fflush(stdout);
}

START_TEST(memory_descriptors_znodes_and_watches_stay_flat)
{
    server = server_started(SERVER_ZOOKEEPER);
    proxy = proxy_new(server->port);
    long most_znodes = server_metric(server, "zk_znode_count") + 1; /* the root stays */
    clients[0] = client_open(server->url, 60000);
    clients[1] = client_open(server_url_at(server, proxy_port(proxy)), 60000);
    printf("    cycles   cancels  requests reconnects   names heap bytes resident KB  fds "
           "znodes watches\n");
    run_stage(1, most_znodes);
    size_t heap = heap_in_use();
    int descriptors = open_descriptors();
    for (int stage = 2; stage <= STAGES; stage++)
        run_stage(stage, most_znodes);
    ck_assert_uint_lt(heap_in_use(), heap + HEAP_DRIFT);
    ck_assert_int_le(open_descriptors(), descriptors);
    ck_assert_uint_gt(client_stats(clients[1]).reconnects, 0);
    client_close(clients[0]);
    client_close(clients[1]);
    proxy_free(proxy);
    server_free(server);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("soak");
    TCase *tests = tcase_create("soak");
    if (getenv("CYCLES") || getenv("NAMES"))
        tcase_set_timeout(tests, 0);
    tcase_add_test(tests, memory_descriptors_znodes_and_watches_stay_flat);
    suite_add_tcase(suite, tests);
    return suite;
}
