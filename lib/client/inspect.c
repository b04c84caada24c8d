/* The public calls that look at queues from outside. Each result is a single allocation. */
#include <stdlib.h>

#include "client/client.h"
#include "core/admit.h"
#include "core/info.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/name.h"
#include "util/text.h"

/* How often zklock_watch() looks at a store that will not tell it of changes. */
#define POLL (200 * ZKL_MS)

void zklock_free(void *result)
{
    free(result);
}

static const char *info_of(const struct zkl_item *item)
{
    return item->info ? item->info : "";
}

static size_t text_size(const struct zkl_reply *reply)
{
    size_t size = 0;
    for (size_t i = 0; i < reply->count; i++)
        size += strlen(reply->items[i].key) + 1 + strlen(info_of(&reply->items[i])) + 1;
    return size;
}

static char *store_text(char **room, const char *text)
{
    char *copy = *room;
    *room = stpcpy(copy, text) + 1;
    return copy;
}

/* == Names == */

static int by_bytes(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static zklock_status take_names(const struct zkl_reply *reply, void *data)
{
    zklock_names *result =
        malloc(sizeof *result + reply->count * sizeof(char *) + text_size(reply));
    if (!result)
        return ZKLOCK_NOMEM;
    const char **names = (const char **)(result + 1);
    char *room = (char *)(names + reply->count);
    for (size_t i = 0; i < reply->count; i++)
        names[i] = store_text(&room, reply->items[i].key);
    *result = (zklock_names){.count = reply->count, .names = names};
    *(zklock_names **)data = result;
    return ZKLOCK_OK;
}

static void sort_names(zklock_names *result)
{
    const char **names = (const char **)result->names;
    size_t count = result->count;
    qsort(names, count, sizeof *names, by_bytes);
    result->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (result->count == 0 || strcmp(names[result->count - 1], names[i]) != 0)
            names[result->count++] = names[i];
    }
}

zklock_status zklock_list(zklock_client *client, const char *prefix, int timeout_ms,
                          zklock_names **names)
{
    if (!names)
        return zkl_fail_null("names");
    *names = NULL;
    prefix = prefix ? zkl_name_normal(prefix) : "";
    if (strnlen(prefix, ZKLOCK_NAME_MAX + 1) > ZKLOCK_NAME_MAX)
        return zkl_fail(ZKLOCK_INVALID, "the prefix is longer than %d bytes", ZKLOCK_NAME_MAX);
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_begin(client, NULL, timeout_ms, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    status = zkl_ask(self, &(struct zkl_request){.op = ZKL_NAMES, .name = prefix},
                     zkl_answer_deadline(self, timeout_ms), take_names, names);
    zkl_leave(self);
    if (*names)
        sort_names(*names);
    return status;
}

/* == Queues == */

struct inspection {
    const struct zkl_client *client;
    struct zkl_observer *observer; /* or NULL */
    zklock_queue *queue;
};

static bool is_mine(const struct zkl_client *client, const struct zkl_item *item)
{
    const struct zkl_session *session = client->sessions;
    while (session && !zkl_is_ours(&session->core, item))
        session = session->next;
    return session != NULL;
}

static zklock_status take_queue(const struct zkl_reply *reply, void *data)
{
    struct inspection *inspection = data;
    size_t each = sizeof(zklock_entry) + sizeof(zklock_entry *);
    zklock_queue *queue = malloc(sizeof *queue + reply->count * each + text_size(reply));
    if (!queue)
        return ZKLOCK_NOMEM;
    zklock_entry *entries = (zklock_entry *)(queue + 1);
    const zklock_entry **pointers = (const zklock_entry **)(entries + reply->count);
    char *room = (char *)(pointers + reply->count);
    struct zkl_front front = {0};
    int64_t now_ms = zkl_unix_ms();
    for (size_t i = 0; i < reply->count; i++) {
        const struct zkl_item *item = &reply->items[i];
        entries[i] = (zklock_entry){
            .id = store_text(&room, item->key),
            .token = zkl_token(item->rank, 0),
            .since_ms = item->since_ms,
            .age_ms = zkl_later(now_ms - item->since_ms, 0),
            .mode = item->kind == ZKL_KIND_SHARED ? ZKLOCK_SHARED : ZKLOCK_EXCLUSIVE,
            .limit = item->kind > 0 ? item->kind : 0,
            .holds = (i == 0 || entries[i - 1].holds) && zkl_admit(&front, item->kind, 1),
            .mine = is_mine(inspection->client, item),
        };
        zkl_info_parse(store_text(&room, info_of(item)), &entries[i]);
        pointers[i] = &entries[i];
    }
    *queue = (zklock_queue){.count = reply->count, .entries = pointers};
    inspection->queue = queue;
    if (inspection->observer)
        inspection->observer->notified = reply->observing;
    return ZKLOCK_OK;
}

static zklock_status inspect(struct zkl_client *client, const char *name,
                             struct zkl_observer *observer, int64_t deadline, zklock_queue **queue)
{
    struct inspection inspection = {.client = client, .observer = observer};
    const struct zkl_request request = {
        .op = ZKL_INSPECT, .name = name, .observe = observer != NULL};
    zklock_status status = zkl_ask(client, &request, deadline, take_queue, &inspection);
    *queue = inspection.queue;
    return status;
}

static bool same_entries(const zklock_queue *a, const zklock_queue *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->entries[i]->token == b->entries[i]->token;
    return same;
}

static zklock_status await_change(struct zkl_client *client, struct zkl_observer *observer,
                                  int64_t deadline)
{
    const struct zkl_core *core = zkl_main_core(client);
    int64_t next_look = observer->notified ? ZKL_NEVER : core->now + POLL;
    while (!observer->changed && !core->shut_down &&
           zkl_sleep(client, &client->news, zkl_earlier(deadline, next_look)))
        continue;
    observer->changed = false;
    if (core->shut_down)
        return zkl_fail(ZKLOCK_CANCELLED, "the client has been shut down");
    if (core->now < deadline)
        return ZKLOCK_OK;
    const char *why = NULL;
    zklock_status status = zkl_core_lateness(core, &why);
    return zkl_fail_on(status, observer->name, why);
}

static zklock_status watch(struct zkl_client *client, const char *name, const zklock_queue *known,
                           int timeout_ms, zklock_queue **queue)
{
    struct zkl_observer observer = {.name = name};
    int64_t deadline = zkl_deadline(client, timeout_ms);
    int64_t answer_deadline = zkl_answer_deadline(client, timeout_ms);
    bool observe = known && timeout_ms != 0;
    zklock_status status = ZKLOCK_OK;
    DL_APPEND(client->observers, &observer);
    while (status == ZKLOCK_OK) {
        status = inspect(client, name, observe ? &observer : NULL, answer_deadline, queue);
        if (!*queue || !known || !same_entries(*queue, known))
            break;
        free(*queue);
        *queue = NULL;
        status = await_change(client, &observer, deadline);
    }
    DL_DELETE(client->observers, &observer);
    return status;
}

zklock_status zklock_watch(zklock_client *client, const char *name, const zklock_queue *known,
                           int timeout_ms, zklock_queue **queue)
{
    if (!queue)
        return zkl_fail_null("queue");
    *queue = NULL;
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_begin(client, &name, timeout_ms, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    zkl_flush(self);
    status = watch(self, name, known, timeout_ms, queue);
    zkl_leave(self);
    return status;
}

zklock_status zklock_inspect(zklock_client *client, const char *name, int timeout_ms,
                             zklock_queue **queue)
{
    return zklock_watch(client, name, NULL, timeout_ms, queue);
}

/* == Eviction == */

static zklock_status evict(struct zkl_client *client, const char *name, const char *id,
                           int64_t deadline)
{
    ZKL_AUTO_FREE zklock_queue *queue = NULL;
    zklock_status status = inspect(client, name, NULL, deadline, &queue);
    if (!queue)
        return status;
    bool found = false;
    for (size_t i = 0; i < queue->count; i++)
        found |= strcmp(queue->entries[i]->id, id) == 0;
    if (!found)
        return zkl_fail(ZKLOCK_INVALID, "lock \"%s\" has no entry \"%s\"", ZKL_QUOTE(name),
                        ZKL_QUOTE(id));

    /* By then the entry watches itself. Its age would tell sooner, but only if clocks agreed. */
    int64_t ripe = client->now + 2 * ZKL_MS * ZKL_OWN_WATCH_AFTER_MS;
    while (zkl_sleep(client, &client->news, zkl_earlier(ripe, deadline)))
        continue;
    return zkl_ask(client, &(struct zkl_request){.op = ZKL_REMOVE, .name = name, .key = id},
                   deadline, NULL, NULL);
}

zklock_status zklock_evict(zklock_client *client, const char *name, const char *id, int timeout_ms)
{
    if (!id)
        return zkl_fail_null("id");
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_begin(client, &name, timeout_ms, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    status = evict(self, name, id, zkl_answer_deadline(self, timeout_ms));
    zkl_leave(self);
    return status;
}
