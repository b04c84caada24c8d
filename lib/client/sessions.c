/* A client's sessions. It has one, unless it uses more names at once than the store can bear in
 * one. A name stays with its session for as long as it is in use. */
#include <signal.h>
#include <stdlib.h>

#include "client/client.h"

enum { APPEND_LIMIT = 512, BUSY_FROM = 8, LIST_UNIT = 128 };

static struct zkl_session *session_new(struct zkl_client *client)
{
    struct zkl_session *session = malloc(sizeof *session);
    if (session)
        *session = (struct zkl_session){.host = zkl_client_host,
                                        .client = client,
                                        .core = {.hooks = &zkl_client_hooks,
                                                 .owner = client->owner,
                                                 .append_limit = APPEND_LIMIT,
                                                 .busy_from = BUSY_FROM,
                                                 .split_from = client->type->split_from,
                                                 .list_unit = LIST_UNIT,
                                                 .lease.length = client->config.lease_ms * ZKL_MS,
                                                 .now = client->now}};
    return session;
}

/* The mutex keeps the store's threads out until the core knows the store. */
zklock_status zkl_session_open(struct zkl_client *client, struct zkl_core **core)
{
    struct zkl_session *session = session_new(client);
    if (!session)
        return zkl_fail_no_memory();
    char *message = session->core.outage;
    sigset_t before = zkl_block_signals();
    zklock_status status =
        client->type->open(&client->config, &session->host, &session->core.store, message);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status != ZKLOCK_OK) {
        zkl_fail(status, "%s", message);
        free(session);
        return status;
    }
    LL_APPEND(client->sessions, session);
    *core = &session->core;
    return ZKLOCK_OK;
}

zklock_status zkl_session_for(struct zkl_client *client, const char *name, struct zkl_core **core)
{
    *core = NULL;
    for (struct zkl_session *session = client->sessions; session; session = session->next) {
        if (zkl_core_has_name(&session->core, name)) {
            *core = &session->core;
            break;
        }
        if (!*core && zkl_core_has_room(&session->core))
            *core = &session->core;
    }
    return *core ? ZKLOCK_OK : zkl_session_open(client, core);
}

void zkl_sessions_each(struct zkl_client *client, void (*visit)(struct zkl_core *core))
{
    for (struct zkl_session *session = client->sessions; session; session = session->next)
        visit(&session->core);
}

static zklock_stats add_up(const struct zkl_client *client)
{
    zklock_stats sum = {.connected = true, .lease_ms = INT32_MAX};
    for (const struct zkl_session *session = client->sessions; session; session = session->next) {
        const struct zkl_core *core = &session->core;
        sum.connected &= core->connected;
        sum.lease_ms = (int)zkl_earlier(sum.lease_ms, core->lease.length / ZKL_MS);
        sum.waiting += core->stats.waiting;
        sum.holding += core->stats.holding;
        sum.waits += core->stats.waits;
        sum.holds += core->stats.holds;
        sum.losses += core->stats.losses;
        sum.reconnects += core->stats.reconnects;
        sum.expiries += core->stats.expiries;
        sum.requests += core->stats.requests;
    }
    return sum;
}

zklock_status zklock_get_stats(zklock_client *client, zklock_stats *stats)
{
    if (!stats)
        return zkl_fail_null("stats");
    if (stats->size < offsetof(zklock_stats, waiting))
        return zkl_fail(ZKLOCK_INVALID,
                        "the struct's size field is %zu: start from ZKLOCK_STATS_INIT",
                        stats->size);
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_client_find(client, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    zklock_stats sum = add_up(self);
    zkl_leave(self);
    sum.size = stats->size;
    memcpy(stats, &sum, sum.size < sizeof sum ? sum.size : sizeof sum);
    return ZKLOCK_OK;
}
