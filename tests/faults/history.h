/* What contending processes saw during a run of faults, and the checker that judges it. */
#ifndef FAULTS_HISTORY_H
#define FAULTS_HISTORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One claim. Times are nanoseconds of the clock that all processes share, and 0 means never. */
struct record {
    int worker, lock;
    bool shared;
    bool requeued; /* its session expired while it waited, so it lost its place to other workers */
    bool lost;
    int limit;
    int64_t asked;    /* before the request was made */
    int64_t accepted; /* after the request had returned */
    int64_t queued;   /* after the store had shown it in the queue */
    int64_t from;     /* it held the lock at this moment */
    /* The library promised the lock until this moment, and it was not released before. The promise
     * stands even if the process is frozen or dead by then. */
    int64_t until;
    int64_t token;
};

/* A time without faults, in which each worker must hold each lock. */
struct calm {
    int64_t from, until;
};

struct history {
    int workers, locks;
    struct record *records;
    atomic_size_t record_count;
    struct calm *calms;
    size_t calm_count;
    /* Additions of 1 to a stock: all that were begun, and those with a known result. */
    atomic_long gifts_begun, gifts_confirmed, gifts_refused;
    bool has_inventory; /* the run got as far as to read the next two from the store */
    int leftovers;      /* entries that were there once every claim was released */
    int64_t stock;
};

/* Gives NULL for a good history, else its first flaw, which starts with "overlap", "token",
 * "order", "progress", "leftovers" or "stock". Sorts the records by lock and time. */
const char *history_flaw(struct history *history);

#endif
