/* Finds the names in use, by walking the part of the tree that can match a prefix. */
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/internal.h"

struct node {
    struct node *prev, *next;
    char text[];
};

struct walk {
    struct node *unvisited, *asked; /* paths */
    struct node *found;             /* names, perhaps with repeats */
};

static bool add(struct node **list, const char *text)
{
    struct node *node = malloc(sizeof *node + strlen(text) + 1);
    if (!node)
        return false;
    stpcpy(node->text, text);
    DL_APPEND(*list, node);
    return true;
}

static void walk_free(void *state)
{
    struct walk *walk = state;
    struct node *node = NULL;
    struct node *next = NULL;
    DL_CONCAT(walk->found, walk->unvisited);
    DL_CONCAT(walk->found, walk->asked);
    DL_FOREACH_SAFE (walk->found, node, next)
        free(node);
    free(walk);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The node at the first `length` bytes of path has an entry. Returns false without memory. */
static bool note_use(struct zk_job *job, const char *path, size_t length)
{
    struct walk *walk = job->state;
    char name[ZK_PATH_SIZE];
    return !zk_name_of_path(name, &job->store->config, path, length) ||
           !starts_with(name, job->request->name) || add(&walk->found, name);
}

static bool plan_visit(struct zk_job *job, const char *parent, const char *child)
{
    struct walk *walk = job->state;
    const char *prefix = job->request->name;
    char path[ZK_PATH_SIZE];
    char name[ZK_PATH_SIZE];
    if (strlen(parent) + 1 + strlen(child) >= sizeof path)
        return true;
    size_t length = (size_t)(stpcpy(stpcpy(stpcpy(path, parent), "/"), child) - path);
    if (!zk_name_of_path(name, &job->store->config, path, length))
        return true;
    bool above_prefix = starts_with(prefix, name) && prefix[strlen(name)] == '/';
    return !(above_prefix || starts_with(name, prefix)) || add(&walk->unvisited, path);
}

static bool visit(struct zk_job *job, const char *path, const struct String_vector *children,
                  const struct Stat *stat)
{
    enum zk_naming naming = job->store->config.naming;
    struct zkl_item item;
    const char *slash = strrchr(path, '/');
    if (stat->ephemeralOwner && slash && zk_key_parse(slash + 1, naming, &item) != ZK_CHILD_OTHER)
        return note_use(job, path, (size_t)(slash - path));

    bool in_use = false;
    for (int32_t i = 0; i < children->count; i++) {
        if (zk_key_parse(children->data[i], naming, &item) == ZK_CHILD_ENTRY)
            in_use = true;
        else if (!plan_visit(job, path, children->data[i]))
            return false;
    }
    return !in_use || note_use(job, path, strlen(path));
}

static void on_node(int rc, const struct String_vector *children, const struct Stat *stat,
                    const void *data)
{
    struct zk_job *job = zk_job_enter(data);
    if (!job)
        return;
    struct walk *walk = job->state;
    struct node *node = walk->asked;
    DL_DELETE(walk->asked, node);
    if (rc == ZOK && !visit(job, node->text, children, stat))
        rc = ZSYSTEMERROR;
    /* What this client may not read below the root is none of its business. */
    if (rc == ZNOAUTH && strcmp(node->text, job->store->config.root) != 0)
        rc = ZOK;
    free(node);
    zk_job_leave(job, rc);
}

static void reply_with_names(struct zk_job *job, const struct node *found)
{
    size_t count = 0;
    const struct node *node = NULL;
    DL_COUNT(found, node, count);
    struct zkl_item *items = calloc(count + 1, sizeof *items);
    if (!items) {
        zk_job_fail(job, ZSYSTEMERROR);
        return;
    }
    for (size_t i = 0; i < count; i++, found = found->next)
        items[i].key = found->text;
    zk_job_reply(job, &(struct zkl_reply){.items = items, .count = count});
    free(items);
}

static void walk_on(struct zk_job *job)
{
    struct walk *walk = job->state;
    if (!walk->unvisited) {
        reply_with_names(job, walk->found);
        return;
    }
    while (walk->unvisited && job->unanswered < ZK_ROUND_MAX && !job->error) {
        struct node *node = walk->unvisited;
        DL_DELETE(walk->unvisited, node);
        DL_APPEND(walk->asked, node);
        zk_job_called(job, zoo_aget_children2(job->store->handle, *node->text ? node->text : "/", 0,
                                              on_node, job));
    }
}

void zk_start_names(struct zk_job *job)
{
    struct walk *walk = calloc(1, sizeof *walk);
    job->state = walk;
    job->free_state = walk_free;
    job->step = walk_on;
    if (walk && add(&walk->unvisited, job->store->config.root))
        zk_job_sync(job);
    else
        zk_job_called(job, ZSYSTEMERROR);
}
