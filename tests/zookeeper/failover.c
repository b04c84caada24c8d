/* With default settings, trouble on one server of three costs no hold and no place in a queue. */
#include "support/support.h"

enum { CLIENTS = 8 };

static struct ensemble *ensemble;
static zklock_client *clients[CLIENTS];
static zklock_claim *holds[CLIENTS];  /* each on a lock of its own */
static zklock_claim *places[CLIENTS]; /* all in one queue */

/* libzookeeper shuffles its servers, so open clients until one picks the member. */
static zklock_client *open_on(int member, const char *url)
{
    for (;;) {
        int before = proxy_connections(ensemble->doors[member]);
        zklock_client *client = client_open(url, 0);
        if (proxy_connections(ensemble->doors[member]) > before)
            return client;
        client_close(client);
    }
}

/* Half the clients know all three servers, and half know only two. */
static void gather_on(int member, int test)
{
    for (int i = 0; i < CLIENTS; i++) {
        struct proxy *pair[] = {ensemble->doors[member],
                                ensemble->doors[(member + 1 + i / 2 % 2) % MEMBERS]};
        clients[i] = open_on(member, i % 2 ? ensemble->url : ensemble_url_through(pair, 2));
        holds[i] = hold(clients[i], textf("own/%d/%d", test, i), NULL);
        places[i] = enqueue(clients[i], textf("queue/%d", test), NULL);
    }
}

static void kill_leader(int leader)
{
    server_kill(ensemble->servers[leader]);
}

static void restart_each_in_turn(int leader)
{
    for (int i = 0; i < MEMBERS; i++) {
        server_stop(ensemble->servers[(leader + i) % MEMBERS]);
        ensemble_restore(ensemble);
    }
}

static void silence(int follower)
{
    server_freeze(ensemble->servers[follower]);
}

/* It goes on answering pings and reads. */
static void cut_off_from_peers(int follower)
{
    ensemble_peer_links(ensemble, follower, proxy_cut);
}

static const struct {
    void (*inflict)(int member);
    bool on_leader;
} troubles[] = {{kill_leader, true},
                {restart_each_in_turn, true},
                {silence, false},
                {cut_off_from_peers, false}};

/* A promise that reaches a whole lease past a moment rests on a renewal that began after it. */
static bool is_renewed_since(int64_t moment, int index)
{
    ck_assert_msg(zklock_is_held(holds[index]), "client %d lost its hold", index);
    return now_ms() + zklock_remaining_ms(holds[index]) >
           moment + client_stats(clients[index]).lease_ms * 99 / 100;
}

START_TEST(nobody_loses_a_hold_or_a_place)
{
    int member = (ensemble_restore(ensemble) + !troubles[_i].on_leader) % MEMBERS;
    gather_on(member, _i);
    /* The lease is at its shortest just before a renewal, and a new session's is longer. */
    sleep_ms(2000);
    int64_t start = now_ms();
    troubles[_i].inflict(member);
    for (int i = 0; i < CLIENTS; i++)
        assert_eventually(is_renewed_since(start, i));

    ck_assert_int_eq(queue_length(clients[0], textf("queue/%d", _i)), CLIENTS);
    for (int i = 1; i < CLIENTS; i++)
        pass_on(places[i - 1], places[i]);
    release(places[CLIENTS - 1]);
    for (int i = 0; i < CLIENTS; i++) {
        zklock_stats stats = client_stats(clients[i]);
        ck_assert(stats.reconnects > 0 && stats.expiries == 0 && stats.losses == 0);
        release(holds[i]);
        client_close(clients[i]);
    }
}

Suite *test_suite(void)
{
    ensemble = ensemble_started();
    Suite *suite = suite_create("failover");
    TCase *tests = tcase_create("failover");
    tcase_add_loop_test(tests, nobody_loses_a_hold_or_a_place, 0, COUNT(troubles));
    suite_add_tcase(suite, tests);
    return suite;
}
