/* Spares the list on a name that a busy client keeps finding free.
 *
 * If our entry number n was first in its queue, and our next one gets n + 1, then that is first
 * too, provided that the numbers have not started again in between. The store can watch for that,
 * and tells us before any reply that could mislead. The watch has to be on the numbering that n
 * belongs to. So it is set before the entry is removed, and counts only if the removal finds the
 * entry. */
#include "core/internal.h"

/* A watch costs a request and stays on the server. A list goes out with its append, so it costs
 * time only when the store has many others to serve. */
static bool is_worth_watching(const struct zkl_core *core, const struct zkl_entry *entry)
{
    const struct zkl_store_type *store = core->store->type;
    bool used_before = entry->slot.order > 1;
    return store->watch_numbering && used_before && !entry->address.queue->contended &&
           HASH_COUNT(core->unplaced) >= core->busy_from &&
           core->queue_weight <= store->capacity / 2;
}

void zkl_numbering_removing(struct zkl_core *core, const struct zkl_entry *entry)
{
    struct zkl_queue *queue = entry->address.queue;
    struct zkl_numbering *numbering = &queue->numbering;
    if (!entry->was_first)
        return;
    if (!numbering->watched && is_worth_watching(core, entry))
        numbering->watched = core->store->type->watch_numbering(core->store, queue->name);
    if (numbering->watched)
        numbering->removing = entry->slot.order;
}

void zkl_numbering_removed(const struct zkl_entry *entry)
{
    struct zkl_numbering *numbering = &entry->address.queue->numbering;
    if (entry->was_first && numbering->removing == entry->slot.order)
        numbering->vacant_to = entry->slot.order;
}

/* Whether a new entry, with none of ours before it, is sure to be first. Number 1 always is. */
bool zkl_numbering_is_next(struct zkl_numbering *numbering, int64_t order)
{
    bool is_next = order == numbering->vacant_to + 1;
    numbering->others_came = numbering->vacant_to > 0 && !is_next;
    return is_next;
}

/* Whether the next append is likely to need no list. */
bool zkl_numbering_is_promising(const struct zkl_numbering *numbering)
{
    return numbering->vacant_to > 0 && !numbering->others_came;
}

void zkl_numbering_forget(struct zkl_core *core, struct zkl_queue *queue)
{
    if (!queue || !queue->numbering.watched)
        return;
    queue->numbering = (struct zkl_numbering){0};
    zkl_queue_touch(core, queue);
}
