/* A process whose threads contend for locks of every mode, and record what they see. */
#ifndef FAULTS_WORKER_H
#define FAULTS_WORKER_H

#include "faults/history.h"
#include "support/server.h"

enum { WORKERS = 4, LOCKS = 4, LEASE_MS = 2000 };

#define STOCK_NAME "stock"

/* What the workers and the process that torments them have in common. */
struct arena {
    struct history history;
    size_t record_limit;
    atomic_bool storm; /* faults are at work, so holders stay on to meet them */
    atomic_bool stop;  /* release everything, but keep the session */
    atomic_int stopped;
    _Atomic int64_t last_held[WORKERS][LOCKS];
};

struct worker {
    struct arena *arena;
    int index;
    unsigned seed;
    char url[URL_SIZE];
    bool may_be_unsafe; /* the store turns clients away between a restart and zklock_init() */
};

const char *lock_name(int lock);

/* For child_start(). Runs until it is killed. */
int worker_main(void *worker);

#endif
