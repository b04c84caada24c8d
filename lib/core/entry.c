/* An entry's life: a sealed group of claims, from its append to its removal. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/info.h"
#include "core/internal.h"

static bool is_unplaced(const struct zkl_entry *entry)
{
    return entry->state == ZKL_ENTRY_APPENDING || entry->state == ZKL_ENTRY_IN_DOUBT;
}

static size_t address_size(const struct zkl_address *address)
{
    return offsetof(struct zkl_address, key) + strlen(address->key);
}

struct zkl_entry *zkl_entry_find(struct zkl_core *core, struct zkl_queue *queue, const char *key)
{
    struct zkl_address address = {.queue = queue};
    struct zkl_entry *entry = NULL;
    if (memccpy(address.key, key, '\0', sizeof address.key))
        HASH_FIND(hh, core->placed, &address, address_size(&address), entry);
    return entry;
}

static bool index_by_key(struct zkl_core *core, struct zkl_entry *entry, const char *key)
{
    if (!memccpy(entry->address.key, key, '\0', sizeof entry->address.key))
        return false;
    HASH_ADD(hh, core->placed, address, address_size(&entry->address), entry);
    return ZKL_HASHED(entry);
}

static void unready(struct zkl_core *core, struct zkl_entry *entry)
{
    if (entry->ready_prev)
        DL_DELETE2(core->ready, entry, ready_prev, ready_next);
    entry->ready_prev = NULL;
}

/* Takes the entry off whichever list its state keeps it on. */
static void unlist(struct zkl_core *core, struct zkl_entry *entry)
{
    struct zkl_queue *queue = entry->address.queue;
    struct zkl_entry **list = is_unplaced(entry)                 ? &queue->unplaced
                              : entry->state == ZKL_ENTRY_PLACED ? &core->young
                                                                 : &queue->doomed;
    if (entry->prev)
        DL_DELETE(*list, entry);
    entry->prev = NULL;
}

/* Frees an entry that has no members and no open request. */
static void discard(struct zkl_core *core, struct zkl_entry *entry, zklock_status removal)
{
    struct zkl_queue *queue = entry->address.queue;
    unlist(core, entry);
    unready(core, entry);
    if (entry->slot.prev)
        zkl_line_remove(queue, &entry->slot);
    if (is_unplaced(entry))
        HASH_DEL(core->unplaced, entry);
    else if (ZKL_HASHED(entry))
        HASH_DEL(core->placed, entry);
    if (entry->leaver) {
        entry->leaver->entry = NULL;
        entry->leaver->removal = removal;
        core->hooks->removed(core, entry->leaver);
    }
    queue->entry_count--;
    core->entry_weight -= queue->weight;
    zkl_queue_touch(core, queue);
    free(entry);
}

static void doom(struct zkl_core *core, struct zkl_entry *entry)
{
    struct zkl_queue *queue = entry->address.queue;
    unlist(core, entry);
    unready(core, entry);
    entry->was_first = entry->slot.in_front && entry->slot.kind == ZKL_KIND_EXCLUSIVE;
    if (entry->slot.prev)
        zkl_line_retire(queue, &entry->slot);
    entry->state = ZKL_ENTRY_DOOMED;
    DL_APPEND(queue->doomed, entry);
    zkl_queue_touch(core, queue);
}

/* == Joining the queue == */

/* Has the members queue again. */
static void unseal(struct zkl_entry *entry)
{
    struct zkl_queue *queue = entry->address.queue;
    for (struct zkl_claim *member = entry->members; member; member = member->next) {
        member->entry = NULL;
        queue->unsent_count++;
    }
    if (entry->members && (!queue->oldest_back || entry->members->serial < queue->oldest_back))
        queue->oldest_back = entry->members->serial;
    DL_CONCAT(queue->unsent, entry->members);
    entry->members = NULL;
}

/* Whether older claims are still to be placed, because their append was lost. A thread that waits
 * for those first would never release the entry's. */
static bool has_overtaken(const struct zkl_entry *entry)
{
    const struct zkl_queue *queue = entry->address.queue;
    return entry != queue->unplaced ||
           (entry->members && queue->oldest_back && queue->oldest_back < entry->members->serial);
}

void zkl_entry_place(struct zkl_core *core, struct zkl_entry *entry, const struct zkl_item *item)
{
    struct zkl_queue *queue = entry->address.queue;
    if (has_overtaken(entry))
        unseal(entry);
    unlist(core, entry);
    HASH_DEL(core->unplaced, entry);
    entry->hh.tbl = NULL;
    entry->state = ZKL_ENTRY_PLACED;
    entry->rank = item->rank;
    entry->slot.order = item->order;
    entry->placed_at = core->now;
    entry->lists_before = queue->lists;
    DL_APPEND(core->young, entry);
    zkl_line_insert(queue, entry);
    zkl_queue_touch(core, queue);

    bool indexed = index_by_key(core, entry, item->key);
    if (!entry->members)
        doom(core, entry);
    else if (!indexed)
        zkl_entry_refuse(core, entry, ZKLOCK_NOMEM, "out of memory");
}

static void appended(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply)
{
    free((void *)call->request.data);
    struct zkl_entry *entry = zkl_errand_end(call);
    struct zkl_queue *queue = entry->address.queue;
    if (reply->outcome == ZKL_DONE) {
        zkl_entry_place(core, entry, reply->items);
    } else if (reply->outcome == ZKL_REFUSED) {
        zkl_entry_refuse(core, entry, reply->status, reply->message);
        discard(core, entry, ZKLOCK_OK);
    } else {
        /* It may have landed before the link dropped. Look for it before sending another, or we
         * would queue behind ourselves. */
        entry->state = ZKL_ENTRY_IN_DOUBT;
        entry->lists_before = queue->lists;
        queue->must_settle = true;
        zkl_queue_touch(core, queue);
    }
}

static bool can_share_entry(const struct zkl_claim *claim)
{
    return claim && claim->kind == ZKL_KIND_EXCLUSIVE && !claim->is_try && !claim->note;
}

static int group_size(const struct zkl_claim *first)
{
    int size = 1;
    for (const struct zkl_claim *claim = first;
         size < ZKL_GROUP_MAX && can_share_entry(claim) && can_share_entry(claim->next);
         claim = claim->next)
        size++;
    return size;
}

/* An entry for claims like `first`, under an id that was never used. */
static struct zkl_entry *entry_new(struct zkl_core *core, const struct zkl_claim *first)
{
    struct zkl_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct zkl_entry){.slot = {.kind = first->kind, .count = 1, .ours = true},
                                .address.queue = first->queue,
                                .is_try = first->is_try};
    snprintf(entry->address.key, sizeof entry->address.key, "%s%012" PRIx64, core->id_prefix,
             ++core->serial % (UINT64_C(1) << 48));
    HASH_ADD(hh, core->unplaced, address.key, ZKL_ID_LENGTH, entry);
    if (!ZKL_HASHED(entry)) {
        free(entry);
        return NULL;
    }
    DL_APPEND(first->queue->unplaced, entry);
    first->queue->entry_count++;
    core->entry_weight += first->queue->weight;
    return entry;
}

/* Seals the first unsent claims into an entry and sends it. If it cannot, the first one ends. */
struct zkl_entry *zkl_entry_append(struct zkl_core *core, struct zkl_queue *queue)
{
    if (core->entry_weight > 3 * core->store->type->capacity) {
        zkl_claim_end(core, queue->unsent, ZKLOCK_UNSAFE,
                      "the store could not end a session with any more entries: spread this many "
                      "readers or semaphore claims over more names or clients");
        return NULL;
    }
    int size = group_size(queue->unsent);
    char *info = zkl_info_new(core->owner, size, queue->unsent->note);
    struct zkl_entry *entry = info ? entry_new(core, queue->unsent) : NULL;
    struct zkl_call *call = entry ? zkl_errand_new(core, entry) : NULL;
    if (!call) {
        free(info);
        if (entry)
            discard(core, entry, ZKLOCK_OK);
        zkl_claim_end(core, queue->unsent, ZKLOCK_NOMEM, "out of memory");
        return NULL;
    }
    for (int place = 0; place < size; place++) {
        struct zkl_claim *member = queue->unsent;
        DL_DELETE(queue->unsent, member);
        DL_APPEND(entry->members, member);
        member->entry = entry;
        member->place = place;
        queue->unsent_count--;
    }
    *call = (struct zkl_call){.done = appended,
                              .request = {.op = ZKL_APPEND,
                                          .name = queue->name,
                                          .id = entry->address.key,
                                          .kind = entry->slot.kind,
                                          .data = info,
                                          .size = strlen(info)}};
    zkl_core_send(core, call);
    return entry;
}

/* == Taking turns == */

/* The entry is in the front of its line, so its first member may have its turn. */
void zkl_entry_offer(struct zkl_core *core, struct zkl_entry *entry)
{
    if (!entry->ready_prev && entry->members && entry->members->state == ZKL_CLAIM_WAITING)
        DL_APPEND2(core->ready, entry, ready_prev, ready_next);
}

/* Returns when it is worth calling again even if the store says nothing. */
int64_t zkl_entry_grant_ready(struct zkl_core *core)
{
    if (core->now < core->grants_from)
        return core->grants_from;
    while (core->ready && zkl_lease_allows_grant(&core->lease, core->now)) {
        struct zkl_entry *entry = core->ready;
        unready(core, entry);
        zkl_claim_grant(core, entry->members);
    }
    return ZKL_NEVER;
}

void zkl_entry_leave(struct zkl_core *core, struct zkl_claim *member)
{
    struct zkl_entry *entry = member->entry;
    DL_DELETE(entry->members, member);
    if (entry->members) {
        member->entry = NULL;
        if (entry->slot.in_front)
            zkl_entry_offer(core, entry);
        return;
    }
    entry->leaver = member;
    member->removal = ZKLOCK_PENDING;
    if (entry->state == ZKL_ENTRY_PLACED)
        doom(core, entry);
}

/* Ends the members that wait. */
void zkl_entry_refuse(struct zkl_core *core, struct zkl_entry *entry, zklock_status status,
                      const char *message)
{
    struct zkl_claim *member = NULL;
    struct zkl_claim *next = NULL;
    DL_FOREACH_SAFE (entry->members, member, next) {
        if (member->state == ZKL_CLAIM_WAITING)
            zkl_claim_refuse(core, member, status, message);
    }
}

/* Most entries are gone too soon for a watch on themselves to be worth its cost. */
int64_t zkl_entry_watch_young(struct zkl_core *core)
{
    while (core->young && !core->stopped) {
        struct zkl_entry *entry = core->young;
        int64_t due = entry->placed_at + ZKL_OWN_WATCH_AFTER_MS * ZKL_MS;
        if (due > core->now)
            return due;
        const struct zkl_address *address = &entry->address;
        if (!core->store->type->watch(core->store, address->queue->name, address->key, false))
            return core->now + ZKL_OWN_WATCH_AFTER_MS * ZKL_MS;
        unlist(core, entry);
    }
    return ZKL_NEVER;
}

/* == Leaving the queue == */

static void removed(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply)
{
    struct zkl_entry *entry = zkl_errand_end(call);
    struct zkl_queue *queue = entry->address.queue;
    if (reply->outcome == ZKL_IN_DOUBT) {
        /* It may be gone, so the next number would no longer prove that nobody came between. */
        if (entry->slot.prev)
            zkl_line_remove(queue, &entry->slot);
        entry->removal_repeated = true;
        doom(core, entry);
    } else if (reply->outcome == ZKL_REFUSED) {
        core->hooks->log(core, ZKLOCK_LOG_WARNING, queue->name, reply->message);
        zkl_queue_haunt(core, queue);
        core->must_search = true;
        discard(core, entry, reply->status);
    } else {
        if (reply->outcome == ZKL_DONE)
            zkl_numbering_removed(entry);
        bool evicted = reply->outcome == ZKL_ABSENT && !entry->removal_repeated;
        discard(core, entry, evicted ? ZKLOCK_LOST : ZKLOCK_OK);
    }
}

void zkl_entry_remove(struct zkl_core *core, struct zkl_entry *entry)
{
    struct zkl_call *call = zkl_errand_new(core, entry);
    if (!call)
        return;
    unlist(core, entry);
    entry->state = ZKL_ENTRY_REMOVING;
    zkl_numbering_removing(core, entry);
    *call = (struct zkl_call){.done = removed,
                              .request = {.op = ZKL_REMOVE,
                                          .name = entry->address.queue->name,
                                          .key = entry->address.key}};
    zkl_core_send(core, call);
}

/* Takes charge of an entry of this session that no claim is waiting on, to remove it. */
bool zkl_entry_sweep(struct zkl_core *core, struct zkl_queue *queue, const struct zkl_item *stray)
{
    struct zkl_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return false;
    entry->address.queue = queue;
    if (!index_by_key(core, entry, stray->key)) {
        free(entry);
        return false;
    }
    queue->entry_count++;
    core->entry_weight += queue->weight;
    doom(core, entry);
    return true;
}

/* The store does not have the entry. A member that had its turn is lost; the rest queue again. */
void zkl_entry_vanished(struct zkl_core *core, struct zkl_entry *entry, const char *why)
{
    if (entry->members && entry->members->state != ZKL_CLAIM_WAITING)
        zkl_claim_end(core, entry->members, ZKLOCK_LOST, why);
    unseal(entry);
    discard(core, entry, ZKLOCK_OK);
}

void zkl_entry_evicted(struct zkl_core *core, struct zkl_entry *entry)
{
    static const char why[] = "its entry was evicted from the queue";
    if (entry->state != ZKL_ENTRY_PLACED)
        return;
    zkl_claim_end(core, entry->members, ZKLOCK_LOST, why);
    zkl_entry_vanished(core, entry, why);
}
