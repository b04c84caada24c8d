/* Event loops: the descriptor and zklock_dispatch(). */
#include <fcntl.h>
#include <poll.h>

#include "contract/contract.h"

static bool is_readable(int timeout_ms)
{
    int fd = -1;
    assert_ok(zklock_descriptor(a, &fd));
    ck_assert(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 1;
}

START_TEST(the_descriptor_is_readable_while_callbacks_are_due)
{
    struct changes changes = {0};
    assert_ok(zklock_dispatch(a));
    /* The descriptor may be asked for before the callback falls due, or after. */
    ck_assert(_i || !is_readable(0));
    zklock_claim *claim = hold(a, name, RECORDED(&changes, .dispatched = true));
    ck_assert(is_readable(PATIENCE_MS));
    assert_throughout(30, changes.count == 0 && is_readable(0));
    assert_ok(zklock_dispatch(a));
    ck_assert_int_eq(changes.count, 1);
    ck_assert(!is_readable(0));
    release(claim);

    release(hold(a, name, RECORDED(&changes, .dispatched = true)));
    assert_ok(zklock_dispatch(a));
    ck_assert_int_eq(changes.count, 1);
    ck_assert(!is_readable(0));
}

enum { CLAIMS = 10000, LOCKS = 20 };
static pthread_t loop_thread;
static intptr_t granted, turn_of[LOCKS];

static void take_turn(zklock_claim *claim, zklock_status status, void *data)
{
    intptr_t number = (intptr_t)data;
    assert_ok(status);
    ck_assert(pthread_equal(pthread_self(), loop_thread) && zklock_is_held(claim));
    ck_assert_int_eq(number / LOCKS, turn_of[number % LOCKS]++);
    granted++;
    assert_ok(zklock_release(claim, 0));
}

START_TEST(one_thread_drives_ten_thousand_claims)
{
    loop_thread = pthread_self();
    for (intptr_t i = 0; i < CLAIMS; i++) {
        zklock_claim *claim = NULL;
        assert_ok(
            zklock_request(a, textf("%s/%d", name, (int)(i % LOCKS)),
                           OPTIONS(.dispatched = true, .on_change = take_turn, .data = (void *)i),
                           ZKLOCK_FOREVER, &claim));
    }
    while (granted < CLAIMS) {
        ck_assert(is_readable(PATIENCE_MS));
        assert_ok(zklock_dispatch(a));
    }
}

static void dispatch_too(int index)
{
    (void)index;
    assert_status(zklock_dispatch(a), ZKLOCK_BUSY);
}

static void let_another_thread_dispatch(zklock_claim *claim, zklock_status status, void *changes)
{
    threads_run(1, dispatch_too);
    record_change(claim, status, changes);
}

START_TEST(a_second_dispatcher_is_turned_away)
{
    struct changes changes = {0};
    zklock_claim *claim = hold(
        a, name,
        OPTIONS(.dispatched = true, .on_change = let_another_thread_dispatch, .data = &changes));
    assert_eventually(zklock_dispatch(a) == ZKLOCK_OK && changes.count == 1);
    release(claim);
}

TCase *loops_tests(void)
{
    TCase *tests = contract_case("loops");
    tcase_add_loop_test(tests, the_descriptor_is_readable_while_callbacks_are_due, 0, 2);
    tcase_add_test(tests, one_thread_drives_ten_thousand_claims);
    tcase_add_test(tests, a_second_dispatcher_is_turned_away);
    return tests;
}
