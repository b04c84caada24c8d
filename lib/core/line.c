/* The line: the store's queue for one name, as far as this client knows it.
 *
 * Nobody can join ahead of an entry, so what we know of those ahead can only be too much, never too
 * little, except at a gap. The front therefore moves up without asking the store, and stops at the
 * first gap. Entries are admitted in order, so only our first waiting entry has to watch. */
#include <stdlib.h>
#include <string.h>

#include "core/internal.h"

static struct zkl_slot *last(const struct zkl_queue *queue)
{
    return queue->line ? queue->line->prev : NULL;
}

static struct zkl_slot *ahead_of(const struct zkl_queue *queue, const struct zkl_slot *slot)
{
    return slot == queue->line ? NULL : slot->prev;
}

/* How many of the nearest entries ahead one of this kind watches. */
static int watch_count(int kind)
{
    return kind > 0 ? kind : 1;
}

static void unlink_slot(struct zkl_queue *queue, struct zkl_slot *slot)
{
    if (slot->in_front)
        queue->front.count -= slot->count;
    if (queue->blocked == slot)
        queue->blocked = slot->next;
    DL_DELETE(queue->line, slot);
    if (slot->next)
        slot->next->gap |= slot->gap;
    slot->prev = NULL;
    slot->in_front = false;
    queue->watching = false;
    if (!slot->ours) {
        struct zkl_stranger *stranger = zkl_slot_stranger(slot);
        DL_DELETE(queue->strangers, stranger);
        free(stranger);
    }
}

void zkl_line_remove(struct zkl_queue *queue, struct zkl_slot *slot)
{
    unlink_slot(queue, slot);
    while (queue->line && !last(queue)->ours)
        unlink_slot(queue, last(queue));
}

/* A leaving entry blocks nobody, so the next of ours need not wait for its removal. The last one
 * stays as an empty slot, because its number may yet spare the next append a list. */
void zkl_line_retire(struct zkl_queue *queue, struct zkl_slot *slot)
{
    if (slot->next) {
        zkl_line_remove(queue, slot);
        return;
    }
    if (slot->in_front)
        queue->front.count -= slot->count;
    slot->count = 0;
}

/* Consecutive numbers prove nothing if the queue was emptied between the two appends, which an
 * eviction can do unnoticed. Counting up to the number again takes the rank at least as far. */
static bool is_adjacent(const struct zkl_entry *ahead, const struct zkl_entry *entry)
{
    return ahead->slot.order + 1 == entry->slot.order &&
           entry->rank - ahead->rank < entry->slot.order;
}

/* Whether nothing stands between a slot, or the start of the queue, and a new entry, which then
 * needs no list. A try needs one anyway, to be sure that those ahead are still there; so does a
 * semaphore behind another kind. */
static bool follows(struct zkl_slot *ahead, const struct zkl_entry *entry)
{
    if (!ahead)
        return zkl_numbering_is_next(&entry->address.queue->numbering, entry->slot.order) &&
               !entry->is_try;
    return ahead->ours && is_adjacent(zkl_slot_entry(ahead), entry) && !entry->is_try &&
           (entry->slot.kind <= 0 || entry->slot.kind == ahead->kind);
}

/* Whether a slot's gap calls for a list now. In a long queue it waits until our first waiting entry
 * reaches it, so that one list serves many. A try cannot wait, nor can a likely mismatch. */
bool zkl_line_needs_list(const struct zkl_queue *queue, struct zkl_slot *slot)
{
    if (!slot->gap || slot->count == 0)
        return false;
    const struct zkl_slot *ahead = ahead_of(queue, slot);
    return queue->list_cost == 0 || !slot->ours || zkl_slot_entry(slot)->is_try ||
           (slot->kind > 0 && ahead && ahead->kind != slot->kind);
}

void zkl_line_insert(struct zkl_queue *queue, struct zkl_entry *entry)
{
    struct zkl_slot *slot = &entry->slot;
    struct zkl_slot *ahead = last(queue);
    /* Only an entry found after a lost reply can be older than the last. */
    while (ahead && ahead->ours && zkl_slot_entry(ahead)->rank > entry->rank)
        ahead = ahead_of(queue, ahead);
    slot->gap = !follows(ahead, entry);
    DL_APPEND_ELEM(queue->line, ahead, slot);
    if (!queue->blocked)
        queue->blocked = slot;
    if (ahead && ahead->count == 0)
        unlink_slot(queue, ahead);
    queue->must_list |= zkl_line_needs_list(queue, slot);
}

/* Leaves our own entries, with the front to be worked out again. */
void zkl_line_forget_strangers(struct zkl_queue *queue)
{
    while (queue->strangers)
        unlink_slot(queue, &queue->strangers->slot);
    for (struct zkl_slot *slot = queue->line; slot; slot = slot->next)
        slot->in_front = false;
    queue->front.count = 0;
    queue->watching = false;
}

static struct zkl_slot *add_stranger(struct zkl_queue *queue, struct zkl_slot *behind,
                                     const struct zkl_item *item, const char *key)
{
    size_t key_size = strlen(key) + 1;
    struct zkl_stranger *stranger = malloc(sizeof *stranger + key_size);
    if (!stranger)
        return NULL;
    struct zkl_slot *slot = &stranger->slot;
    *slot = (struct zkl_slot){.order = item->order, .kind = item->kind, .count = 1};
    memcpy(stranger->key, key, key_size);
    DL_PREPEND_ELEM(queue->line, behind, slot);
    DL_APPEND(queue->strangers, stranger);
    return slot;
}

/* The first slot with a larger number, or NULL. The search goes forward from `slot` or the end. */
static struct zkl_slot *first_after(const struct zkl_queue *queue, struct zkl_slot *slot,
                                    int64_t order)
{
    while (slot != queue->line) {
        struct zkl_slot *ahead = slot ? slot->prev : queue->line->prev;
        if (ahead->order <= order)
            break;
        slot = ahead;
    }
    return slot;
}

/* Fills in a list's strangers, from the back. Of a run of one kind, those that are too far from its
 * end to be watched share one slot, so a long queue costs little memory. */
bool zkl_line_learn_strangers(struct zkl_core *core, struct zkl_queue *queue,
                              const struct zkl_item *items, size_t count)
{
    struct zkl_slot *behind = NULL;
    int run = 0;
    while (count > 0) {
        const struct zkl_item *item = &items[--count];
        behind = first_after(queue, behind, item->order);
        if (!behind || (zkl_is_ours(core, item) && zkl_entry_find(core, queue, item->key)))
            continue;
        run = !behind->ours && behind->kind == item->kind ? run + 1 : 0;
        int keyed = watch_count(item->kind) + queue->list_cost;
        if (run > keyed)
            behind->count++;
        else
            behind = add_stranger(queue, behind, item, run < keyed ? item->key : "");
        if (!behind)
            return false;
    }
    return true;
}

/* Moves the front up as far as it goes. Returns whether it reached an entry of ours. */
bool zkl_line_advance(struct zkl_core *core, struct zkl_queue *queue)
{
    bool reached = false;
    while (queue->blocked && !queue->blocked->gap) {
        struct zkl_slot *slot = queue->blocked;
        if (slot->count == 0 || !zkl_admit(&queue->front, slot->kind, slot->count))
            break;
        slot->in_front = true;
        queue->blocked = slot->next;
        queue->watching = false;
        if (slot->ours) {
            reached = true;
            zkl_entry_offer(core, zkl_slot_entry(slot));
        }
    }
    return reached;
}

static bool is_waiting(struct zkl_slot *ours)
{
    return ours->count > 0 && zkl_slot_entry(ours)->members->prev->state == ZKL_CLAIM_WAITING;
}

/* Watches the strangers of which one must leave before our first waiting entry can hold: its
 * predecessor, a reader's nearest writer, or the nearest `limit` ahead of a semaphore. If a gap
 * hides who they are, it asks for a list instead. */
void zkl_line_watch(struct zkl_core *core, struct zkl_queue *queue)
{
    struct zkl_slot *waiter = queue->blocked;
    bool gap = false;
    for (; waiter && (!waiter->ours || !is_waiting(waiter)); waiter = waiter->next)
        gap |= waiter->gap;
    if (!waiter)
        return;
    if (gap || waiter->gap) {
        queue->must_list = true;
        return;
    }
    queue->watching = true;

    int wanted = queue->strangers ? watch_count(waiter->kind) : 0;
    for (struct zkl_slot *slot = ahead_of(queue, waiter); slot && wanted > 0;
         slot = ahead_of(queue, slot)) {
        if (waiter->kind == ZKL_KIND_SHARED && slot->kind == ZKL_KIND_SHARED)
            continue;
        wanted--;
        if (slot->ours)
            continue;
        const char *key = zkl_slot_stranger(slot)->key;
        if (!*key) {
            queue->must_list = true;
        } else if (!core->store->type->watch(core->store, queue->name, key, true)) {
            queue->watching = false;
            zkl_core_pause(core);
        }
    }
}
