/* What a MySQL URL says about how to connect. */
#ifndef ZKL_MYSQL_ADDRESS_H
#define ZKL_MYSQL_ADDRESS_H

#include "store/fallback/url.h"

enum mysql_tls { MYSQL_TLS_OFF, MYSQL_TLS_REQUIRED, MYSQL_TLS_VERIFIED };

struct mysql_address {
    struct zkl_url url; /* owns the strings */
    const char *database;
    const char *socket, *ca, *cert, *key; /* paths, or NULL */
    bool tcp;
    enum mysql_tls tls;
};

/* As zkl_url_parse(), into a zeroed address. */
zklock_status mysql_address_parse(const struct zkl_store_config *config,
                                  struct mysql_address *address, char message[ZKL_MESSAGE_SIZE]);

#endif
