/* What the tools do when memory runs out: say so and exit. */
#ifndef TOOLS_MUST_H
#define TOOLS_MUST_H

#include <err.h>
#include <sysexits.h>

#include "util/text.h"

/* Passes on the result of an allocation, unless it is NULL. */
static inline void *must(void *allocated)
{
    if (!allocated)
        errx(EX_OSERR, "out of memory");
    return allocated;
}

/* Formats text, which the caller frees. */
#define formatted(...) ((char *)must(zkl_format(__VA_ARGS__)))

#endif
