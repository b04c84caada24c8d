/* Reads the clocks. */
#ifndef ZKL_CLOCK_H
#define ZKL_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "util/units.h"

/* The clock of every lease and deadline. A lease also runs out while the machine is suspended. */
static inline int64_t zkl_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * ZKL_SECOND + now.tv_nsec;
}

/* Only for showing: it can jump. */
static inline int64_t zkl_unix_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (now.tv_sec * ZKL_SECOND + now.tv_nsec) / ZKL_MS;
}

static inline struct timespec zkl_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / ZKL_SECOND, .tv_nsec = ns % ZKL_SECOND};
}

/* A zkl_now_ns() time on CLOCK_MONOTONIC, which is what threads can sleep on. */
static inline struct timespec zkl_monotonic_at(int64_t time)
{
    int64_t wait = zkl_earlier(time - zkl_now_ns(), 3600 * ZKL_SECOND);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return zkl_timespec(now.tv_sec * ZKL_SECOND + now.tv_nsec + zkl_later(wait, 0));
}

#endif
