/* On three servers, a holder that is out of touch knows before anyone else is granted its lock. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "support/support.h"

enum { LEASE_MS = 3000 };

static struct ensemble *ensemble;
static int leader, follower, bystander;
static char name[32];

static void prepare(void)
{
    leader = ensemble_restore(ensemble);
    follower = (leader + 1) % MEMBERS;
    bystander = (leader + 2) % MEMBERS;
    snprintf(name, sizeof name, "lock-%lld-x", (long long)now_ms());
}

static zklock_client *open_at(int member, int lease_ms)
{
    return client_open(ensemble_url_through(&ensemble->doors[member], 1), lease_ms);
}

static void stall_requests(void)
{
    proxy_stall(ensemble->doors[follower], PROXY_REQUESTS);
}

static void cut_off_follower(void)
{
    ensemble_peer_links(ensemble, follower, proxy_cut);
}

static void mute_follower(void)
{
    proxy_stall(ensemble->links[follower][leader][0], PROXY_REQUESTS);
}

static void cut_off_leader(void)
{
    ensemble_peer_links(ensemble, leader, proxy_cut);
}

/* The followers elect another at once, while the old leader goes on answering. */
static void depose_leader(void)
{
    ensemble_peer_links(ensemble, leader, proxy_strand);
}

static void stay_idle(void)
{
    sleep_ms(LEASE_MS / 6 - 60);
}

/* Not quite long enough for libzookeeper to drop the connection. */
static int freeze_parent(void *data)
{
    (void)data;
    kill(getppid(), SIGSTOP);
    sleep_ms(LEASE_MS * 11 / 20);
    return kill(getppid(), SIGCONT);
}

static void be_frozen(void)
{
    sleep_ms(30); /* for the renewal's reply */
    ck_assert_int_eq(child_wait(child_start(freeze_parent, NULL)), 0);
}

static const struct {
    const int *member; /* the holder's server */
    void (*keep_quiet)(void);
    void (*inflict)(void);
} faults[] = {
    {&follower, stay_idle, stall_requests}, {&follower, be_frozen, cut_off_follower},
    {&follower, stay_idle, mute_follower},  {&leader, stay_idle, cut_off_leader},
    {&leader, stay_idle, depose_leader},
};

static void await_renewal(zklock_client *client)
{
    uint64_t requests = client_stats(client).requests;
    assert_eventually(client_stats(client).requests > requests);
}

/* Votes can get round the proxies, so a leader that had stepped down behind a cut could win every
 * election, and never be reached. */
static void *retire_old_leader(void *successor)
{
    if (successor && zklock_wait(successor, ENSEMBLE_SYNC_LIMIT_MS - 1000) == ZKLOCK_PENDING)
        server_freeze(ensemble->servers[leader]);
    return NULL;
}

/* The fault follows the grant at once, and the grant a quiet spell. That is the worst moment: the
 * leader has not yet been told that the session is in use again. */
START_TEST(the_holder_knows_first)
{
    struct changes told = {0};
    zklock_client *cut_off = open_at(*faults[_i].member, LEASE_MS), *other = open_at(bystander, 0);
    zklock_claim *keeps_parent = hold(other, textf("%s/nested", name), NULL);
    await_renewal(cut_off);
    faults[_i].keep_quiet();
    zklock_claim *holder = hold(cut_off, name, RECORDED(&told)), *successor = NULL;
    faults[_i].inflict();
    assert_ok(zklock_release(keeps_parent, 0));
    assert_ok(zklock_request(other, name, NULL, ZKLOCK_FOREVER, &successor));
    pthread_t retirer =
        thread_start(retire_old_leader, faults[_i].member == &leader ? successor : NULL);
    await_takeover(holder, successor);
    pthread_join(retirer, NULL);
    assert_told(&told, 2, ZKLOCK_LOST);

    ensemble_restore(ensemble);
    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
    assert_status(try_once(other, name, OPTIONS(.mode = ZKLOCK_SHARED)), ZKLOCK_BUSY);
    release(successor);
    release(hold(cut_off, name, NULL));
    client_close(cut_off);
    client_close(other);
}

/* Its session lives on, and it may still be working, so its node stays until it lets go. */
START_TEST(a_holder_that_hears_nothing_is_lost_but_keeps_others_out)
{
    zklock_client *deaf = open_at(follower, LEASE_MS), *other = open_at(bystander, 0);
    zklock_claim *holder = hold(deaf, name, NULL), *successor = enqueue(other, name, NULL);
    proxy_stall(ensemble->doors[follower], PROXY_REPLIES);
    assert_eventually(!zklock_is_held(holder));
    assert_status(zklock_wait(successor, 0), ZKLOCK_PENDING);
    proxy_heal(ensemble->doors[follower]);
    release(hold(deaf, "proof-of-life", NULL));
    ck_assert(!zklock_is_held(holder));
    if (client_stats(deaf).expiries == 0)
        assert_waiting(successor);
    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
    assert_granted(successor);
    release(successor);
    client_close(deaf);
    client_close(other);
}

/* The follower has the create, and passes it on only after the client has gone elsewhere. */
START_TEST(a_create_that_is_held_up_between_servers_leaves_no_second_node)
{
    struct proxy *door = proxy_new(ensemble->servers[follower]->port);
    zklock_client *client = client_open(ensemble_url_through(&door, 1), 0);
    zklock_client *other = open_at(bystander, 0);
    zklock_claim *holder = hold(other, name, NULL), *claim = NULL;
    mute_follower();
    assert_ok(zklock_request(client, name, NULL, ZKLOCK_FOREVER, &claim));
    assert_waiting(claim);
    proxy_retarget(door, ensemble->servers[bystander]->port);
    proxy_reset(door);
    assert_eventually(queue_length(other, name) == 2);
    ensemble_restore(ensemble);
    pass_on(holder, claim);
    release(claim);
    release(hold(other, name, NULL));
    client_close(client);
    client_close(other);
    proxy_free(door);
}

static int count_holders(zklock_claim **claims, int count)
{
    int holders = 0;
    for (int i = 0; i < count; i++)
        holders += zklock_is_held(claims[i]);
    return holders;
}

/* The sessions and their nodes come back with the servers, but the old leader's term is over. */
START_TEST(an_outage_longer_than_the_lease_ends_with_one_new_leader)
{
    zklock_client *clients[3];
    zklock_claim *claims[3];
    for (int i = 0; i < 3; i++) {
        clients[i] = client_open(ensemble->url, LEASE_MS);
        claims[i] = enqueue(clients[i], name, OPTIONS(.note = textf("%d", i)));
    }
    assert_granted(claims[0]);
    for (int member = 0; member < MEMBERS; member++)
        server_kill(ensemble->servers[member]);
    sleep_ms(LEASE_MS);
    ck_assert_int_eq(count_holders(claims, 3), 0);
    ensemble_restore(ensemble);
    release(hold(clients[0], "proof-of-life", NULL));
    ck_assert(!zklock_is_held(claims[0]));
    int64_t old_token = zklock_token(claims[0]);
    assert_status(zklock_resign(claims[0], PATIENCE_MS), ZKLOCK_LOST);

    assert_eventually(count_holders(claims + 1, 2) > 0);
    assert_throughout(200, count_holders(claims + 1, 2) == 1);
    int winner = zklock_is_held(claims[1]) ? 1 : 2;
    zklock_queue *seen = NULL;
    assert_ok(zklock_leader(clients[0], name, NULL, PATIENCE_MS, &seen));
    ck_assert_str_eq(seen->entries[0]->note, textf("%d", winner));
    ck_assert_int_gt(zklock_token(claims[winner]), old_token);
    zklock_free(seen);
    pass_on(claims[winner], claims[3 - winner]);
    release(claims[3 - winner]);
    for (int i = 0; i < 3; i++)
        client_close(clients[i]);
}

Suite *test_suite(void)
{
    ensemble = ensemble_started();
    Suite *suite = suite_create("partitions");
    TCase *tests = tcase_create("partitions");
    tcase_add_checked_fixture(tests, prepare, NULL);
    tcase_add_loop_test(tests, the_holder_knows_first, 0, COUNT(faults));
    tcase_add_test(tests, a_holder_that_hears_nothing_is_lost_but_keeps_others_out);
    tcase_add_test(tests, a_create_that_is_held_up_between_servers_leaves_no_second_node);
    tcase_add_test(tests, an_outage_longer_than_the_lease_ends_with_one_new_leader);
    suite_add_tcase(suite, tests);
    return suite;
}
