/* The state behind fallback.h, shared by the worker, the driver's services and the checks. */
#ifndef ZKL_FALLBACK_WORKER_H
#define ZKL_FALLBACK_WORKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "store/fallback/fallback.h"
#include "store/fallback/records.h"

enum { ZKL_PACES = 11 }; /* the pauses that awaited.c has between checks */

struct zkl_awaited {
    struct zkl_record *table;
    struct zkl_record *paces[ZKL_PACES]; /* each in the order of due_ns */
};

struct zkl_roll {
    struct zkl_record *table;
    bool incomplete; /* the store may have entries that the table lacks */
    int64_t due_ns;  /* of the next count */
};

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
    struct zkl_awaited awaited;   /* only the worker removes from these two */
    struct zkl_roll roll;
    bool connected, asleep, closing;

    /* The worker's own, except that a submitter may start a batch while it is asleep. */
    struct zkl_request *batch[ZKL_BATCH_MAX];
    size_t batched, answered;
    int64_t opened_ns;
};

/* These are called with the host's mutex held. A call or a check lets go of it meanwhile. */

enum zkl_link_result zkl_fallback_call(struct zkl_fallback *fallback,
                                       enum zkl_link_result (*function)(struct zkl_link *));

bool zkl_awaited_watch(struct zkl_fallback *fallback, const char *name, const char *key);
void zkl_awaited_gone(struct zkl_fallback *fallback, const char *name, const char *key,
                      bool none_ahead);
/* Makes every entry due, since notices may have been missed. */
void zkl_awaited_hurry(struct zkl_fallback *fallback);
int64_t zkl_awaited_due_ns(const struct zkl_fallback *fallback);
enum zkl_link_result zkl_awaited_check(struct zkl_fallback *fallback);
void zkl_awaited_clear(struct zkl_fallback *fallback);

/* NULL if there is no memory, which the next check makes up for. */
struct zkl_record *zkl_roll_add(struct zkl_fallback *fallback, const char *name, const char *key);
bool zkl_roll_watch(struct zkl_fallback *fallback, const char *name, const char *key);
void zkl_roll_gone(struct zkl_fallback *fallback, const char *name, const char *key);
/* Has the roll called at once, since appends may have landed unanswered. */
void zkl_roll_doubt(struct zkl_fallback *fallback);
int64_t zkl_roll_due_ns(const struct zkl_fallback *fallback);
enum zkl_link_result zkl_roll_check(struct zkl_fallback *fallback);
void zkl_roll_clear(struct zkl_fallback *fallback);

#endif
