/* What the command line asks for. */
#ifndef BENCH_PLAN_H
#define BENCH_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#define SET_MAX 64 /* locks that the multi workload takes at once */

enum workload { EXCLUSIVE, SHARED, SEMAPHORE, MULTI, STOCK, ELECTION };
enum interface { BLOCKING, CALLBACKS, DESCRIPTOR };
enum recipe { ZKLOCK, NOWAIT, BASELINE, UNLOCKED, RECIPE_COUNT };

extern const char *const workload_names[], *const interface_names[], *const recipe_names[];

struct plan {
    const char *url;
    const char *prefix; /* of the locks' names */
    enum workload workload;
    enum interface interface;
    bool recipes[RECIPE_COUNT];
    int processes;
    int threads; /* in each process; in an event loop, claims in flight */
    int locks;
    int hold_ms, duration_ms;
    int writers_percent; /* SHARED */
    int limit;           /* SEMAPHORE */
    int set_size;        /* MULTI */
    bool json, trace;
};

/* Exits after --help, --version or bad usage. */
struct plan plan_from_arguments(int argc, char **argv);

/* A client is one contender: a thread, or one claim after another in an event loop. */
static inline int plan_clients(const struct plan *plan)
{
    return plan->processes * plan->threads;
}

#endif
