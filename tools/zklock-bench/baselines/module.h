/* What a baseline's module exports. Each is installed beside its store's module, so that
 * zklock-bench itself links no store's client library. */
#ifndef BENCH_MODULE_H
#define BENCH_MODULE_H

#include <stdbool.h>

#include "store/store.h"

struct baseline_host {
    struct zkl_store_config config;
    __attribute__((__noreturn__)) void (*fail)(const char *cause);
};

/* The state of one client, which each module defines. */
struct connection;

/* try_lock, unlock and await_release each count as one request to the store. */
struct baseline_module {
    struct connection *(*connect)(const struct baseline_host *host);
    void (*disconnect)(struct connection *connection);
    bool (*try_lock)(struct connection *connection, int lock);
    void (*unlock)(struct connection *connection, int lock);
    /* The rest may be NULL. Without await_release, a waiter polls. */
    void (*await_release)(struct connection *connection, int lock);
    void (*prepare)(struct connection *connection);
    void (*clear)(struct connection *connection);
};

ZKLOCK_API extern const struct baseline_module zklock_baseline_module;

#endif
