/* Leader election: the leader is the holder of a lock, and its note says how to reach it. */
#include "recipes/budget.h"
#include "util/error.h"

zklock_status zklock_campaign(zklock_client *client, const char *name, const char *note,
                              int timeout_ms, zklock_claim **claim)
{
    zklock_options options = ZKLOCK_OPTIONS_INIT;
    /* With a note it has an entry to itself, so that observers see every change of leader. */
    options.note = note && *note ? note : "candidate";
    return zklock_acquire(client, name, &options, timeout_ms, claim);
}

zklock_status zklock_resign(zklock_claim *claim, int timeout_ms)
{
    return zklock_release(claim, timeout_ms);
}

static int64_t leader_token(const zklock_queue *queue)
{
    return queue->count > 0 ? queue->entries[0]->token : 0;
}

zklock_status zklock_leader(zklock_client *client, const char *name, const zklock_queue *known,
                            int timeout_ms, zklock_queue **leader)
{
    if (!leader)
        return zkl_fail_null("leader");
    struct zkl_budget budget = zkl_budget_start(timeout_ms);
    zklock_queue *seen = NULL;
    zklock_status status = zklock_watch(client, name, known, timeout_ms, &seen);
    /* Only the candidates behind the leader have changed. */
    while (seen && known && leader_token(seen) == leader_token(known)) {
        zklock_queue *before = seen;
        seen = NULL;
        status = zkl_budget_is_spent(budget)
                     ? zkl_fail_on(ZKLOCK_TIMEOUT, name, "the time ran out")
                     : zklock_watch(client, name, before, zkl_budget_left(budget), &seen);
        zklock_free(before);
    }
    if (seen && seen->count > 1)
        seen->count = 1;
    *leader = seen;
    return status;
}
