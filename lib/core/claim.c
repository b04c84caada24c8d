/* A claim's life: waiting, held, perhaps lapsed, over. */
#include <stdlib.h>
#include <string.h>

#include "core/internal.h"

static bool has_turn(enum zkl_claim_state state)
{
    return state == ZKL_CLAIM_HELD || state == ZKL_CLAIM_LAPSED;
}

/* Keeps the lists and counters that go by state in step with it. */
static void set_state(struct zkl_core *core, struct zkl_claim *claim, enum zkl_claim_state state)
{
    if (claim->state == ZKL_CLAIM_WAITING) {
        DL_DELETE2(core->waiting, claim, peer_prev, peer_next);
        core->stats.waiting--;
    } else if (claim->state == ZKL_CLAIM_HELD) {
        DL_DELETE2(core->holding, claim, peer_prev, peer_next);
        core->stats.holding--;
    }
    if (state == ZKL_CLAIM_WAITING) {
        DL_APPEND2(core->waiting, claim, peer_prev, peer_next);
        core->stats.waiting++;
        core->stats.waits++;
    } else if (state == ZKL_CLAIM_HELD) {
        DL_APPEND2(core->holding, claim, peer_prev, peer_next);
        core->stats.holding++;
        core->stats.holds++;
    }
    if (claim->thread && has_turn(state) && !has_turn(claim->state))
        DL_APPEND2(claim->queue->owned, claim, owned_prev, owned_next);
    else if (claim->thread && !has_turn(state) && has_turn(claim->state))
        DL_DELETE2(claim->queue->owned, claim, owned_prev, owned_next);
    claim->state = state;
}

static void announce(struct zkl_core *core, struct zkl_claim *claim, zklock_status status,
                     const char *why)
{
    claim->status = status;
    claim->why = why;
    core->stats.losses += status == ZKLOCK_LOST;
    core->hooks->log(core, status == ZKLOCK_LOST ? ZKLOCK_LOG_WARNING : ZKLOCK_LOG_DEBUG,
                     claim->queue->name, why);
    core->hooks->changed(core, claim);
}

/* Returns the static or copied text for claim->why. */
static const char *keep_message(struct zkl_claim *claim, const char *message)
{
    claim->detail = strdup(message);
    return claim->detail ? claim->detail : "there was no memory to record the cause";
}

static void turn_down(struct zkl_claim *claim, zklock_status status, const char *why)
{
    claim->state = ZKL_CLAIM_OVER;
    claim->status = status;
    claim->why = why;
}

void zkl_claim_start(struct zkl_core *core, struct zkl_claim *claim, const char *name)
{
    if (core->shut_down) {
        turn_down(claim, ZKLOCK_CANCELLED, "the client has been shut down");
        return;
    }
    if (core->refusal != ZKLOCK_OK) {
        turn_down(claim, core->refusal, keep_message(claim, core->outage));
        return;
    }
    claim->serial = ++core->serial;
    struct zkl_queue *queue = zkl_queue_open(core, name);
    if (!queue || !zkl_timer_set(core, claim)) {
        turn_down(claim, ZKLOCK_NOMEM, "out of memory");
        return;
    }
    claim->queue = queue;
    claim->status = ZKLOCK_PENDING;
    claim->why = "still waiting";
    DL_APPEND(queue->unsent, claim);
    queue->unsent_count++;
    queue->claim_count++;
    queue->returning -= queue->returning > 0;
    set_state(core, claim, ZKL_CLAIM_WAITING);
}

void zkl_claim_grant(struct zkl_core *core, struct zkl_claim *claim)
{
    zkl_timer_clear(core, claim);
    claim->due = claim->max_hold ? core->now + claim->max_hold : ZKL_NEVER;
    if (!zkl_timer_set(core, claim)) {
        zkl_claim_end(core, claim, ZKLOCK_NOMEM, "out of memory");
        return;
    }
    claim->token = zkl_token(claim->entry->rank, claim->place);
    set_state(core, claim, ZKL_CLAIM_HELD);
    announce(core, claim, ZKLOCK_OK, "granted");
}

void zkl_claim_lapse(struct zkl_core *core, struct zkl_claim *claim)
{
    set_state(core, claim, ZKL_CLAIM_LAPSED);
    announce(core, claim, ZKLOCK_LOST, "the lease ran out before the store could renew it");
}

void zkl_claim_expire(struct zkl_core *core, struct zkl_claim *claim)
{
    if (claim->state != ZKL_CLAIM_WAITING) {
        zkl_claim_end(core, claim, ZKLOCK_LOST, "the hold outlasted max_hold_ms");
        return;
    }
    const char *why = NULL;
    zklock_status status = zkl_core_lateness(core, &why);
    zkl_claim_refuse(core, claim, status, why);
}

void zkl_claim_release(struct zkl_core *core, struct zkl_claim *claim)
{
    if (claim->state == ZKL_CLAIM_OVER)
        return;
    struct zkl_queue *queue = claim->queue;
    zkl_timer_clear(core, claim);
    queue->returning += claim->state == ZKL_CLAIM_HELD && claim->kind == ZKL_KIND_EXCLUSIVE;
    queue->claim_count--;
    set_state(core, claim, ZKL_CLAIM_OVER);
    zkl_queue_touch(core, queue);
    if (claim->entry) {
        zkl_entry_leave(core, claim);
    } else {
        DL_DELETE(queue->unsent, claim);
        queue->unsent_count--;
    }
    claim->queue = NULL;
}

void zkl_claim_end(struct zkl_core *core, struct zkl_claim *claim, zklock_status status,
                   const char *why)
{
    if (claim->state != ZKL_CLAIM_LAPSED)
        announce(core, claim, status, why);
    zkl_claim_release(core, claim);
}

void zkl_claim_refuse(struct zkl_core *core, struct zkl_claim *claim, zklock_status status,
                      const char *message)
{
    zkl_claim_end(core, claim, status, keep_message(claim, message));
}

void zkl_claim_cancel(struct zkl_core *core, struct zkl_claim *claim, zklock_status status,
                      const char *why)
{
    if (claim->state == ZKL_CLAIM_WAITING)
        zkl_claim_end(core, claim, status, why);
}

void zkl_claim_forget(struct zkl_claim *claim)
{
    if (claim->entry)
        claim->entry->leaver = NULL;
    claim->entry = NULL;
    free(claim->detail);
    claim->detail = NULL;
    claim->why = "released";
}

int64_t zkl_claim_remaining(const struct zkl_core *core, const struct zkl_claim *claim, int64_t now)
{
    if (claim->state != ZKL_CLAIM_HELD)
        return 0;
    return zkl_later(zkl_earlier(core->lease.deadline, claim->due) - now, 0);
}

const char *zkl_claim_name(const struct zkl_claim *claim)
{
    return claim->queue->name;
}

struct zkl_claim *zkl_claim_of_thread(const struct zkl_core *core, const char *name,
                                      uint64_t thread, int *count)
{
    const struct zkl_queue *queue = zkl_queue_find(core, name);
    struct zkl_claim *first = NULL;
    *count = 0;
    for (struct zkl_claim *claim = queue ? queue->owned : NULL; claim; claim = claim->owned_next) {
        if (claim->thread != thread)
            continue;
        first = first ? first : claim;
        ++*count;
        if (claim->kind <= 0) /* only a semaphore's permits need counting */
            break;
    }
    return first;
}
