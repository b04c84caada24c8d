/* The clock of every lease and deadline. */
#ifndef ZKL_CLOCK_H
#define ZKL_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "util/units.h"

/* CLOCK_BOOTTIME, because a lease also runs out while the machine is suspended. */
static inline int64_t zkl_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * ZKL_SECOND + now.tv_nsec;
}

static inline struct timespec zkl_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / ZKL_SECOND, .tv_nsec = ns % ZKL_SECOND};
}

#endif
