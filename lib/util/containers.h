/* uthash and utlist, set up so that they never end the process. */
#ifndef ZKL_CONTAINERS_H
#define ZKL_CONTAINERS_H

#include <stddef.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/* False after a HASH_ADD that ran out of memory. */
#define ZKL_HASHED(item) ((item)->hh.tbl != NULL)

#define ZKL_CONTAINER_OF(pointer, type, member)                                                    \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#endif
