/* A name in use: decides what to send for it next, and frees it when there is nothing left. */
#include <stdlib.h>
#include <string.h>

#include "core/internal.h"

/* A lost append turns up, if ever, within a reconnect or two, so the oldest may be forgotten. */
enum { HAUNTED_MAX = 1024 };

struct zkl_queue *zkl_queue_find(const struct zkl_core *core, const char *name)
{
    struct zkl_queue *queue = NULL;
    HASH_FIND_STR(core->queues, name, queue);
    return queue;
}

bool zkl_core_has_name(const struct zkl_core *core, const char *name)
{
    return zkl_queue_find(core, name) != NULL;
}

bool zkl_core_has_room(const struct zkl_core *core)
{
    if (core->shut_down) /* it only has to refuse */
        return true;
    size_t capacity = core->store->type->capacity;
    return core->queue_weight <= capacity && core->entry_weight <= capacity;
}

struct zkl_queue *zkl_queue_open(struct zkl_core *core, const char *name)
{
    struct zkl_queue *queue = zkl_queue_find(core, name);
    if (!queue) {
        size_t length = strlen(name);
        queue = malloc(sizeof *queue + length + 1);
        if (!queue)
            return NULL;
        *queue = (struct zkl_queue){0};
        memcpy(queue->name, name, length + 1);
        HASH_ADD_KEYPTR(hh, core->queues, queue->name, length, queue);
        if (!ZKL_HASHED(queue)) {
            free(queue);
            return NULL;
        }
        if (core->store->type->weigh)
            queue->weight = (unsigned)core->store->type->weigh(core->store, name);
        core->queue_weight += queue->weight;
    }
    zkl_queue_touch(core, queue);
    return queue;
}

void zkl_queue_touch(struct zkl_core *core, struct zkl_queue *queue)
{
    if (!queue->dirty_prev)
        DL_APPEND2(core->dirty, queue, dirty_prev, dirty_next);
}

void zkl_queue_unhaunt(struct zkl_core *core, struct zkl_queue *queue)
{
    if (!queue->haunted_prev)
        return;
    DL_DELETE2(core->haunted, queue, haunted_prev, haunted_next);
    queue->haunted_prev = NULL;
    core->haunted_count--;
    zkl_queue_touch(core, queue);
}

/* Has the queue searched for strays after every reconnect. */
void zkl_queue_haunt(struct zkl_core *core, struct zkl_queue *queue)
{
    zkl_queue_unhaunt(core, queue);
    DL_APPEND2(core->haunted, queue, haunted_prev, haunted_next);
    if (++core->haunted_count > HAUNTED_MAX)
        zkl_queue_unhaunt(core, core->haunted);
}

void zkl_queue_search_haunted(struct zkl_core *core)
{
    core->must_search = false;
    for (struct zkl_queue *queue = core->haunted; queue; queue = queue->haunted_next) {
        queue->must_settle = true;
        zkl_queue_touch(core, queue);
    }
}

/* Searches from the front, where those are that we watch. */
static struct zkl_stranger *find_stranger(const struct zkl_queue *queue, const char *key)
{
    struct zkl_stranger *back = queue->strangers;
    struct zkl_stranger *stranger = back ? back->prev : NULL;
    while (stranger && strcmp(stranger->key, key) != 0)
        stranger = stranger == back ? NULL : stranger->prev;
    return stranger;
}

/* One that left may only have given up. Whether those ahead of it are still there takes a list,
 * unless it is cheaper to watch each in turn. */
static bool is_worth_listing(const struct zkl_queue *queue, const struct zkl_stranger *ahead)
{
    int count = 0;
    for (; ahead && count <= queue->list_cost; ahead = ahead->next)
        count += ahead->slot.count;
    return count > queue->list_cost;
}

void zkl_queue_gone(struct zkl_core *core, const struct zkl_event *event)
{
    struct zkl_queue *queue = zkl_queue_find(core, event->name);
    if (!queue)
        return;
    struct zkl_entry *entry = zkl_entry_find(core, queue, event->key);
    if (entry) {
        zkl_entry_evicted(core, entry);
        return;
    }
    struct zkl_stranger *stranger = find_stranger(queue, event->key);
    if (!stranger)
        return;
    while (event->none_ahead && stranger->next)
        zkl_line_remove(queue, &stranger->next->slot);
    bool worth_listing = is_worth_listing(queue, stranger->next);
    zkl_line_remove(queue, &stranger->slot);
    queue->contended = true;
    queue->must_list |= !zkl_line_advance(core, queue) && worth_listing;
    zkl_queue_touch(core, queue);
}

static void free_if_idle(struct zkl_core *core, struct zkl_queue *queue)
{
    if (queue->unsent || queue->entry_count > 0 || queue->listing || queue->dirty_prev)
        return;
    free(queue->value);
    queue->value = NULL;
    if (queue->haunted_prev || queue->numbering.watched)
        return;
    core->queue_weight -= queue->weight;
    HASH_DEL(core->queues, queue);
    free(queue);
}

void zkl_queue_step(struct zkl_core *core, struct zkl_queue *queue)
{
    zkl_line_advance(core, queue);
    while (queue->doomed && zkl_core_can_send(core))
        zkl_entry_remove(core, queue->doomed);
    zkl_gather(core, queue);
    if (zkl_core_can_send(core)) {
        if (!queue->watching && !queue->must_list && !queue->listing)
            zkl_line_watch(core, queue);
        if (!queue->listing && (queue->must_settle || (queue->must_list && queue->entry_count)))
            zkl_listing_send(core, queue);
    }
    free_if_idle(core, queue);
}
