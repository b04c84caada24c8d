/* The clock of `zklock run`. */
#ifndef RUN_CLOCK_H
#define RUN_CLOCK_H

#include "util/clock.h"

/* That of zkl_now_ns(): it goes on while the machine is suspended, as a lease does. */
#define RUN_CLOCK CLOCK_BOOTTIME

static inline int64_t now_ms(void)
{
    return zkl_now_ns() / ZKL_MS;
}

#endif
