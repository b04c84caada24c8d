/* The state behind fallback.h, shared by the worker, the driver's services and the watches. */
#ifndef ZKL_FALLBACK_WORKER_H
#define ZKL_FALLBACK_WORKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "store/fallback/fallback.h"

struct zkl_fallback {
    struct zkl_store store;
    const struct zkl_driver *driver;
    struct zkl_link *link;
    struct zkl_host *host;
    pthread_t thread;
    int wake;                    /* an eventfd that ends the worker's poll */
    _Atomic int64_t deadline_ns; /* when zkl_link_wait() gives up; set under the host's mutex */

    /* Under the host's mutex. */
    struct zkl_request *requests; /* not yet given to the driver */
    struct zkl_request *inits;    /* served by the next connect */
    struct zkl_watch *watches;    /* a hash table, from which only the worker removes */
    struct zkl_watch *eager;      /* those of them that cannot wait for the next sweep */
    int64_t sweep_ns;             /* when all of them are next checked */
    bool connected, asleep, closing;

    /* The worker's own, except that a submitter may start a batch while it is asleep. */
    struct zkl_request *batch[ZKL_BATCH_MAX];
    size_t batched, answered;
    int64_t opened_ns;
};

/* These are called with the host's mutex held. A check lets go of it meanwhile. */
void zkl_fallback_wake(struct zkl_fallback *fallback);
int64_t zkl_watches_due_ns(const struct zkl_fallback *fallback);
enum zkl_link_result zkl_watches_check(struct zkl_fallback *fallback);
void zkl_watches_fire(struct zkl_fallback *fallback, const char *name, const char *key);
void zkl_watches_clear(struct zkl_fallback *fallback);

#endif
