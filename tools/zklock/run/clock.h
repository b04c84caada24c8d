/* The clock of `zklock run`. */
#ifndef RUN_CLOCK_H
#define RUN_CLOCK_H

#include <stdint.h>
#include <time.h>

/* This one goes on while the machine is suspended, as a lease does. */
#define RUN_CLOCK CLOCK_BOOTTIME
#define NEVER INT64_MAX

static inline int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(RUN_CLOCK, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

#endif
