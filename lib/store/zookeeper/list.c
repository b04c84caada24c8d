/* Lists a queue. Children's names usually tell all; the others are looked at one by one. */
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/internal.h"

struct listing {
    struct String_vector children;
    size_t count;
    size_t asked;    /* items before this one have been asked about, if they need it */
    size_t answered; /* and those before this one are complete */
    struct zkl_item items[];
};

/* In item.rank until the node has been looked at. */
enum { RANK_WANTED = -1 };

static void listing_free(void *state)
{
    struct listing *listing = state;
    for (size_t i = 0; i < listing->count; i++)
        free((char *)listing->items[i].info);
    deallocate_String_vector(&listing->children);
    free(listing);
}

static bool wants_rank(const struct zkl_request *request, const struct zkl_item *item)
{
    return request->op == ZKL_INSPECT || item->order == 0 ||
           (request->op == ZKL_SETTLE &&
            strncmp(item->id, request->id, ZKL_SESSION_ID_LENGTH) == 0);
}

/* Takes over the children's names. */
static struct listing *listing_new(const struct zk_job *job, struct String_vector *children)
{
    struct listing *listing =
        malloc(sizeof *listing + (size_t)children->count * sizeof(struct zkl_item));
    if (!listing)
        return NULL;
    *listing = (struct listing){.children = *children};
    *children = (struct String_vector){0};
    for (int32_t i = 0; i < listing->children.count; i++) {
        struct zkl_item *item = &listing->items[listing->count];
        enum zk_child child =
            zk_key_parse(listing->children.data[i], job->store->config.naming, item);
        if (child == ZK_CHILD_OTHER)
            continue;
        if (child == ZK_CHILD_UNFAMILIAR || wants_rank(job->request, item))
            item->rank = RANK_WANTED;
        listing->count++;
    }
    return listing;
}

static void on_child(int rc, const char *info, int size, const struct Stat *stat, const void *data)
{
    struct zk_job *job = zk_job_enter(data);
    if (!job)
        return;
    struct listing *listing = job->state;
    while (listing->items[listing->answered].rank != RANK_WANTED)
        listing->answered++;
    struct zkl_item *item = &listing->items[listing->answered++];
    if (rc != ZOK || stat->ephemeralOwner == 0) {
        item->key = NULL;
    } else {
        item->rank = stat->czxid;
        item->since_ms = stat->ctime;
        if (item->order == 0)
            item->order = zk_order_by_rank(item->rank);
        item->info = size > 0 ? strndup(info, (size_t)size) : strdup("");
        rc = item->info ? ZOK : ZSYSTEMERROR;
    }
    zk_job_leave(job, rc);
}

/* Unlike reading a node, this needs no right to it. */
static void on_child_stat(int rc, const struct Stat *stat, const void *data)
{
    on_child(rc, NULL, 0, stat, data);
}

static void ask_about(struct zk_job *job, const char *key)
{
    zhandle_t *handle = job->store->handle;
    char path[ZK_PATH_SIZE];
    zk_path_of_entry(path, &job->store->config, job->request->name, key);
    zk_job_called(job, job->request->op == ZKL_INSPECT
                           ? zoo_aget(handle, path, 0, on_child, job)
                           : zoo_aexists(handle, path, 0, on_child_stat, job));
}

/* Children that proved not to be contenders come last. */
static int by_order(const void *left, const void *right)
{
    const struct zkl_item *a = left;
    const struct zkl_item *b = right;
    if (!a->key || !b->key)
        return !a->key - !b->key;
    return (a->order > b->order) - (a->order < b->order);
}

static void complete_items(struct zk_job *job)
{
    struct listing *listing = job->state;
    while (listing->asked < listing->count && job->unanswered < ZK_ROUND_MAX && !job->error) {
        const struct zkl_item *item = &listing->items[listing->asked++];
        if (item->rank == RANK_WANTED)
            ask_about(job, item->key);
    }
    if (job->unanswered > 0 || job->error)
        return;
    qsort(listing->items, listing->count, sizeof(struct zkl_item), by_order);
    size_t count = listing->count;
    while (count > 0 && !listing->items[count - 1].key)
        count--;
    zk_job_reply(job, &(struct zkl_reply){
                          .items = listing->items, .count = count, .observing = job->observing});
}

static void on_children(int rc, const struct String_vector *children, const void *data)
{
    struct zk_job *job = zk_job_enter(data);
    if (!job)
        return;
    if (rc == ZOK) {
        job->state = listing_new(job, (struct String_vector *)children);
        job->free_state = listing_free;
        rc = job->state ? ZOK : ZSYSTEMERROR;
    }
    zk_job_leave(job, rc);
}

static void looked_for_queue(struct zk_job *job)
{
    if (job->result == ZOK)
        zk_start_list(job);
    else
        zk_job_reply(job, &(struct zkl_reply){.observing = true});
}

static void listed(struct zk_job *job)
{
    if (job->state) {
        complete_items(job);
    } else if (job->observing) {
        /* Listing a queue that is not there sets no watch. */
        char path[ZK_PATH_SIZE];
        zk_path_of_queue(path, &job->store->config, job->request->name);
        job->step = looked_for_queue;
        zk_job_called(job, zoo_aexists(job->store->handle, path, 1, zk_on_stat, job));
    } else {
        zk_job_finish(job, ZKL_DONE);
    }
}

void zk_start_list(struct zk_job *job)
{
    const struct zkl_request *request = job->request;
    char path[ZK_PATH_SIZE];
    zk_path_of_queue(path, &job->store->config, request->name);
    job->step = listed;
    job->observing = request->observe && zk_observe(job->store, path);
    /* A create that the leader has accepted may not have reached this server yet. */
    if (request->op != ZKL_LIST)
        zk_job_sync(job);
    zk_job_called(job,
                  zoo_aget_children(job->store->handle, path, job->observing, on_children, job));
}
