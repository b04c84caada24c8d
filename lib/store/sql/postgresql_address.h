/* What a PostgreSQL URL says about how to connect. libpq reads most of it. */
#ifndef ZKL_POSTGRESQL_ADDRESS_H
#define ZKL_POSTGRESQL_ADDRESS_H

#include <libpq-fe.h>

#include "store/store.h"

struct postgresql_address {
    char *url;
    char *user, *password; /* the configuration's, or "" */
    bool several_hosts;
};

/* INVALID or NOMEM with a message that has no password. Free address whatever the result. */
zklock_status postgresql_address_parse(const struct zkl_store_config *config,
                                       struct postgresql_address *address,
                                       char message[ZKL_MESSAGE_SIZE]);
void postgresql_address_free(struct postgresql_address *address);

/* Gives an option's value, or "". */
const char *postgresql_option(const PQconninfoOption *options, const char *keyword);

#endif
