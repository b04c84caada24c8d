/* Judges the holders of one lock as they come and go, from any number of processes. */
#ifndef BENCH_CHECKER_H
#define BENCH_CHECKER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_TOKEN (-1) /* from a recipe that has none */

/* Starts as zeros. */
struct checker {
    _Atomic int64_t holders; /* 1 for each sharer, and a large weight for each exclusive holder */
    _Atomic int64_t highest_token;
};

struct holder {
    bool exclusive;
    int limit; /* of a semaphore, else 0 */
    int64_t token;
};

/* Call after the grant. Gives NULL, or the promise that this holder breaks. */
const char *checker_enter(struct checker *checker, struct holder holder);

/* Call before the release. */
void checker_leave(struct checker *checker, bool exclusive);

/* Raises *highest to value, unless it is higher already, and gives what it was before. */
static inline int64_t raise_to(_Atomic int64_t *highest, int64_t value)
{
    int64_t before = *highest;
    while (before < value && !atomic_compare_exchange_weak(highest, &before, value))
        continue;
    return before;
}

#endif
