/* Removes an entry, and sends the two requests that renew the lease. */
#include <string.h>

#include "store/zookeeper/internal.h"

/* Versions count up from 0, and -1 matches any. */
enum { IMPOSSIBLE_VERSION = -2 };

static void answered(struct zk_job *job)
{
    zk_job_finish(job, job->result == ZNONODE ? ZKL_ABSENT : ZKL_DONE);
}

static void removed(struct zk_job *job)
{
    zk_watch_removed(job->store, job->request->name, job->request->key);
    answered(job);
}

static void ignore_result(int rc, const void *data)
{
    (void)rc;
    (void)data;
}

void zk_start_remove(struct zk_job *job)
{
    struct zk_store *store = job->store;
    const char *key = job->request->key;
    char path[ZK_PATH_SIZE];
    zk_path_of_entry(path, &store->config, job->request->name, key);
    job->step = removed;
    zk_job_called(job, zoo_adelete(store->handle, path, -1, zk_on_void, job));

    /* Only a new parent has a new counter. This fails while the old one has children, or data. */
    struct zkl_item item;
    if (zk_key_parse(key, store->config.naming, &item) == ZK_CHILD_ENTRY && item.order == 0) {
        *strrchr(path, '/') = '\0';
        zoo_adelete(store->handle, path, 0, ignore_result, NULL);
    }
}

void zk_start_sync(struct zk_job *job)
{
    job->step = answered;
    zk_job_sync(job);
}

/* Even a write that fails passes the leader's check of the session, and then the quorum. */
void zk_start_probe(struct zk_job *job)
{
    char path[ZK_PATH_SIZE];
    zk_path_of_entry(path, &job->store->config, job->request->name, job->request->key);
    job->step = answered;
    zk_job_called(job,
                  zoo_aset(job->store->handle, path, "", 0, IMPOSSIBLE_VERSION, zk_on_stat, job));
}
