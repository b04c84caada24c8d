/* Takes a store's URL apart, for client libraries that do not. */
#ifndef ZKL_FALLBACK_URL_H
#define ZKL_FALLBACK_URL_H

#include <uriparser/Uri.h>

#include "store/store.h"

/* Every part is decoded, and NULL if it is missing or empty. */
struct zkl_url {
    char *scheme;
    char *user, *password; /* the configuration's, else the URL's */
    char *host;            /* an IPv6 address without its brackets */
    int port;              /* or 0 */
    char *path;            /* with its leading slash, without trailing ones */
    UriQueryListA *query;  /* key, value (NULL without '=') and next; '+' is not a space */
};

/* INVALID or NOMEM with a message that never quotes the URL. Free url whatever the result. */
zklock_status zkl_url_parse(const struct zkl_store_config *config, struct zkl_url *url,
                            char message[ZKL_MESSAGE_SIZE]);
void zkl_url_free(struct zkl_url *url);

#endif
