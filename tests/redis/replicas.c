/* A primary with a real replica, and failovers between them. */
#include "redis/rig.h"

START_TEST(a_replica_is_unsafe)
{
    struct server *replica = replica_of(redis, redis->port);
    assert_turned_away(replica->url, ZKLOCK_UNSAFE, "is a replica");
    ask(replica, "CONFIG SET replica-read-only no");
    assert_turned_away(replica->url, ZKLOCK_UNSAFE, "is a replica");
    server_free(replica);
}
END_TEST

START_TEST(a_grant_waits_for_the_replica)
{
    zklock_client *client = client_open(redis->url, LEASE_MS);
    struct proxy *stream = proxy_new(redis->port);
    struct server *replica = replica_of(redis, proxy_port(stream));
    assert_eventually(*ask(redis, "HGET zklock:state replicas") == '1');

    proxy_cut(stream);
    zklock_claim *claim = NULL;
    assert_ok(zklock_request(client, "job", NULL, ZKLOCK_FOREVER, &claim));
    assert_eventually(zklock_ready(client, 0) == ZKLOCK_UNAVAILABLE &&
                      strstr(zklock_last_error(), "only 0 of this Redis's 1 replicas"));
    assert_status(zklock_wait(claim, 0), ZKLOCK_PENDING);

    proxy_heal(stream);
    assert_ok(zklock_wait(claim, PATIENCE_MS));
    ck_assert_str_eq(ask(replica, "ZCARD zklock:queue:job"), "1");
    release(claim);
    client_close(client);
    server_free(replica);
    proxy_free(stream);
}
END_TEST

/* The old primary stays up, and its holder stays connected to it. */
START_TEST(a_deposed_primary_neither_renews_nor_grants)
{
    struct server *replica = replica_of(redis, redis->port);
    zklock_client *a = client_open(redis->url, LEASE_MS);
    zklock_claim *old = hold(a, "job", NULL), *other = NULL;
    ask(replica, "REPLICAOF NO ONE");
    assert_ok(zklock_request(a, "other", NULL, ZKLOCK_FOREVER, &other));
    assert_eventually(!zklock_is_held(old));
    assert_status(zklock_wait(other, 0), ZKLOCK_PENDING);

    /* Only init lowers the number of replicas. */
    assert_ok(zklock_init(a, PATIENCE_MS));
    assert_ok(zklock_wait(other, PATIENCE_MS));
    release(other);
    assert_status(zklock_release(old, PATIENCE_MS), ZKLOCK_LOST);
    client_close(a);
    server_free(replica);
}
END_TEST

/* The replica misses the grant because no renewal has counted it yet. */
START_TEST(a_promoted_replica_that_missed_a_grant_holds_off)
{
    struct proxy *door = proxy_new(redis->port), *stream = proxy_new(redis->port);
    zklock_client *a = client_open(server_url_at(redis, proxy_port(door)), 50000);
    assert_ok(zklock_stock_set(a, "seats", 5, PATIENCE_MS));
    struct server *replica = replica_of(redis, proxy_port(stream));
    proxy_cut(stream);
    zklock_claim *old = hold(a, "job", NULL), *new = NULL;
    ask(replica, "REPLICAOF NO ONE");
    ck_assert_str_eq(ask(replica, "EXISTS zklock:queue:job"), "0");

    zklock_client *b = client_open(replica->url, LEASE_MS);
    assert_ok(zklock_request(b, "job", NULL, ZKLOCK_FOREVER, &new));
    assert_status(zklock_wait(new, GLANCE_MS), ZKLOCK_PENDING);
    ck_assert(zklock_is_held(old));
    int64_t left = 0;
    assert_status(zklock_stock_get(b, "seats", PATIENCE_MS, &left), ZKLOCK_UNSAFE);

    proxy_retarget(door, replica->port);
    proxy_reset(door);
    assert_eventually(!zklock_is_held(old));
    store_init(replica->url);
    assert_ok(zklock_wait(new, PATIENCE_MS));
    ck_assert_int_gt(zklock_token(new), zklock_token(old));
    ck_assert_int_eq(queue_length(a, "job"), 1);
    assert_ok(zklock_stock_get(b, "seats", PATIENCE_MS, &left));
    ck_assert_int_eq(left, 5);

    assert_status(zklock_release(old, PATIENCE_MS), ZKLOCK_LOST);
    release(new);
    client_close(a);
    client_close(b);
    server_free(replica);
    proxy_free(door);
    proxy_free(stream);
}
END_TEST

/* It is the same process throughout, so its run_id shows nothing. */
START_TEST(a_primary_that_was_a_replica_meanwhile_holds_off)
{
    struct server *other = replica_of(redis, redis->port);
    ask(other, "REPLICAOF NO ONE");
    ask(redis, "REPLICAOF 127.0.0.1 %d", other->port);
    assert_eventually(strstr(ask(redis, "INFO replication"), "master_link_status:up"));
    ask(redis, "REPLICAOF NO ONE");

    zklock_client *client = client_open(redis->url, 0);
    assert_withheld(client);
    client_close(client);
    server_free(other);
}
END_TEST

TCase *replica_cases(void)
{
    TCase *cases = case_with_server("replicas");
    tcase_add_test(cases, a_replica_is_unsafe);
    tcase_add_test(cases, a_grant_waits_for_the_replica);
    tcase_add_test(cases, a_deposed_primary_neither_renews_nor_grants);
    tcase_add_test(cases, a_promoted_replica_that_missed_a_grant_holds_off);
    tcase_add_test(cases, a_primary_that_was_a_replica_meanwhile_holds_off);
    return cases;
}
