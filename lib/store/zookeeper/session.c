/* Keeps a session going: opens a handle, moves it off dead servers, replaces it when it expires. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/internal.h"
#include "store/zookeeper/zookeeper.h"
#include "util/clock.h"
#include "util/message.h"

#define CHORES_EVERY (50 * ZKL_MS)
#define SHORTEST_ATTEMPT (250 * ZKL_MS)

static void report(struct zk_store *store, enum zkl_event_type type, const char *what,
                   const char *remedy)
{
    char message[ZKL_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s ZooKeeper at %.300s%s", what, store->config.hosts,
             remedy);
    store->connected = false;
    store->host->event(store->host, &(struct zkl_event){
                                        .type = type, .status = ZKLOCK_DENIED, .message = message});
}

/* The first few attempts are short, so that a holder gets round a silent server within its lease.
 * Later ones allow for a server that is merely slow. */
static void start_attempt(struct zk_store *store)
{
    int lease_ms = store->in_session ? zoo_recv_timeout(store->handle) : store->config.lease_ms;
    int64_t length = zkl_later(lease_ms * ZKL_MS / 12, SHORTEST_ATTEMPT);
    store->attempt_ends = zkl_now_ns() + (store->attempts++ < 4 ? length : 4 * length);
}

static void on_connected(struct zk_store *store)
{
    /* libzookeeper takes credentials only while connected, and then repeats them by itself. */
    const char *credentials = store->config.credentials;
    store->in_session = true;
    if (credentials && !store->authenticated) {
        int size = (int)strlen(credentials);
        if (zoo_add_auth(store->handle, "digest", credentials, size, NULL, NULL) != ZOK)
            return;
        store->authenticated = true;
    }
    store->connected = true;
    store->must_reconnect = false;
    store->attempts = 0;
    store->host->event(store->host, &(struct zkl_event){.type = ZKL_CONNECTED,
                                                        .lease_ms = zoo_recv_timeout(store->handle),
                                                        .opened_ns = store->opened_ns});
    zk_watches_tend(store);
}

static void on_session(struct zk_store *store, int state)
{
    if (state == ZOO_CONNECTED_STATE) {
        on_connected(store);
        return;
    }
    if (state == ZOO_AUTH_FAILED_STATE)
        report(store, ZKL_TURNED_AWAY, "the credentials were refused by", "");
    else if (store->connected)
        report(store, ZKL_DISCONNECTED, "lost the connection to", "");
    store->retired = state == ZOO_EXPIRED_SESSION_STATE || state == ZOO_AUTH_FAILED_STATE;
    store->must_rest = state == ZOO_AUTH_FAILED_STATE;
    start_attempt(store);
    zk_jobs_unstick(store);
    sem_post(&store->wake_keeper);
}

/* The one watcher of a handle: every further one would get each session event too. */
static void on_event(zhandle_t *handle, int type, int state, const char *path, void *context)
{
    struct zk_store *store = context;
    if (!zk_enter(store, 0))
        return;
    store->handle = handle; /* this may run before zookeeper_init2() has returned */
    if (type == ZOO_SESSION_EVENT)
        on_session(store, state);
    else
        zk_watch_fired(store, type, path);
    store->host->leave(store->host);
}

/* libzookeeper would write to stderr, and its hook cannot tell which client a line is for.
 *
 * Its I/O thread also retries without a pause while no host resolves, or an even number refuse. It
 * logs an error each time round, so this is the one place to slow it down. */
static void on_log(const char *line)
{
    static _Atomic int64_t last_error;
    if (!strstr(line, ":ZOO_ERROR@"))
        return;
    int64_t now = zkl_now_ns();
    if (now - atomic_exchange(&last_error, now) < 2 * ZKL_MS)
        nanosleep(&(struct timespec){.tv_nsec = 20 * ZKL_MS}, NULL);
}

/* == The keeper ==
 * Each of these is called with the mutex, and lets go of it while it blocks. */

static void rest(struct zk_store *store, int64_t until)
{
    store->host->leave(store->host);
    struct timespec end = zkl_monotonic_at(until);
    sem_clockwait(&store->wake_keeper, CLOCK_MONOTONIC, &end);
    store->host->enter(store->host);
}

static void open_handle(struct zk_store *store)
{
    store->retired = false;
    store->must_rest = false;
    store->authenticated = false;
    store->opened_ns = zkl_now_ns();
    store->host->leave(store->host);
    zhandle_t *handle = zookeeper_init2(store->config.hosts, on_event, store->config.lease_ms, NULL,
                                        store, ZOO_NO_LOG_CLIENTENV, on_log);
    bool no_room = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
    /* Otherwise it resolves every host again for each request. */
    if (handle)
        zoo_set_servers_resolution_delay(handle, -1);
    store->host->enter(store->host);
    store->handle = handle;
    start_attempt(store);
    if (handle)
        return;
    store->must_rest = true;
    if (no_room)
        report(store, ZKL_DISCONNECTED, "no memory or descriptors are left to connect to", "");
    else
        report(store, ZKL_DISCONNECTED, "cannot resolve the name of", ": check the URL and DNS");
}

static void break_socket(struct zk_store *store)
{
    zhandle_t *handle = store->handle;
    store->host->leave(store->host);
    zk_socket_break(handle, store->config.hosts);
    store->host->enter(store->host);
}

static bool await_replies(struct zk_store *store)
{
    int64_t until = zkl_now_ns() + SHORTEST_ATTEMPT;
    while (store->in_flight > 0 && zkl_now_ns() < until)
        rest(store, zkl_now_ns() + ZKL_MS);
    return store->in_flight == 0;
}

static void abandon_work(struct zk_store *store)
{
    zk_jobs_abandon(store);
    zk_watches_clear(store);
    zk_observed_clear(store);
}

static void close_handle(struct zk_store *store)
{
    store->retired = true;
    store->connected = false;
    /* libzookeeper leaks the calls that are open when it closes: have them answered or failed. */
    if (!await_replies(store)) {
        break_socket(store);
        await_replies(store);
    }
    zhandle_t *handle = store->handle;
    store->handle = NULL;
    store->host->leave(store->host);
    zookeeper_close(handle);
    store->host->enter(store->host);
    abandon_work(store);
    if (store->in_session)
        store->host->event(store->host, &(struct zkl_event){.type = ZKL_EXPIRED});
    store->in_session = false;
}

static void change_server(struct zk_store *store)
{
    store->must_reconnect = false;
    if (!store->connected) {
        /* After a failure libzookeeper skips a server, so of an even number it would only ever try
         * half. Now and then it has to skip one more. */
        zhandle_t *handle = store->attempts % 2 == 0 ? store->handle : NULL;
        start_attempt(store);
        store->host->leave(store->host);
        if (handle)
            zoo_cycle_next_server(handle);
        store->host->enter(store->host);
    }
    break_socket(store);
}

static void give_up_attempt(struct zk_store *store)
{
    report(store, ZKL_DISCONNECTED, "cannot reach", ": check the address, and that it is running");
    /* A session's first lease counts from the handle's opening, so that has to be recent. */
    if (store->in_session)
        change_server(store);
    else
        close_handle(store);
}

/* Returns when the keeper is next needed. */
static int64_t do_chores(struct zk_store *store)
{
    int64_t now = zkl_now_ns();
    if ((store->stuck || store->unarmed) && now >= store->next_chores) {
        store->next_chores = now + CHORES_EVERY;
        if (store->stuck)
            zk_jobs_unstick(store);
        zk_watches_tend(store);
    }
    return zkl_earlier(store->connected ? ZKL_NEVER : store->attempt_ends,
                       store->stuck || store->unarmed ? store->next_chores : ZKL_NEVER);
}

static void *keep(void *context)
{
    struct zk_store *store = context;
    store->host->enter(store->host);
    while (!store->closing) {
        bool overdue = !store->connected && zkl_now_ns() >= store->attempt_ends;
        if (!store->handle && (overdue || !store->must_rest)) {
            open_handle(store);
        } else if (store->handle && store->retired) {
            close_handle(store);
        } else if (store->handle && overdue) {
            give_up_attempt(store);
        } else if (store->must_reconnect && store->connected) {
            change_server(store);
        } else {
            rest(store, do_chores(store));
        }
    }
    if (store->handle)
        close_handle(store);
    else
        abandon_work(store);
    store->host->leave(store->host);
    return NULL;
}

/* == The store's calls == */

static void store_free(struct zk_store *store)
{
    sem_destroy(&store->wake_keeper);
    zk_config_clear(&store->config);
    free(store);
}

static zklock_status store_open(const struct zkl_store_config *config, struct zkl_host *host,
                                struct zkl_store **opened, char message[ZKL_MESSAGE_SIZE])
{
    struct zk_store *store = malloc(sizeof *store);
    if (!store)
        return zkl_no_memory(message);
    *store = (struct zk_store){.base.type = &zkl_zookeeper, .host = host};
    sem_init(&store->wake_keeper, 0, 0);
    zklock_status status = zk_config_parse(&store->config, config, message);
    if (status == ZKLOCK_OK && pthread_create(&store->keeper, NULL, keep, store) != 0)
        status = zkl_no_memory(message);
    if (status != ZKLOCK_OK) {
        store_free(store);
        return status;
    }
    snprintf(message, ZKL_MESSAGE_SIZE, "cannot reach ZooKeeper at %.300s yet",
             store->config.hosts);
    *opened = &store->base;
    return ZKLOCK_OK;
}

static size_t store_weigh(struct zkl_store *base, const char *name)
{
    char path[ZK_PATH_SIZE];
    return (size_t)(zk_path_of_queue(path, &zk_store_of(base)->config, name) - path) + ZKL_KEY_SIZE;
}

static void store_reconnect(struct zkl_store *base)
{
    struct zk_store *store = zk_store_of(base);
    store->must_reconnect = true;
    sem_post(&store->wake_keeper);
}

static void store_close(struct zkl_store *base)
{
    struct zk_store *store = zk_store_of(base);
    store->host->enter(store->host);
    store->closing = true;
    store->host->leave(store->host);
    sem_post(&store->wake_keeper);
    pthread_join(store->keeper, NULL);
    store_free(store);
}

const struct zkl_store_type zkl_zookeeper = {
    .abi = ZKL_STORE_ABI,
    .capacity = ZK_SESSION_CAPACITY,
    .split_from = 12,
    .open = store_open,
    .submit = zk_submit,
    .watch = zk_watch,
    .watch_numbering = zk_watch_numbering,
    .weigh = store_weigh,
    .reconnect = store_reconnect,
    .close = store_close,
};
