/* Decides when a queue's unsent claims go out.
 *
 * They gather while an append on their name is open, while the client has as many open as it may,
 * and for a moment while more of its threads are about to come back for the lock. Only the client's
 * own claims are ever delayed by this, and they keep their order. */
#include "core/internal.h"

#define MOMENT (2 * ZKL_MS)

static bool has_room(const struct zkl_core *core)
{
    return HASH_COUNT(core->unplaced) < core->append_limit;
}

/* Threads that loop on a lock come back one by one as their group takes its turns. Sent as they
 * come, they would split into ever smaller groups, each costing a hand-over through the store. */
static bool is_taking_turns(const struct zkl_queue *queue)
{
    struct zkl_slot *first = queue->line;
    if (!first || !first->ours || !first->in_front || first->count == 0 ||
        first->kind != ZKL_KIND_EXCLUSIVE)
        return false;
    const struct zkl_slot *second = first->next;
    return zkl_slot_entry(first)->members->next ||
           (second && second->ours && !second->gap && second->count > 0);
}

/* More are about to come back: the last of a group, who may be waiting for its release, or the
 * members of an entry whose turn is still to come. While others have the lock, it does not idle. */
static bool expects_more(const struct zkl_queue *queue)
{
    return queue->contended && (queue->returning > 0 || queue->blocked);
}

/* While an entry of ours is last in the line, the store has the queue, and new entries may well
 * prove adjacent. */
static bool is_anchored(const struct zkl_queue *queue)
{
    return queue->line && queue->line->prev->count > 0;
}

/* Many threads that have a name to themselves do best in two groups: one takes its turns while the
 * other's append is on its way. So the unsent claims go once they are nearly half of all. */
static bool is_second_group(const struct zkl_core *core, const struct zkl_queue *queue)
{
    const struct zkl_entry *open = queue->unplaced;
    return queue->claim_count >= core->split_from &&
           queue->unsent_count * 5 >= queue->claim_count * 2 && is_anchored(queue) &&
           !queue->strangers && !queue->contended && !queue->oldest_back &&
           (!open || (!open->next && open->state == ZKL_ENTRY_APPENDING));
}

static bool has_gathered(const struct zkl_core *core, const struct zkl_queue *queue)
{
    return is_second_group(core, queue) ||
           (!queue->unplaced && !is_taking_turns(queue) && !expects_more(queue));
}

static int by_age(const struct zkl_claim *a, const struct zkl_claim *b)
{
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void undefer(struct zkl_core *core, struct zkl_queue *queue)
{
    if (queue->deferred_prev)
        DL_DELETE2(core->deferred, queue, deferred_prev, deferred_next);
    queue->deferred_prev = NULL;
}

static void send_appends(struct zkl_core *core, struct zkl_queue *queue)
{
    undefer(core, queue);
    if (queue->oldest_back)
        DL_SORT(queue->unsent, by_age);
    queue->oldest_back = 0;
    queue->contended = false;
    queue->returning = 0;

    /* Without an anchor the store may first have to make the queue, which could reorder several
     * entries: send just one. */
    bool anchored = is_anchored(queue);
    bool hopeful = anchored || (!queue->line && zkl_numbering_is_promising(&queue->numbering));
    while (queue->unsent && has_room(core) && (anchored || !queue->unplaced)) {
        const struct zkl_entry *entry = zkl_entry_append(core, queue);
        queue->must_list |= entry && (!hopeful || entry->is_try);
    }
}

void zkl_gather(struct zkl_core *core, struct zkl_queue *queue)
{
    if (!queue->unsent) {
        undefer(core, queue);
    } else if (!zkl_core_can_send(core)) {
        return;
    } else if (has_room(core) && has_gathered(core, queue)) {
        send_appends(core, queue);
    } else if (!queue->unplaced && !queue->deferred_prev) {
        queue->send_at = core->now + MOMENT;
        DL_APPEND2(core->deferred, queue, deferred_prev, deferred_next);
    }
}

/* Sends for the queues that have gathered for long enough. Returns when to call again. */
int64_t zkl_gather_overdue(struct zkl_core *core)
{
    while (core->deferred && has_room(core) && zkl_core_can_send(core)) {
        struct zkl_queue *queue = core->deferred;
        if (queue->send_at > core->now)
            return queue->send_at;
        send_appends(core, queue);
        zkl_queue_step(core, queue);
    }
    return ZKL_NEVER;
}
