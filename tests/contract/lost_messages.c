/* Each request of an operation is lost in turn, or its reply is, and the session lives on. */
#include "contract/contract.h"

static enum proxy_flow flow;
static int skip;

static void lose_one(void)
{
    proxy_lose(proxy, (struct proxy_loss){.flow = flow, .skip = skip});
}

/* The client may be reconnecting, or a loss still armed, when the step under test is over. */
static void settle(void)
{
    proxy_heal(proxy);
    assert_ok(zklock_value_peek(remote, name_of("nothing"), NULL, &(size_t){0}, PATIENCE_MS));
}

static void join_the_queue(void)
{
    zklock_claim *holder = hold(a, name, NULL), *claim = NULL;
    lose_one();
    assert_ok(zklock_request(remote, name, NULL, ZKLOCK_FOREVER, &claim));
    assert_eventually(queue_length(c, name) == 2);
    assert_waiting(claim);
    settle();
    zklock_claim *behind = enqueue(b, name, NULL);
    pass_on(holder, claim);
    ck_assert_int_eq(queue_length(c, name), 2);
    pass_on(claim, behind);
    release(behind);
}

static void release_without_waiting(void)
{
    zklock_claim *claim = hold(remote, name, NULL), *behind = enqueue(b, name, NULL);
    lose_one();
    assert_ok(zklock_release(claim, 0));
    assert_granted(behind);
    release(behind);
}

static void release_and_take_again(void)
{
    zklock_claim *claim = hold(remote, name, NULL);
    lose_one();
    assert_ok(zklock_release(claim, 0));
    claim = hold(remote, name, NULL);
    settle();
    assert_status(try_once(b, name, NULL), ZKLOCK_BUSY);
    assert_eventually(queue_length(c, name) == 1);
    release(claim);
}

static void give_up_at_once(void)
{
    zklock_claim *claim = NULL;
    lose_one();
    assert_ok(zklock_request(remote, name, NULL, ZKLOCK_FOREVER, &claim));
    release(claim);
    ck_assert_int_eq(queue_length(c, name), 0);
}

static void take_stock(void)
{
    int64_t left = 0;
    assert_ok(zklock_stock_set(a, name, 10, PATIENCE_MS));
    lose_one();
    assert_ok(zklock_stock_take(remote, name, 3, PATIENCE_MS, &left));
    ck_assert_int_eq(left, 7);
    ck_assert_int_eq(stock_left(), 7);
}

static void (*const operations[])(void) = {join_the_queue, release_without_waiting,
                                           release_and_take_again, give_up_at_once, take_stock};

START_TEST(a_lost_message_is_settled)
{
    open_remote(0);
    flow = _i % 2 ? PROXY_REPLIES : PROXY_REQUESTS;
    release(hold(remote, name, NULL));
    do {
        operations[_i / 2]();
        settle();
        assert_eventually(queue_length(c, name) == 0);
        skip++;
    } while (proxy_has_lost(proxy));
    ck_assert_int_gt(skip, 1);
    ck_assert_uint_eq(client_stats(remote).losses + client_stats(remote).expiries, 0);
}

TCase *lost_messages_tests(void)
{
    TCase *tests = contract_case("lost_messages");
    tcase_add_loop_test(tests, a_lost_message_is_settled, 0, 2 * COUNT(operations));
    return tests;
}
