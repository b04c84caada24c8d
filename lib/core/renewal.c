/* Sends the syncs and probes that keep the lease ahead, and notices a server that has gone silent.
 *
 * With a sync every sixth of the lease, a holder's deadline stays between a half and two thirds of
 * a lease ahead. A silent server is given up after another sixth, leaving a third to move in. */
#include <stdio.h>

#include "core/internal.h"

/* A busy but healthy server can take this long, however short the lease. */
#define LEAST_PATIENCE (250 * ZKL_MS)

static void synced(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply)
{
    if (reply->outcome == ZKL_IN_DOUBT)
        return;
    core->next_sync = core->now + zkl_lease_beat(&core->lease);
    if (reply->outcome != ZKL_DONE)
        return;
    if (core->must_search)
        zkl_queue_search_haunted(core);
    if (core->store->type->renews)
        zkl_lease_renewed(&core->lease, call->sent);
    else
        zkl_lease_synced(&core->lease, call->sent, core->now);
}

static void probed(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply)
{
    struct zkl_queue *queue = zkl_queue_find(core, call->request.name);
    struct zkl_entry *entry = queue ? zkl_entry_find(core, queue, call->request.key) : NULL;
    if (entry && reply->outcome == ZKL_ABSENT) {
        zkl_entry_evicted(core, entry);
    } else if (entry && reply->outcome == ZKL_REFUSED) {
        zkl_entry_refuse(core, entry, reply->status, reply->message);
        zkl_core_pause(core);
    }
}

static void send_sync(struct zkl_core *core)
{
    core->sync.done = synced;
    core->sync.request = (struct zkl_request){.op = ZKL_SYNC};
    zkl_core_send(core, &core->sync);
}

/* The entry may be gone before the reply comes, so the request gets copies. */
static void send_probe(struct zkl_core *core, const struct zkl_address *address)
{
    snprintf(core->probe_name, sizeof core->probe_name, "%s", address->queue->name);
    snprintf(core->probe_key, sizeof core->probe_key, "%s", address->key);
    core->probe.done = probed;
    core->probe.request =
        (struct zkl_request){.op = ZKL_PROBE, .name = core->probe_name, .key = core->probe_key};
    zkl_core_send(core, &core->probe);
}

static int64_t give_up_on_silence(struct zkl_core *core)
{
    if (!core->connected || (!core->sync.open && !core->probe.open))
        return ZKL_NEVER;
    int64_t patience = zkl_later(zkl_lease_beat(&core->lease), LEAST_PATIENCE);
    int64_t asked = zkl_earlier(core->sync.open ? core->sync.sent : ZKL_NEVER,
                                core->probe.open ? core->probe.sent : ZKL_NEVER);
    int64_t due = zkl_later(asked, core->last_heard) + patience;
    if (core->now < due)
        return due;
    core->hooks->log(core, ZKLOCK_LOG_WARNING, NULL, "the server has gone silent: reconnecting");
    core->store->type->reconnect(core->store);
    core->last_heard = core->now;
    return core->now + patience;
}

/* Returns when to call again. */
int64_t zkl_renew(struct zkl_core *core)
{
    if (!zkl_core_can_send(core))
        return give_up_on_silence(core);
    if (!core->sync.open && core->now >= core->next_sync)
        send_sync(core);

    /* A probe costs every server a log write, so only a hold or a grant is worth one. */
    const struct zkl_entry *needy = core->holding ? core->holding->entry : core->ready;
    if (needy && !core->probe.open && core->lease.provable > core->lease.deadline)
        send_probe(core, &needy->address);
    return zkl_earlier(core->sync.open ? ZKL_NEVER : core->next_sync, give_up_on_silence(core));
}
