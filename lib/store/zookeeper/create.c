/* Creates entries, values and the root, with whatever is missing above them.
 *
 * The server deletes an empty container at any time, even just after it was made. So a create goes
 * first alone, then behind its parent's, then behind those of all its ancestors until it works. */
#include <string.h>

#include "store/zookeeper/internal.h"

/* A refusal counts only if nothing below is there after all: the server checks rights before it
 * looks whether a node exists. */
static void on_ancestor(int rc, const char *path, const void *data)
{
    (void)path;
    struct zk_job *job = zk_job_enter(data);
    if (!job)
        return;
    if (rc != ZNONODE)
        job->barred = rc == ZNOAUTH;
    zk_job_leave(job, rc == ZNOAUTH ? ZOK : rc);
}

static void on_created(int rc, const char *path, const struct Stat *stat, const void *data)
{
    struct zk_job *job = zk_job_enter(data);
    if (!job)
        return;
    if (rc == ZOK && job->request->op == ZKL_APPEND) {
        memccpy(job->key, strrchr(path, '/') + 1, '\0', sizeof job->key - 1);
        job->rank = stat->czxid;
    }
    /* An ancestor's fate matters only where it explains the node's. */
    if (rc != ZNONODE)
        job->error = ZOK;
    zk_job_leave(job, rc == ZNONODE && job->barred ? ZNOAUTH : rc);
}

static void create(struct zk_job *job, char *path, int mode)
{
    const struct zk_store *store = job->store;
    const struct zkl_request *request = job->request;
    const char *root_end = path + strlen(store->config.root);
    char *slash = job->rounds == 0   ? NULL
                  : job->rounds == 1 ? strrchr(path + 1, '/')
                                     : strchr(path + 1, '/');
    for (; slash; slash = strchr(slash + 1, '/')) {
        bool is_queue = request->op == ZKL_APPEND && slash > root_end;
        *slash = '\0';
        zk_job_called(job,
                      zoo_acreate(store->handle, path, "", 0, &store->config.acl,
                                  is_queue ? ZOO_CONTAINER : ZOO_PERSISTENT, on_ancestor, job));
        *slash = '/';
    }
    zk_job_called(job, zoo_acreate2(store->handle, path, request->data ? request->data : "",
                                    (int)request->size, &store->config.acl, mode, on_created, job));
}

static void appended(struct zk_job *job)
{
    if (job->result != ZOK) {
        zk_start_append(job);
        return;
    }
    struct zkl_item item;
    zk_key_parse(job->key, job->store->config.naming, &item);
    item.rank = job->rank;
    if (item.order == 0)
        item.order = zk_order_by_rank(item.rank);
    zk_job_reply(job, &(struct zkl_reply){.items = &item, .count = 1});
}

void zk_start_append(struct zk_job *job)
{
    const struct zk_config *config = &job->store->config;
    char path[ZK_PATH_SIZE];
    char *key = zk_path_of_entry(path, config, job->request->name, "");
    zk_key_start(key, config, job->request->id, job->request->kind);
    job->step = appended;
    create(job, path, ZOO_EPHEMERAL_SEQUENTIAL);
}

static void first_put_answered(struct zk_job *job)
{
    if (job->result == ZNONODE)
        zk_start_first_put(job);
    else
        zk_job_finish(job, job->result == ZOK ? ZKL_DONE : ZKL_CONFLICT);
}

void zk_start_first_put(struct zk_job *job)
{
    char path[ZK_PATH_SIZE];
    zk_path_of_value(path, &job->store->config, job->request->name);
    job->step = first_put_answered;
    create(job, path, ZOO_PERSISTENT);
}

static void create_root(struct zk_job *job)
{
    char path[ZK_PATH_SIZE];
    if (job->result != ZNONODE) {
        zk_job_finish(job, ZKL_DONE);
        return;
    }
    stpcpy(path, job->store->config.root);
    create(job, path, ZOO_PERSISTENT);
}

/* Looks first, because making a root that exists takes rights on its parent. */
void zk_start_init(struct zk_job *job)
{
    const char *root = job->store->config.root;
    job->step = create_root;
    zk_job_called(job, zoo_aexists(job->store->handle, *root ? root : "/", 0, zk_on_stat, job));
}
