/* Memory that is freed when its variable goes out of scope. */
#ifndef ZKL_CLEANUP_H
#define ZKL_CLEANUP_H

#include <stdlib.h>

#define ZKL_AUTO_FREE __attribute__((cleanup(zkl_free_pointee)))

static inline void zkl_free_pointee(void *variable)
{
    free(*(void **)variable);
}

#endif
