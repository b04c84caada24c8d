/* Runs requests as jobs, a bounded number at a time, and completes each exactly once. */
#include <stdio.h>
#include <stdlib.h>

#include "store/zookeeper/internal.h"
#include "util/message.h"

/* Newer than libzookeeper's header. */
enum { QUOTA_EXCEEDED = -125 };

static void get_unstuck(struct zk_store *store)
{
    if (!store->stuck)
        sem_post(&store->wake_keeper);
    store->stuck = true;
}

static void first_round(struct zk_job *job)
{
    static void (*const start[])(struct zk_job *) = {
        [ZKL_APPEND] = zk_start_append, [ZKL_LIST] = zk_start_list,
        [ZKL_SETTLE] = zk_start_list,   [ZKL_INSPECT] = zk_start_list,
        [ZKL_REMOVE] = zk_start_remove, [ZKL_SYNC] = zk_start_sync,
        [ZKL_PROBE] = zk_start_probe,   [ZKL_GET] = zk_start_get,
        [ZKL_PUT] = zk_start_put,       [ZKL_NAMES] = zk_start_names,
        [ZKL_INIT] = zk_start_init,
    };
    start[job->request->op](job);
}

static bool is_renewal(const struct zkl_request *request)
{
    return request->op == ZKL_SYNC || request->op == ZKL_PROBE;
}

/* Starts what the window has room for. Nothing completes in here. */
void zk_jobs_start(struct zk_store *store)
{
    while (store->backlog && (store->in_flight < ZK_WINDOW || is_renewal(store->backlog))) {
        struct zk_job *job = store->connected ? malloc(sizeof *job) : NULL;
        if (!job) {
            get_unstuck(store);
            return;
        }
        *job = (struct zk_job){.store = store, .request = store->backlog};
        DL_DELETE(store->backlog, job->request);
        /* NOLINTNEXTLINE(*.Malloc): it does not see that deleting the head moves it on */
        DL_APPEND(store->jobs, job);
        first_round(job);
    }
}

void zk_submit(struct zkl_store *base, struct zkl_request *request)
{
    struct zk_store *store = zk_store_of(base);
    if (is_renewal(request))
        DL_PREPEND(store->backlog, request);
    else
        DL_APPEND(store->backlog, request);
    zk_jobs_start(store);
}

void zk_job_called(struct zk_job *job, int rc)
{
    if (rc != ZOK) {
        job->error = rc;
        get_unstuck(job->store);
        return;
    }
    job->unanswered++;
    job->store->in_flight++;
}

struct zk_job *zk_job_enter(const void *data)
{
    struct zk_job *job = (struct zk_job *)data;
    return zk_enter(job->store, 1) ? job : NULL;
}

/* What a call may say in the ordinary course of things. */
static bool is_outcome(int rc)
{
    return rc == ZOK || rc == ZNONODE || rc == ZNODEEXISTS || rc == ZBADVERSION;
}

void zk_job_leave(struct zk_job *job, int rc)
{
    struct zk_store *store = job->store;
    if (is_outcome(rc))
        job->result = rc;
    else
        job->error = rc;
    if (--job->unanswered == 0) {
        job->rounds++;
        if (job->error)
            zk_job_fail(job, job->error);
        else
            job->step(job);
    }
    zk_jobs_start(store);
    store->host->leave(store->host);
}

void zk_job_reply(struct zk_job *job, const struct zkl_reply *reply)
{
    struct zk_store *store = job->store;
    DL_DELETE(store->jobs, job);
    store->host->complete(store->host, job->request, reply);
    if (job->state)
        job->free_state(job->state);
    free(job);
}

void zk_job_finish(struct zk_job *job, enum zkl_outcome outcome)
{
    zk_job_reply(job, &(struct zkl_reply){.outcome = outcome});
}

static const char *attempted(enum zkl_op op)
{
    static const char *const attempts[] = {
        [ZKL_APPEND] = "create a node",        [ZKL_REMOVE] = "delete a node",
        [ZKL_PROBE] = "write to our own node", [ZKL_PUT] = "write the value",
        [ZKL_INIT] = "create the root",
    };
    return attempts[op] ? attempts[op] : "read a node";
}

void zk_job_fail(struct zk_job *job, int rc)
{
    const struct zk_config *config = &job->store->config;
    zklock_status status = ZKLOCK_DENIED;
    const char *remedy = NULL;
    if (rc == ZNOAUTH || rc == ZAUTHFAILED || rc == ZSESSIONCLOSEDREQUIRESASLAUTH) {
        remedy = config->credentials ? "check the user, the password and the nodes' ACL"
                                     : "give a user and a password, or open the nodes' ACL";
    } else if (rc == QUOTA_EXCEEDED) {
        remedy = "raise the quota";
    } else if (rc == ZINVALIDACL || rc == ZNOCHILDRENFOREPHEMERALS || rc == ZBADARGUMENTS) {
        status = ZKLOCK_INVALID;
        remedy = rc == ZINVALIDACL ? "correct the client's acl" : "use another name or root";
    } else {
        zk_job_finish(job, ZKL_IN_DOUBT);
        return;
    }
    char message[ZKL_MESSAGE_SIZE];
    snprintf(message, sizeof message, "ZooKeeper refused permission to %s under %.200s (%s): %s",
             attempted(job->request->op), *config->root ? config->root : "/", zerror(rc), remedy);
    zk_job_reply(job,
                 &(struct zkl_reply){.outcome = ZKL_REFUSED, .status = status, .message = message});
}

void zk_on_void(int rc, const void *data)
{
    struct zk_job *job = zk_job_enter(data);
    if (job)
        zk_job_leave(job, rc);
}

void zk_on_stat(int rc, const struct Stat *stat, const void *data)
{
    (void)stat;
    zk_on_void(rc, data);
}

static void on_synced(int rc, const char *path, const void *data)
{
    (void)path;
    zk_on_void(rc, data);
}

void zk_job_sync(struct zk_job *job)
{
    zk_job_called(job, zoo_async(job->store->handle, "/", on_synced, job));
}

static void fail_backlog(struct zk_store *store)
{
    while (store->backlog) {
        struct zkl_request *request = store->backlog;
        DL_DELETE(store->backlog, request);
        store->host->complete(store->host, request, &(struct zkl_reply){.outcome = ZKL_IN_DOUBT});
    }
}

/* Fails the jobs whose calls could not even be made, and the backlog if there is no connection. */
void zk_jobs_unstick(struct zk_store *store)
{
    struct zk_job *job = NULL;
    struct zk_job *next = NULL;
    store->stuck = false;
    DL_FOREACH_SAFE (store->jobs, job, next) {
        if (job->unanswered == 0)
            zk_job_fail(job, job->error);
    }
    if (store->connected)
        zk_jobs_start(store);
    else
        fail_backlog(store);
}

/* After the handle has been closed. libzookeeper may have dropped any of its completions. */
void zk_jobs_abandon(struct zk_store *store)
{
    while (store->jobs)
        /* NOLINTNEXTLINE(*.Malloc): it does not see that deleting the head moves it on */
        zk_job_finish(store->jobs, ZKL_IN_DOUBT);
    fail_backlog(store);
    store->in_flight = 0;
}
