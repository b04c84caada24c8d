/* Asks for a queue's list, and brings the line and our entries into step with it. */
#include <string.h>

#include "core/internal.h"

/* Whether the list in hand was sent after the entry was placed, or fell into doubt. */
static bool must_show(const struct zkl_queue *queue, const struct zkl_entry *entry)
{
    return entry->lists_before < queue->lists;
}

/* Marks our entries as seen, adopts those whose reply was lost, and sweeps up strays. */
static bool recognise(struct zkl_core *core, struct zkl_queue *queue, const struct zkl_item *item)
{
    struct zkl_entry *entry = zkl_entry_find(core, queue, item->key);
    if (!entry) {
        HASH_FIND(hh, core->unplaced, item->id, ZKL_ID_LENGTH, entry);
        if (!entry)
            return zkl_entry_sweep(core, queue, item);
        if (entry->state != ZKL_ENTRY_IN_DOUBT || !queue->settling)
            return true; /* until it is settled, it stands in the line as a stranger */
        zkl_entry_place(core, entry, item);
    }
    entry->seen_in = queue->lists;
    return true;
}

/* The appends in doubt that a settling list did not show are given up. Their members queue again
 * under a new id, so that sweeping up a late arrival can never remove a live entry. */
static void give_up_doubts(struct zkl_core *core, struct zkl_queue *queue,
                           const struct zkl_reply *reply)
{
    struct zkl_entry *entry = NULL;
    struct zkl_entry *next = NULL;
    DL_FOREACH_SAFE (queue->unplaced, entry, next) {
        if (entry->state != ZKL_ENTRY_IN_DOUBT || !must_show(queue, entry))
            continue;
        if (reply->outcome == ZKL_REFUSED)
            zkl_entry_refuse(core, entry, reply->status, reply->message);
        zkl_queue_haunt(core, queue);
        zkl_entry_vanished(core, entry, "its entry never arrived");
    }
}

/* For use while the line has no strangers. A list that shows an entry must show all before it. */
static void close_gaps(struct zkl_core *core, struct zkl_queue *queue)
{
    struct zkl_slot *slot = NULL;
    struct zkl_slot *next = NULL;
    int64_t shown = 0;
    DL_FOREACH (queue->line, slot) {
        if (zkl_slot_entry(slot)->seen_in == queue->lists)
            shown = zkl_slot_entry(slot)->rank;
    }
    DL_FOREACH_SAFE (queue->line, slot, next) {
        struct zkl_entry *entry = zkl_slot_entry(slot);
        if (entry->seen_in == queue->lists)
            slot->gap = false;
        else if (entry->state == ZKL_ENTRY_PLACED &&
                 (must_show(queue, entry) || entry->rank < shown))
            zkl_entry_evicted(core, entry);
        else
            slot->gap = true;
    }
}

static void refuse(struct zkl_core *core, struct zkl_slot *slot, zklock_status status,
                   const char *message)
{
    zkl_entry_refuse(core, zkl_slot_entry(slot), status, message);
    /* An entry that comes right behind it must still have its own look at the queue. */
    slot->gap |= slot->count == 0;
}

static void refuse_all(struct zkl_core *core, struct zkl_queue *queue, zklock_status status,
                       const char *message)
{
    struct zkl_slot *slot = NULL;
    struct zkl_slot *next = NULL;
    DL_FOREACH_SAFE (queue->line, slot, next) {
        if (slot->ours)
            refuse(core, slot, status, message);
    }
}

static void judge_try(struct zkl_core *core, struct zkl_entry *entry)
{
    if (!entry->slot.in_front)
        zkl_claim_cancel(core, entry->members, ZKLOCK_BUSY, "someone is ahead");
    else if (core->now < core->grants_from)
        zkl_claim_cancel(core, entry->members, ZKLOCK_BUSY,
                         "the store may have forgotten a holder, so it grants nothing for up to a "
                         "minute");
}

/* Gives the verdicts that rest on a list, in line order, as each may unblock the next. An entry
 * that is newer than the list gets none: those that it shows may have left before then. */
static void judge(struct zkl_core *core, struct zkl_queue *queue, const char *mismatch)
{
    struct zkl_slot *slot = NULL;
    struct zkl_slot *next = NULL;
    bool mixed = false; /* those ahead are of several kinds */
    DL_FOREACH_SAFE (queue->line, slot, next) {
        zkl_line_advance(core, queue);
        bool odd = slot->kind != queue->line->kind;
        struct zkl_entry *entry = slot->ours ? zkl_slot_entry(slot) : NULL;
        if (!entry || entry->seen_in != queue->lists)
            queue->must_list |= zkl_line_needs_list(queue, slot);
        else if (mismatch)
            refuse(core, slot, ZKLOCK_MISMATCH, mismatch);
        else if (slot->kind > 0 && (mixed || odd))
            refuse(core, slot, ZKLOCK_MISMATCH,
                   "others use this name as a lock, or with another limit: give every user of a "
                   "semaphore the same limit");
        else if (entry->is_try && entry->members)
            judge_try(core, entry);
        mixed |= odd && slot->prev;
    }
}

static void take_in(struct zkl_core *core, struct zkl_queue *queue, const struct zkl_reply *reply)
{
    const char *mismatch = NULL;
    bool enough_memory = true;
    queue->list_cost = (int)(reply->count / core->list_unit);
    zkl_line_forget_strangers(queue);
    for (size_t i = 0; i < reply->count; i++) {
        const struct zkl_item *item = &reply->items[i];
        mismatch = mismatch ? mismatch : item->mismatch;
        if (zkl_is_ours(core, item))
            enough_memory &= recognise(core, queue, item);
    }
    close_gaps(core, queue);
    enough_memory &= zkl_line_learn_strangers(core, queue, reply->items, reply->count);
    queue->blocked = queue->line;
    if (enough_memory) {
        judge(core, queue, mismatch);
        return;
    }
    if (queue->line)
        queue->line->gap = true;
    queue->must_list = true;
    queue->must_settle = true;
    zkl_core_pause(core);
}

static void listed(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply)
{
    struct zkl_queue *queue = zkl_errand_end(call);
    bool settling = queue->settling;
    queue->listing = false;
    zkl_queue_touch(core, queue);
    if (reply->outcome == ZKL_IN_DOUBT) {
        queue->must_list = true;
        queue->must_settle |= settling;
        return;
    }
    queue->must_list = false;
    if (reply->outcome == ZKL_REFUSED)
        refuse_all(core, queue, reply->status, reply->message);
    else
        take_in(core, queue, reply);
    if (settling)
        give_up_doubts(core, queue, reply);
    core->must_search |= settling && reply->outcome == ZKL_REFUSED;
}

void zkl_listing_send(struct zkl_core *core, struct zkl_queue *queue)
{
    struct zkl_call *call = zkl_errand_new(core, queue);
    if (!call)
        return;
    *call = (struct zkl_call){.done = listed,
                              .request = {.op = queue->must_settle ? ZKL_SETTLE : ZKL_LIST,
                                          .name = queue->name,
                                          .id = core->id_prefix}};
    queue->listing = true;
    queue->settling = queue->must_settle;
    queue->must_list = false;
    queue->must_settle = false;
    queue->lists++;
    zkl_core_send(core, call);
}
