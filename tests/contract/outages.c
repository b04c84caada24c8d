/* A link that is silent or refused, briefly or for longer than the lease. */
#include "contract/contract.h"

START_TEST(past_the_lease_a_holder_knows_first_and_waiters_queue_again)
{
    struct changes told = {0};
    open_remote(SHORT_LEASE_MS);
    zklock_claim *holder = hold(remote, name, RECORDED(&told)), *successor = enqueue(b, name, NULL);
    zklock_claim *waiters[3];
    for (int i = 0; i < COUNT(waiters); i++)
        waiters[i] = enqueue(remote, name, NULL);
    proxy_cut(proxy);
    await_takeover(holder, successor);
    assert_told(&told, 2, ZKLOCK_LOST);

    zklock_claim *overtaker = enqueue(a, name, NULL);
    proxy_heal(proxy);
    assert_eventually(claims_queued(c, name) == 2 + COUNT(waiters));
    ck_assert(!zklock_is_held(holder));
    assert_status(zklock_release(holder, PATIENCE_MS), ZKLOCK_LOST);
    pass_on(successor, overtaker);
    holder = overtaker;
    for (int i = 0; i < COUNT(waiters); i++) {
        pass_on(holder, waiters[i]);
        holder = waiters[i];
    }
    release(holder);
    ck_assert_uint_eq(client_stats(remote).expiries, 1);
    ck_assert_uint_eq(client_stats(remote).losses, 1);
}

static void (*const breaks[])(struct proxy *) = {proxy_cut, proxy_reset, proxy_refuse};

START_TEST(a_brief_outage_costs_no_hold_and_no_place)
{
    open_remote(0);
    zklock_claim *claims[] = {hold(remote, name, NULL), enqueue(a, name, NULL),
                              enqueue(remote, name, NULL), enqueue(b, name, NULL)};
    zklock_claim *elsewhere = hold(a, name_of("other"), NULL);
    zklock_claim *missed_the_news = enqueue(remote, name_of("other"), NULL);
    breaks[_i](proxy);
    release(elsewhere);
    assert_throughout(100, zklock_is_held(claims[0]));
    proxy_heal(proxy);
    assert_granted(missed_the_news);
    release(missed_the_news);
    ck_assert_int_eq(queue_length(remote, name), COUNT(claims));
    for (int i = 1; i < COUNT(claims); i++)
        pass_on(claims[i - 1], claims[i]);
    release(claims[COUNT(claims) - 1]);
    ck_assert_int_eq(client_stats(remote).reconnects > 0, breaks[_i] != proxy_cut);
    ck_assert_uint_eq(client_stats(remote).expiries, 0);
}

/* A call that waited for the link instead would take a third of the lease, or more. */
enum { LIMIT_MS = 30, SLACK_MS = 3000 };

#define assert_gives_up(call)                                                                      \
    do {                                                                                           \
        int64_t start_ = now_ms();                                                                 \
        zklock_status status_ = (call);                                                            \
        ck_assert_msg(status_ == ZKLOCK_TIMEOUT || status_ == ZKLOCK_UNAVAILABLE, "%s gave %s",    \
                      #call, zklock_status_name(status_));                                         \
        ck_assert_int_ge(now_ms() - start_, LIMIT_MS);                                             \
        ck_assert_int_lt(now_ms() - start_, SLACK_MS);                                             \
    } while (0)

START_TEST(every_timeout_is_kept_on_a_stalled_link)
{
    open_remote(LONG_LEASE_MS);
    zklock_claim *held = hold(remote, name, NULL), *claim = NULL;
    zklock_claim *writer = hold(remote, name_of("value"), NULL);
    assert_ok(zklock_value_set(writer, "old", 3, PATIENCE_MS));
    zklock_queue *queue = NULL;
    zklock_names *names = NULL;
    zklock_set *set = NULL;
    proxy_stall(proxy, _i ? PROXY_REPLIES : PROXY_REQUESTS);
    assert_gives_up(zklock_acquire(remote, name_of("x"), NULL, LIMIT_MS, &claim));
    assert_gives_up(
        zklock_acquire_all(remote, (const char *[]){name_of("y")}, 1, NULL, LIMIT_MS, &set));
    assert_gives_up(zklock_stock_give(remote, name_of("stock"), 1, LIMIT_MS, NULL));
    assert_gives_up(zklock_value_peek(remote, name, NULL, &(size_t){0}, LIMIT_MS));
    assert_gives_up(zklock_inspect(remote, name, LIMIT_MS, &queue));
    assert_gives_up(zklock_leader(remote, name, NULL, LIMIT_MS, &queue));
    assert_gives_up(zklock_list(remote, name, LIMIT_MS, &names));
    assert_gives_up(zklock_evict(remote, name_of("x"), "id", LIMIT_MS));
    assert_gives_up(zklock_init(remote, LIMIT_MS));
    assert_status(zklock_value_set(writer, "new", 3, LIMIT_MS), ZKLOCK_UNKNOWN);
    assert_gives_up(zklock_release(writer, LIMIT_MS));
    assert_gives_up(zklock_release(held, LIMIT_MS));
}

START_TEST(the_timeout_of_close_is_kept_on_a_cut_link)
{
    open_remote(LONG_LEASE_MS);
    zklock_claim *held = hold(remote, name, NULL);
    proxy_cut(proxy);
    assert_gives_up(zklock_close(remote, LIMIT_MS));
    remote = NULL;
    ck_assert(!zklock_is_held(held));
    proxy_heal(proxy);
    assert_status(zklock_release(held, PATIENCE_MS), ZKLOCK_LOST);
}

START_TEST(a_client_opened_out_of_reach_says_so_and_connects_later)
{
    zklock_claim *early = NULL, *impatient = NULL;
    proxy = proxy_new(store->port);
    proxy_refuse(proxy);
    assert_ok(zklock_open(server_url_at(store, proxy_port(proxy)), NULL, &remote));
    assert_ok(zklock_request(remote, name, NULL, ZKLOCK_FOREVER, &early));
    assert_status(zklock_ready(remote, LIMIT_MS), ZKLOCK_UNAVAILABLE);
    assert_status(zklock_acquire(remote, name, NULL, LIMIT_MS, &impatient), ZKLOCK_UNAVAILABLE);
    ck_assert(!client_stats(remote).connected);
    proxy_heal(proxy);
    assert_granted(early);
    release(early);
}

TCase *outages_tests(void)
{
    TCase *tests = contract_case("outages");
    tcase_add_test(tests, past_the_lease_a_holder_knows_first_and_waiters_queue_again);
    tcase_add_loop_test(tests, a_brief_outage_costs_no_hold_and_no_place, 0, COUNT(breaks));
    tcase_add_loop_test(tests, every_timeout_is_kept_on_a_stalled_link, 0, 2);
    tcase_add_test(tests, the_timeout_of_close_is_kept_on_a_cut_link);
    tcase_add_test(tests, a_client_opened_out_of_reach_says_so_and_connects_later);
    return tests;
}
