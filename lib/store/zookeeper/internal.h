/* What the ZooKeeper store's files share.
 *
 * Each request becomes a job: rounds of asynchronous calls, with a step after each round. Replies
 * come on libzookeeper's completion thread. Whatever may block, such as resolving names and closing
 * a handle, happens on one more thread, the keeper. */
#ifndef ZKL_ZK_INTERNAL_H
#define ZKL_ZK_INTERNAL_H

#include <pthread.h>
#include <semaphore.h>

#include "store/zookeeper/path.h"
#include "util/containers.h"

/* A renewal never waits behind many more calls than this. It also keeps libzookeeper's wake-up
 * pipe, which gets a byte for each call, from filling: that would make it drop the connection. */
enum { ZK_WINDOW = 1024 };

/* Bytes of paths. When a session ends, the leader puts the paths of all its nodes in one
 * transaction. Past 2 MiB the servers cannot read that, and the ensemble stays down. */
enum { ZK_SESSION_CAPACITY = 512 * 1024 };

/* Calls that one job makes in a round, when it has many to make. */
enum { ZK_ROUND_MAX = 128 };

struct zk_watch;
struct zk_observed;

struct zk_job {
    struct zk_store *store;
    struct zkl_request *request;
    void (*step)(struct zk_job *job); /* runs once the round is answered, unless it failed */
    int unanswered;
    int error;  /* ends the job after this round */
    int result; /* what the round's last call said, if that was an outcome to step on */
    int rounds;
    bool observing; /* a list sets a watch */
    bool barred;    /* a create may not make an ancestor */
    int64_t rank;   /* of the entry that a create made */
    char key[ZKL_KEY_SIZE];
    void *state; /* of a job that has more to remember */
    void (*free_state)(void *state);
    struct zk_job *prev, *next;
};

struct zk_store {
    struct zkl_store base;
    struct zkl_host *host;
    struct zk_config config;
    pthread_t keeper;
    sem_t wake_keeper;

    /* All below is under the host's mutex. */
    zhandle_t *handle;
    bool retired; /* the handle is to be closed, and its callbacks count for nothing */
    bool closing;
    bool connected;
    bool in_session;
    bool authenticated;
    bool must_reconnect;
    bool must_rest; /* no new handle is opened until the attempt ends */
    int64_t opened_ns;
    int64_t next_chores;
    int64_t attempt_ends; /* while not connected */
    int attempts;

    struct zkl_request *backlog;
    struct zk_job *jobs;
    int in_flight; /* calls */
    bool stuck;    /* there is work that no reply will move on */

    struct zk_watch *watches; /* by path */
    struct zk_watch *unarmed; /* of those, the ones that the server does not have */
    int unarmed_count;
    size_t armed_bytes;
    struct zk_observed *observed; /* by path */
    size_t observed_bytes;
};

/* jobs.c */
void zk_submit(struct zkl_store *base, struct zkl_request *request);
void zk_jobs_start(struct zk_store *store);
void zk_jobs_unstick(struct zk_store *store);
void zk_jobs_abandon(struct zk_store *store);
/* Counts a call that was just made, given what libzookeeper returned for it. */
void zk_job_called(struct zk_job *job, int rc);
/* A completion runs between these. If enter gives NULL it must return at once. */
struct zk_job *zk_job_enter(const void *data);
void zk_job_leave(struct zk_job *job, int rc);
/* Ends the job, from a step. */
void zk_job_reply(struct zk_job *job, const struct zkl_reply *reply);
void zk_job_finish(struct zk_job *job, enum zkl_outcome outcome);
void zk_job_fail(struct zk_job *job, int rc);
/* Completions for calls that bring nothing but their result. */
void zk_on_void(int rc, const void *data);
void zk_on_stat(int rc, const struct Stat *stat, const void *data);
/* Has the calls that follow see every write that the leader has committed. */
void zk_job_sync(struct zk_job *job);

/* The first round of each kind of job: create.c, entry.c, list.c, value.c and names.c. */
void zk_start_append(struct zk_job *job);
void zk_start_first_put(struct zk_job *job);
void zk_start_init(struct zk_job *job);
void zk_start_remove(struct zk_job *job);
void zk_start_sync(struct zk_job *job);
void zk_start_probe(struct zk_job *job);
void zk_start_list(struct zk_job *job);
void zk_start_get(struct zk_job *job);
void zk_start_put(struct zk_job *job);
void zk_start_names(struct zk_job *job);

/* watches.c */
bool zk_watch(struct zkl_store *base, const char *name, const char *key, bool awaited);
bool zk_watch_numbering(struct zkl_store *base, const char *name);
void zk_watch_fired(struct zk_store *store, int type, const char *path);
void zk_watch_removed(struct zk_store *store, const char *name, const char *key);
void zk_watches_tend(struct zk_store *store);
void zk_watches_clear(struct zk_store *store);

/* observed.c */
/* Whether a watch may be set on the queue at path. */
bool zk_observe(struct zk_store *store, const char *path);
void zk_observed_fired(struct zk_store *store, const char *path);
void zk_observed_clear(struct zk_store *store);

/* socket.c */
void zk_socket_break(zhandle_t *handle, const char *hosts);

/* Takes the mutex for a callback that answers so many calls. False, without the mutex, if the
 * handle is retired. */
static inline bool zk_enter(struct zk_store *store, int calls)
{
    store->host->enter(store->host);
    store->in_flight -= calls;
    if (!store->retired)
        return true;
    store->host->leave(store->host);
    return false;
}

static inline struct zk_store *zk_store_of(struct zkl_store *base)
{
    return ZKL_CONTAINER_OF(base, struct zk_store, base);
}

#endif
