/* Leader election, for those who stand and those who look on. */
#include "contract/contract.h"

/* Waits for an answer other than known, which it frees, and checks the leader's note. */
static zklock_queue *await_leader(zklock_queue *known, const char *note)
{
    zklock_queue *leader = NULL;
    assert_ok(zklock_leader(c, name, known, PATIENCE_MS, &leader));
    ck_assert_uint_eq(leader->count, note ? 1 : 0);
    ck_assert_pstr_eq(note ? leader->entries[0]->note : NULL, note);
    zklock_free(known);
    return leader;
}

static void *resign_soon(void *claim)
{
    sleep_ms(50);
    assert_ok(zklock_resign(claim, PATIENCE_MS));
    return NULL;
}

START_TEST(an_observer_follows_the_succession)
{
    zklock_queue *known = await_leader(NULL, NULL), *unchanged = NULL;
    zklock_claim *first = NULL, *hasty = NULL;
    assert_ok(zklock_campaign(a, name, "a:80", PATIENCE_MS, &first));
    known = await_leader(known, "a:80");
    ck_assert_int_eq(known->entries[0]->token, zklock_token(first));

    assert_status(zklock_campaign(b, name, "b:79", 20, &hasty), ZKLOCK_TIMEOUT);
    assert_eventually(queue_length(b, name) == 1);
    zklock_claim *second = enqueue(b, name, OPTIONS(.note = "b:80"));
    assert_status(zklock_leader(c, name, known, 100, &unchanged), ZKLOCK_TIMEOUT);

    pthread_t thread = thread_start(resign_soon, first);
    known = await_leader(known, "b:80");
    pthread_join(thread, NULL);
    assert_granted(second);
    thread = thread_start(resign_soon, second);
    zklock_free(await_leader(known, NULL));
    pthread_join(thread, NULL);
    ck_assert_uint_eq(client_stats(c).waits, 0);
}

START_TEST(candidates_of_one_client_each_show_their_own_note)
{
    static const char *const notes[] = {"one", "two", "three", "four"};
    zklock_claim *claims[COUNT(notes)];
    for (int i = 0; i < COUNT(notes); i++)
        assert_ok(zklock_request(a, name, OPTIONS(.note = notes[i]), ZKLOCK_FOREVER, &claims[i]));
    for (int i = 0; i < COUNT(notes); i++) {
        assert_granted(claims[i]);
        zklock_free(await_leader(NULL, notes[i]));
        assert_ok(zklock_resign(claims[i], PATIENCE_MS));
    }
}

TCase *election_tests(void)
{
    TCase *tests = contract_case("election");
    tcase_add_test(tests, an_observer_follows_the_succession);
    tcase_add_test(tests, candidates_of_one_client_each_show_their_own_note);
    return tests;
}
