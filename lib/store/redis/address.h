/* Where a Redis is and how to log in, as its URL says. */
#ifndef ZKL_REDIS_ADDRESS_H
#define ZKL_REDIS_ADDRESS_H

#include "store/fallback/url.h"

/* The strings are url's, or static. */
struct zkl_redis_address {
    struct zkl_url url;
    const char *socket; /* a unix socket's path, or NULL for host and port */
    const char *host;
    int port;
    int database;
    const char *user, *password; /* or NULL */
};

/* INVALID with a message that quotes nothing secret. Free address->url whatever the result. */
zklock_status zkl_redis_address_parse(const struct zkl_store_config *config,
                                      struct zkl_redis_address *address,
                                      char message[ZKL_MESSAGE_SIZE]);

#endif
