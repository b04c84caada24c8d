/* Who may hold a lock: the one rule, for every mode and every store. */
#ifndef ZKL_ADMIT_H
#define ZKL_ADMIT_H

#include "store/store.h"

/* The front of a queue: the entries that may hold the lock now. They are all of one kind. */
struct zkl_front {
    int64_t count;
    int kind;
};

/* Adds the next `count` entries of the queue, all of one kind, to its front if they may all hold
 * the lock. Nothing behind an entry that is turned down may be offered: that would be barging. */
static inline bool zkl_admit(struct zkl_front *front, int kind, int64_t count)
{
    int64_t room = kind == ZKL_KIND_SHARED ? INT64_MAX : kind == ZKL_KIND_EXCLUSIVE ? 1 : kind;
    if ((front->count > 0 && front->kind != kind) || front->count + count > room)
        return false;
    front->count += count;
    front->kind = kind;
    return true;
}

#endif
