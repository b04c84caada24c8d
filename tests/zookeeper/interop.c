/* Sharing a lock with the real Curator, go-zookeeper and kazoo.
 *
 * Each runs as a peer process that reads "lock PATH", "read PATH" or "release", and writes an empty
 * line when it has done that. */
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/support.h"

enum library { CURATOR, GO, KAZOO, LIBRARIES };

static const char *const commands[] = {
    [CURATOR] = "cd /usr/share/java && exec java -XX:TieredStopAtLevel=1 -cp zookeeper.jar:"
                "slf4j-nop.jar:guava.jar:curator-client.jar:curator-framework.jar:"
                "curator-recipes.jar \"$1/CuratorPeer.java\" \"$2\"",
    [GO] = "GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=\"$3/go\" CGO_ENABLED=0 "
           "go build -o \"$3/peer\" \"$1/go_peer.go\" && exec \"$3/peer\" \"$2\"",
    [KAZOO] = "exec /usr/bin/python3 \"$1/kazoo_peer.py\" \"$2\"",
};

static struct server *server;
static int peers[LIBRARIES];
static zklock_client *as_curator, *as_kazoo;
static char name[32];

struct launch {
    enum library library;
    int socket;
};

static int become_peer(void *data)
{
    const struct launch *launch = data;
    dup2(launch->socket, STDIN_FILENO);
    dup2(launch->socket, STDOUT_FILENO);
    return execute((const char *[]){"sh", "-c", commands[launch->library], "sh",
                                    source_path("tests/zookeeper/peers"),
                                    textf("127.0.0.1:%d", server->port), server->directory, NULL});
}

static void start_peer(enum library library)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        die("socketpair: %m");
    child_start(become_peer, &(struct launch){library, ends[1]});
    close(ends[1]);
    peers[library] = ends[0];
}

static void tell(enum library library, const char *order)
{
    dprintf(peers[library], "%s /zklock/%s\n", order, name);
}

static bool has_done_it(enum library library, int timeout_ms)
{
    if (poll(&(struct pollfd){.fd = peers[library], .events = POLLIN}, 1, timeout_ms) == 0)
        return false;
    ck_assert_msg(read(peers[library], &(char){0}, 1) == 1, "the peer has ended: is it installed?");
    return true;
}

static void make(enum library library, const char *order)
{
    tell(library, order);
    ck_assert(has_done_it(library, 3 * PATIENCE_MS));
}

static void open_clients(void)
{
    snprintf(name, sizeof name, "shared/%d", getpid());
    as_curator = client_open(server->url, 0);
    as_kazoo = client_open(textf("%s?naming=kazoo", server->url), 0);
}

static void close_clients(void)
{
    client_close(as_curator);
    client_close(as_kazoo);
}

static zklock_client *client_for(enum library library)
{
    return library == KAZOO ? as_kazoo : as_curator;
}

START_TEST(each_waits_its_turn_for_the_other)
{
    enum library library = _i / 2;
    zklock_client *client = client_for(library);
    const zklock_options *options = OPTIONS(.mode = _i % 2 ? ZKLOCK_SHARED : ZKLOCK_EXCLUSIVE);
    make(library, "lock");
    zklock_claim *first = enqueue(client, name, options);
    assert_waiting(first);
    make(library, "release");
    assert_granted(first);

    tell(library, "lock");
    assert_eventually(queue_length(client, name) == 2);
    zklock_claim *last = enqueue(client, name, options);
    ck_assert(!has_done_it(library, 100));
    release(first);
    ck_assert(has_done_it(library, PATIENCE_MS));
    assert_waiting(last);
    make(library, "release");
    assert_granted(last);
    release(last);
}

static enum library rival;
static atomic_int inside, rival_turns, own_turns;

static void be_inside(atomic_int *turns)
{
    ck_assert_int_eq(++inside, 1);
    sleep_ms(1);
    inside--;
    ++*turns;
}

static void contend(int thread)
{
    while (rival_turns < 40 || own_turns < 40) {
        if (thread == 0) {
            make(rival, "lock");
            be_inside(&rival_turns);
            make(rival, "release");
        } else {
            zklock_claim *claim = hold(client_for(rival), name, NULL);
            be_inside(&own_turns);
            assert_ok(zklock_release(claim, 0));
        }
    }
}

START_TEST(under_contention_they_exclude_each_other)
{
    rival = _i;
    threads_run(5, contend);
}

START_TEST(kazoos_readers_share_with_ours)
{
    make(KAZOO, "read");
    assert_ok(try_once(as_kazoo, name, OPTIONS(.mode = ZKLOCK_SHARED)));
    assert_status(try_once(as_kazoo, name, NULL), ZKLOCK_BUSY);
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(as_kazoo, name, PATIENCE_MS, &queue));
    const zklock_entry *entry = queue->entries[0];
    ck_assert_str_eq(entry->note, "kazoo's identifier");
    ck_assert(entry->mode == ZKLOCK_SHARED && entry->holds && !entry->pid && !*entry->host);
    zklock_free(queue);
    make(KAZOO, "release");
}

static const struct {
    enum library library;
    const char *order;
    zklock_client **client;
    const char *remedy;
} bad_mixes[] = {
    {KAZOO, "lock", &as_curator, "add naming=kazoo"},
    {CURATOR, "lock", &as_kazoo, "remove naming=kazoo"},
    {GO, "lock", &as_kazoo, "remove naming=kazoo"},
    {CURATOR, "read", &as_curator, "InterProcessMutex"},
};

START_TEST(a_mix_that_cannot_exclude_is_refused_with_its_remedy)
{
    zklock_claim *claim = NULL;
    make(bad_mixes[_i].library, bad_mixes[_i].order);
    assert_status(zklock_acquire(*bad_mixes[_i].client, name, NULL, PATIENCE_MS, &claim),
                  ZKLOCK_MISMATCH);
    assert_error_has(bad_mixes[_i].remedy);
    make(bad_mixes[_i].library, "release");
    release(hold(*bad_mixes[_i].client, name, NULL));
}

START_TEST(a_holder_keeps_its_hold_when_the_mix_shows)
{
    zklock_claim *holder = hold(as_curator, name, NULL), *waiter = NULL;
    make(KAZOO, "lock"); /* it walks past our node */
    assert_ok(zklock_request(as_curator, name, NULL, ZKLOCK_FOREVER, &waiter));
    assert_status(zklock_wait(waiter, PATIENCE_MS), ZKLOCK_MISMATCH);
    ck_assert(zklock_is_held(holder));
    make(KAZOO, "release");
    release(waiter);
    release(holder);
}

Suite *test_suite(void)
{
    server = server_started(SERVER_ZOOKEEPER);
    for (enum library library = 0; library < LIBRARIES; library++)
        start_peer(library);
    Suite *suite = suite_create("interop");
    TCase *tests = tcase_create("interop");
    tcase_add_checked_fixture(tests, open_clients, close_clients);
    tcase_add_loop_test(tests, each_waits_its_turn_for_the_other, 0, 2 * LIBRARIES);
    tcase_add_loop_test(tests, under_contention_they_exclude_each_other, 0, LIBRARIES);
    tcase_add_test(tests, kazoos_readers_share_with_ours);
    tcase_add_loop_test(tests, a_mix_that_cannot_exclude_is_refused_with_its_remedy, 0,
                        COUNT(bad_mixes));
    tcase_add_test(tests, a_holder_keeps_its_hold_when_the_mix_shows);
    suite_add_tcase(suite, tests);
    return suite;
}
