/* Keeps account of the watches that observers have on queues. One on a name that is never used
 * stays for the whole session, so they need a budget, for the reason that watches.c gives. */
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/internal.h"

enum { BUDGET = 96 * 1024 };

struct zk_observed {
    UT_hash_handle hh;
    char path[];
};

static size_t cost(size_t length)
{
    return sizeof(int32_t) + length;
}

static void forget(struct zk_store *store, struct zk_observed *observed)
{
    store->observed_bytes -= cost(observed->hh.keylen);
    HASH_DEL(store->observed, observed);
    free(observed);
}

bool zk_observe(struct zk_store *store, const char *path)
{
    size_t length = strlen(path);
    struct zk_observed *observed = NULL;
    HASH_FIND(hh, store->observed, path, length, observed);
    if (observed)
        return true;
    if (store->observed_bytes + cost(length) <= BUDGET)
        observed = malloc(sizeof *observed + length);
    if (!observed)
        return false;
    memcpy(observed->path, path, length);
    HASH_ADD_KEYPTR(hh, store->observed, observed->path, length, observed);
    if (!ZKL_HASHED(observed)) {
        free(observed);
        return false;
    }
    store->observed_bytes += cost(length);
    return true;
}

/* A list that is under way may set the watch again, so any event for a queue is passed on. */
void zk_observed_fired(struct zk_store *store, const char *path)
{
    struct zk_observed *observed = NULL;
    char name[ZK_PATH_SIZE];
    HASH_FIND_STR(store->observed, path, observed);
    if (observed)
        forget(store, observed);
    if (zk_name_of_path(name, &store->config, path, strlen(path)))
        store->host->event(store->host, &(struct zkl_event){.type = ZKL_CHANGED, .name = name});
}

void zk_observed_clear(struct zk_store *store)
{
    while (store->observed)
        /* NOLINTNEXTLINE(*.Malloc): it does not see that deleting the head moves it on */
        forget(store, store->observed);
}
