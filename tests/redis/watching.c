/* How a client learns that entries have left, and what that costs while none does. */
#include "redis/rig.h"

enum { HOLDS = 2500 }; /* more than two counts can look for */

static zklock_claim *holds[HOLDS];

static zklock_client *hold_many(void)
{
    zklock_client *client = client_open(redis->url, 0);
    for (int i = 0; i < HOLDS; i++)
        assert_ok(zklock_request(client, textf("job%d", i), NULL, ZKLOCK_FOREVER, &holds[i]));
    for (int i = 0; i < HOLDS; i++)
        assert_granted(holds[i]);
    return client;
}

static int count_lost(void)
{
    int lost = 0;
    for (int i = 0; i < HOLDS; i++)
        lost += !zklock_is_held(holds[i]);
    return lost;
}

static void let_go(zklock_client *client)
{
    for (int i = 0; i < HOLDS; i++)
        zklock_release(holds[i], 0);
    client_close(client);
}

static void evict_holder(zklock_client *client, const char *name)
{
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(client, name, PATIENCE_MS, &queue));
    assert_ok(zklock_evict(client, name, queue->entries[0]->id, PATIENCE_MS));
    zklock_free(queue);
}

/* A count takes one HLEN, and a roll call one HKEYS. */
static void await_counts(long counts)
{
    long before = calls_of("hlen");
    assert_eventually(calls_of("hlen") >= before + counts);
}

START_TEST(idle_holds_cost_one_script_however_many_they_are)
{
    zklock_client *client = hold_many();
    release(hold(client, "brief", NULL));
    long scripts = calls_of("evalsha"), counts = calls_of("hlen"), rolls = calls_of("hkeys");
    await_counts(3);
    scripts = calls_of("evalsha") - scripts;
    counts = calls_of("hlen") - counts;
    ck_assert_int_le(scripts, 3 * counts); /* some are renewals */
    ck_assert_int_eq(calls_of("hkeys"), rolls);
    let_go(client);
}
END_TEST

START_TEST(an_evicted_holder_is_sent_a_message)
{
    zklock_client *client = client_open(redis->url, 0), *evictor = client_open(redis->url, 0);
    zklock_claim *claim = hold(client, "job", NULL);
    evict_holder(evictor, "job");
    ck_assert_int_eq(calls_of("publish"), 1);
    assert_eventually(!zklock_is_held(claim));
    zklock_release(claim, 0);
    client_close(client);
    client_close(evictor);
}
END_TEST

/* The client removes another's entry meanwhile, which must not make up for its own. */
START_TEST(an_eviction_that_is_not_published_takes_one_roll_call)
{
    ask(redis, "ACL SETUSER default -publish");
    zklock_client *client = hold_many(), *other = client_open(redis->url, 0);
    zklock_claim *theirs = hold(other, "theirs", NULL);
    long rolls = calls_of("hkeys");
    evict_holder(client, "theirs");
    evict_holder(other, "job7");
    assert_eventually(!zklock_is_held(holds[7]) && !zklock_is_held(theirs));
    await_counts(2);
    ck_assert_int_eq(count_lost(), 1);
    ck_assert_int_eq(calls_of("hkeys"), rolls + 2); /* one for each client */
    zklock_release(theirs, 0);
    client_close(other);
    let_go(client);
}
END_TEST

START_TEST(every_queue_that_is_deleted_by_hand_is_missed)
{
    zklock_client *client = hold_many();
    ask(redis, "EVAL redis.call('DEL',unpack(redis.call('KEYS','zklock:queue:*7'))) 0");
    assert_eventually(count_lost() == HOLDS / 10);
    let_go(client);
}
END_TEST

TCase *watching_cases(void)
{
    TCase *cases = case_with_server("watching");
    tcase_add_test(cases, idle_holds_cost_one_script_however_many_they_are);
    tcase_add_test(cases, an_evicted_holder_is_sent_a_message);
    tcase_add_test(cases, an_eviction_that_is_not_published_takes_one_roll_call);
    tcase_add_test(cases, every_queue_that_is_deleted_by_hand_is_missed);
    return cases;
}
