/* Tells when watched entries go, and when a queue's own node does, which restarts its numbers.
 *
 * On every reconnect libzookeeper sends all its watches in one request. Past a megabyte the server
 * hangs up, so the session could never reconnect and would lose every lock. Watches therefore have
 * a budget, and entries beyond it are looked at in turn instead. */
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/internal.h"
#include "util/units.h"

enum {
    BUDGET = 768 * 1024,              /* bytes of paths; observed queues have their own, on top */
    OWN_BUDGET = ZK_SESSION_CAPACITY, /* the rest is kept for entries that are awaited */
    POLLS_PER_TURN = 100,
    TURNS_PER_ROUND = 14, /* at most, so that each entry is looked at within a second */
};

enum watch_state { UNARMED, POLLING, ARMING, ARMED };

struct zk_watch {
    struct zk_store *store;
    struct zk_watch *prev, *next; /* in store->unarmed */
    UT_hash_handle hh;
    enum watch_state state;
    bool awaited;
    bool on_queue;   /* polling would tell too late, so any trouble ends it */
    bool unreadable; /* the ACL forbids watching it */
    char path[];
};

static size_t cost(const struct zk_watch *watch)
{
    return sizeof(int32_t) + watch->hh.keylen;
}

static void set_state(struct zk_watch *watch, enum watch_state state)
{
    struct zk_store *store = watch->store;
    store->unarmed_count += (state == UNARMED) - (watch->state == UNARMED);
    if (watch->state == UNARMED)
        DL_DELETE(store->unarmed, watch);
    else if (watch->state != POLLING)
        store->armed_bytes -= cost(watch);
    watch->state = state;
    if (state == UNARMED) {
        if (!store->unarmed)
            sem_post(&store->wake_keeper);
        DL_APPEND(store->unarmed, watch);
    } else if (state != POLLING) {
        store->armed_bytes += cost(watch);
    }
}

static void watch_free(struct zk_watch *watch)
{
    set_state(watch, POLLING);
    HASH_DEL(watch->store->watches, watch);
    free(watch);
}

static struct zk_watch *find(const struct zk_store *store, const char *path)
{
    struct zk_watch *watch = NULL;
    HASH_FIND_STR(store->watches, path, watch);
    return watch;
}

static void report_gone(struct zk_watch *watch)
{
    struct zk_store *store = watch->store;
    char name[ZK_PATH_SIZE];
    char key[ZK_KEY_MAX + 1];
    const char *end = watch->on_queue ? strchr(watch->path, '\0') : strrchr(watch->path, '/');
    struct zkl_event event = {
        .type = watch->on_queue ? ZKL_RENUMBERED : ZKL_GONE, .name = name, .key = key};
    zk_name_of_path(name, &store->config, watch->path, (size_t)(end - watch->path));
    stpcpy(key, watch->on_queue ? "" : end + 1);
    watch_free(watch);
    store->host->event(store->host, &event);
}

static void on_looked(int rc, const struct Stat *stat, const void *data)
{
    (void)stat;
    struct zk_watch *watch = (struct zk_watch *)data;
    struct zk_store *store = watch->store;
    if (!zk_enter(store, 1))
        return;
    watch->unreadable |= rc == ZNOAUTH;
    if (rc == ZNONODE || (rc != ZOK && watch->on_queue))
        report_gone(watch);
    else
        set_state(watch, rc == ZOK && watch->state == ARMING ? ARMED : UNARMED);
    zk_jobs_start(store);
    store->host->leave(store->host);
}

static void on_armed(int rc, const char *value, int size, const struct Stat *stat, const void *data)
{
    (void)value;
    (void)size;
    on_looked(rc, stat, data);
}

static bool can_arm(const struct zk_watch *watch)
{
    return watch->store->connected && !watch->unreadable &&
           watch->store->armed_bytes + cost(watch) <= (watch->awaited ? BUDGET : OWN_BUDGET);
}

/* The watch is set by a read, because `exists` would leave one on a node that is already gone. */
static void look(struct zk_watch *watch, bool arm)
{
    struct zk_store *store = watch->store;
    int rc = arm ? zoo_aget(store->handle, watch->path, 1, on_armed, watch)
                 : zoo_aexists(store->handle, watch->path, 0, on_looked, watch);
    store->in_flight += rc == ZOK;
    set_state(watch, rc != ZOK ? UNARMED : arm ? ARMING : POLLING);
}

static void arm_or_wait(struct zk_watch *watch)
{
    if (can_arm(watch))
        look(watch, true);
    else
        set_state(watch, UNARMED);
}

static struct zk_watch *watch_new(struct zk_store *store, const char *path)
{
    size_t length = strlen(path);
    struct zk_watch *watch = malloc(sizeof *watch + length + 1);
    if (!watch)
        return NULL;
    *watch = (struct zk_watch){.store = store, .state = POLLING};
    memcpy(watch->path, path, length + 1);
    HASH_ADD_KEYPTR(hh, store->watches, watch->path, length, watch);
    if (ZKL_HASHED(watch))
        return watch;
    free(watch);
    return NULL;
}

bool zk_watch(struct zkl_store *base, const char *name, const char *key, bool awaited)
{
    struct zk_store *store = zk_store_of(base);
    char path[ZK_PATH_SIZE];
    zk_path_of_entry(path, &store->config, name, key);
    if (find(store, path))
        return true;
    struct zk_watch *watch = watch_new(store, path);
    if (!watch)
        return false;
    watch->awaited = awaited;
    arm_or_wait(watch);
    return true;
}

bool zk_watch_numbering(struct zkl_store *base, const char *name)
{
    struct zk_store *store = zk_store_of(base);
    char path[ZK_PATH_SIZE];
    zk_path_of_queue(path, &store->config, name);
    struct zk_watch *watch = find(store, path);
    if (watch)
        return watch->on_queue;
    watch = watch_new(store, path);
    if (!watch)
        return false;
    watch->on_queue = true;
    arm_or_wait(watch);
    if (watch->state == ARMING)
        return true;
    watch_free(watch);
    return false;
}

void zk_watch_fired(struct zk_store *store, int type, const char *path)
{
    struct zk_watch *watch = type == ZOO_CHILD_EVENT ? NULL : find(store, path);
    if (!watch || watch->on_queue)
        zk_observed_fired(store, path);
    if (!watch || watch->state != ARMED)
        return;
    if (type == ZOO_DELETED_EVENT || watch->on_queue)
        report_gone(watch);
    else
        arm_or_wait(watch); /* a write to the node uses the watch up too */
}

/* The entry need not wait for its turn to be looked at. */
void zk_watch_removed(struct zk_store *store, const char *name, const char *key)
{
    if (!store->unarmed)
        return;
    char path[ZK_PATH_SIZE];
    zk_path_of_entry(path, &store->config, name, key);
    struct zk_watch *watch = find(store, path);
    if (watch && watch->state == UNARMED)
        report_gone(watch);
}

void zk_watches_tend(struct zk_store *store)
{
    const struct zk_watch *last = store->unarmed ? store->unarmed->prev : NULL;
    int64_t due = zkl_later(store->unarmed_count / TURNS_PER_ROUND + 1, POLLS_PER_TURN);
    int64_t polls = store->in_flight < ZK_WINDOW ? due : 0;
    for (bool done = !last || !store->connected; !done;) {
        struct zk_watch *watch = store->unarmed;
        bool arm = can_arm(watch);
        if (!arm && polls-- == 0)
            return;
        done = watch == last;
        look(watch, arm);
    }
}

void zk_watches_clear(struct zk_store *store)
{
    while (store->watches)
        /* NOLINTNEXTLINE(*.Malloc): it does not see that deleting the head moves it on */
        watch_free(store->watches);
}
