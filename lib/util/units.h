/* Time in nanoseconds, for code that has no clock of its own. */
#ifndef ZKL_UNITS_H
#define ZKL_UNITS_H

#include <stdint.h>

#define ZKL_MS INT64_C(1000000)
#define ZKL_SECOND (1000 * ZKL_MS)
#define ZKL_NEVER INT64_MAX

static inline int64_t zkl_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t zkl_later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
