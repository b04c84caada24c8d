/* Picks the store that a URL names, and takes out what is the same for every store. */
#ifndef ZKL_TARGET_H
#define ZKL_TARGET_H

#include "store/store.h"

enum { ZKL_LEASE_MIN_MS = 100, ZKL_LEASE_MAX_MS = 3600000 };

struct zkl_target {
    const struct zkl_store_type *type;
    char *text;   /* as struct zkl_store_config wants it */
    int lease_ms; /* or 0 */
};

/* A NULL url means $ZKLOCK_URL. The caller frees url->text, even on failure. */
zklock_status zkl_target_parse(const char *given, struct zkl_target *url);

#endif
