/* Tells a person who waits for a lock where they stand. */
#ifndef RUN_PROGRESS_H
#define RUN_PROGRESS_H

#include <pthread.h>

#include "zklock/cli.h"

struct progress {
    zklock_client *client;
    const struct args *args;
    pthread_t thread;
    bool started;
};

/* True with --verbose, or when stderr is a terminal and we are not in its background. */
bool progress_wanted(const struct args *args);

/* Shows our place and the holder now, and whenever either changes. It may be called again. */
void progress_start(struct progress *progress);

/* Call it once the wait is over: it ends all the client's waits. */
void progress_stop(struct progress *progress);

/* Says who has the lock that we gave up on. */
void progress_explain_busy(const struct progress *progress, zklock_status status);

#endif
