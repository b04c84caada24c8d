/* Turns users' handles into clients.
 *
 * A handle is a number that is never used again, not an address. That is what lets any call race
 * with zklock_close(): one that comes too late finds nothing, instead of freed memory. */
#include "client/client.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct zkl_client *clients; /* under mutex */
static uintptr_t last_handle;      /* under mutex */
static unsigned forks;             /* changes only while the process has one thread */

static void before_fork(void)
{
    pthread_mutex_lock(&mutex);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&mutex);
}

static void after_fork_in_child(void)
{
    forks++;
    after_fork();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

bool zkl_client_is_inherited(const struct zkl_client *client)
{
    return client->forks != forks;
}

static zklock_status fail_forked(void)
{
    return zkl_fail(ZKLOCK_FORKED, "the client belongs to the parent process: open one after fork");
}

zklock_status zkl_claim_check(const zklock_claim *claim, int timeout_ms)
{
    if (!claim)
        return zkl_fail_null("claim");
    return zkl_client_is_inherited(claim->client) ? fail_forked() : zkl_check_timeout(timeout_ms);
}

zklock_status zkl_client_register(struct zkl_client *client)
{
    pthread_mutex_lock(&mutex);
    client->handle = ++last_handle;
    client->forks = forks;
    HASH_ADD(hh, clients, handle, sizeof client->handle, client);
    pthread_mutex_unlock(&mutex);
    return ZKL_HASHED(client) ? ZKLOCK_OK : zkl_fail_no_memory();
}

static zklock_status look_up(zklock_client *handle, bool remove, struct zkl_client **found)
{
    if (!handle)
        return zkl_fail_null("client");
    uintptr_t key = (uintptr_t)handle;
    struct zkl_client *client = NULL;
    pthread_mutex_lock(&mutex);
    HASH_FIND(hh, clients, &key, sizeof key, client);
    bool inherited = client && zkl_client_is_inherited(client);
    if (client && !inherited) {
        if (remove)
            HASH_DEL(clients, client); /* the handle's reference is now the caller's */
        else
            atomic_fetch_add(&client->references, 1);
        *found = client;
    }
    pthread_mutex_unlock(&mutex);
    if (!client)
        return zkl_fail(ZKLOCK_CANCELLED, "the client has been closed");
    return inherited ? fail_forked() : ZKLOCK_OK;
}

zklock_status zkl_client_find(zklock_client *handle, struct zkl_client **client)
{
    return look_up(handle, false, client);
}

zklock_status zkl_client_unregister(zklock_client *handle, struct zkl_client **client)
{
    return look_up(handle, true, client);
}

zklock_status zkl_begin(zklock_client *handle, const char **name, int timeout_ms,
                        struct zkl_client **client)
{
    zklock_status status = name ? zkl_check_name(name) : ZKLOCK_OK;
    if (status == ZKLOCK_OK)
        status = zkl_check_timeout(timeout_ms);
    return status == ZKLOCK_OK ? zkl_client_find(handle, client) : status;
}
