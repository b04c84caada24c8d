/* Picks the store that a URL names, and takes out what is the same for every store. */
#ifndef ZKL_TARGET_H
#define ZKL_TARGET_H

#include "store/store.h"

#define ZKL_ZOOKEEPER "zookeeper"

enum { ZKL_LEASE_MIN_MS = 100, ZKL_LEASE_DEFAULT_MS = 15000, ZKL_LEASE_MAX_MS = 3600000 };

struct zkl_target {
    const char *store; /* ZKL_ZOOKEEPER, or a module's name */
    char *url;         /* as struct zkl_store_config wants it */
    int lease_ms;      /* the URL's, else the default */
};

/* A NULL url means $ZKLOCK_URL. The caller frees target->url, even on failure. */
zklock_status zkl_target_parse(const char *url, struct zkl_target *target,
                               char message[ZKL_MESSAGE_SIZE]);

#endif
