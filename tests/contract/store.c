/* Compiled once for each store, with STORE set to the kind of its server. */
#include <stdlib.h>

#include "contract/contract.h"

#ifndef STORE
#define STORE SERVER_ZOOKEEPER
#endif

Suite *test_suite(void)
{
    enum server_kind kind = STORE;
    return kind == SERVER_MYSQL && !getenv("MYSQL_PREFIX") ? NULL : contract_suite(kind);
}
