/* The core's three steps, and the session that all queues share. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/internal.h"

/* Between tries, when a request failed although the store has not reported a broken link. */
#define PAUSE (50 * ZKL_MS)

static void touch_every_queue(struct zkl_core *core)
{
    for (struct zkl_queue *queue = core->queues; queue; queue = queue->hh.next)
        zkl_queue_touch(core, queue);
}

static void resume(struct zkl_core *core)
{
    core->resume_at = 0;
    if (core->connected)
        touch_every_queue(core);
}

void zkl_core_pause(struct zkl_core *core)
{
    if (!core->resume_at)
        core->resume_at = core->now + PAUSE;
}

/* Runs before anything can extend the lease, which is what makes LOST final. */
static void enforce_lease(struct zkl_core *core)
{
    while (core->holding && core->now >= core->lease.deadline)
        zkl_claim_lapse(core, core->holding);
}

void zkl_core_set_time(struct zkl_core *core, int64_t now)
{
    core->now = now;
    enforce_lease(core);
    while (core->first_timer && core->first_timer->due <= now)
        zkl_claim_expire(core, core->first_timer);
    if (core->resume_at && core->resume_at <= now)
        resume(core);
}

int64_t zkl_core_run(struct zkl_core *core)
{
    int64_t next = ZKL_NEVER;
    do {
        zkl_gather_overdue(core); /* first, so that newer claims do not take all the room */
        while (core->dirty) {
            struct zkl_queue *queue = core->dirty;
            DL_DELETE2(core->dirty, queue, dirty_prev, dirty_next);
            queue->dirty_prev = NULL;
            zkl_queue_step(core, queue);
        }
        next = zkl_gather_overdue(core);
        next = zkl_earlier(next, zkl_entry_grant_ready(core));
    } while (core->dirty);

    next = zkl_earlier(next, zkl_entry_watch_young(core));
    next = zkl_earlier(next, zkl_renew(core));
    if (core->unflushed && core->store->type->flush)
        core->store->type->flush(core->store);
    core->unflushed = false;
    if (core->holding)
        next = zkl_earlier(next, core->lease.deadline);
    if (core->first_timer)
        next = zkl_earlier(next, core->first_timer->due);
    return core->resume_at ? zkl_earlier(next, core->resume_at) : next;
}

/* == Requests == */

bool zkl_core_can_send(const struct zkl_core *core)
{
    return core->connected && !core->resume_at;
}

void zkl_core_send(struct zkl_core *core, struct zkl_call *call)
{
    call->open = true;
    call->sent = core->now;
    call->provable = core->lease.provable;
    core->stats.requests++;
    core->unflushed = true;
    core->store->type->submit(core->store, &call->request);
}

struct zkl_call *zkl_errand_new(struct zkl_core *core, void *subject)
{
    struct zkl_errand *errand = malloc(sizeof *errand);
    if (!errand) {
        zkl_core_pause(core);
        return NULL;
    }
    errand->subject = subject;
    return &errand->call;
}

void *zkl_errand_end(struct zkl_call *call)
{
    struct zkl_errand *errand = ZKL_CONTAINER_OF(call, struct zkl_errand, call);
    void *subject = errand->subject;
    free(errand);
    return subject;
}

static bool is_write(enum zkl_op op)
{
    return op == ZKL_APPEND || op == ZKL_REMOVE || op == ZKL_PROBE || op == ZKL_PUT;
}

void zkl_core_complete(struct zkl_core *core, struct zkl_request *request,
                       const struct zkl_reply *reply)
{
    struct zkl_call *call = ZKL_CONTAINER_OF(request, struct zkl_call, request);
    call->open = false;
    if (reply->outcome == ZKL_IN_DOUBT)
        zkl_core_pause(core);
    else
        core->last_heard = core->now;
    if (reply->outcome == ZKL_DONE && is_write(request->op))
        zkl_lease_written(&core->lease, call->provable);
    call->done(core, call, reply);
}

zklock_status zkl_core_lateness(const struct zkl_core *core, const char **why)
{
    *why = core->connected ? "the time ran out"
           : *core->outage ? core->outage
                           : "the store has not answered yet";
    return core->connected ? ZKLOCK_TIMEOUT : ZKLOCK_UNAVAILABLE;
}

/* == The session == */

static void start_session(struct zkl_core *core, const struct zkl_event *event)
{
    uint64_t random[2] = {0};
    core->hooks->random(core, random, sizeof random);
    snprintf(core->id_prefix, sizeof core->id_prefix, "%016" PRIx64 "%04" PRIx16, random[0],
             (uint16_t)random[1]);
    zkl_lease_start(&core->lease, event->lease_ms * ZKL_MS, event->opened_ns);
    /* The opening counts as a renewal, so a short-lived client never needs one. */
    core->next_sync = event->opened_ns + zkl_lease_beat(&core->lease);
    core->in_session = true;
}

static void connect_session(struct zkl_core *core, const struct zkl_event *event)
{
    if (core->in_session) {
        zkl_lease_shorten(&core->lease, event->lease_ms * ZKL_MS);
        enforce_lease(core);
        core->next_sync = core->now;
    } else {
        start_session(core, event);
    }
    core->hooks->log(core, ZKLOCK_LOG_INFO, NULL, "connected");
    core->stats.reconnects = core->connections++;
    core->connected = true;
    core->refusal = ZKLOCK_OK;
    core->outage[0] = '\0';
    core->grants_from = event->grants_from_ns;
    core->last_heard = core->now;
    zkl_queue_search_haunted(core);
    resume(core);
}

static void disconnect(struct zkl_core *core, zklock_status refusal, const char *message)
{
    if (strcmp(core->outage, message) != 0) {
        core->hooks->log(core, ZKLOCK_LOG_WARNING, NULL, message);
        snprintf(core->outage, sizeof core->outage, "%s", message);
    }
    /* Safety should not hang on a watch that has been carried to another server. */
    for (struct zkl_queue *queue = core->queues; queue && core->connected; queue = queue->hh.next)
        zkl_numbering_forget(core, queue);
    core->connected = false;
    core->refusal = refusal;
    while (refusal != ZKLOCK_OK && core->waiting)
        zkl_claim_refuse(core, core->waiting, refusal, message);
}

static void end_session(struct zkl_core *core)
{
    static const char why[] = "the session expired";
    for (struct zkl_queue *queue = core->queues; queue; queue = queue->hh.next) {
        while (queue->unplaced)
            zkl_entry_vanished(core, queue->unplaced, why);
        while (queue->line)
            zkl_entry_vanished(core, zkl_slot_entry(queue->line->prev), why);
        while (queue->doomed)
            zkl_entry_vanished(core, queue->doomed, why);
        zkl_queue_unhaunt(core, queue);
        zkl_numbering_forget(core, queue);
        queue->must_list = false;
        queue->must_settle = false;
    }
    core->in_session = false;
}

void zkl_core_event(struct zkl_core *core, const struct zkl_event *event)
{
    if (core->stopped)
        return;
    switch (event->type) {
    case ZKL_CONNECTED:
        connect_session(core, event);
        break;
    case ZKL_DISCONNECTED:
        disconnect(core, ZKLOCK_OK, event->message);
        break;
    case ZKL_TURNED_AWAY:
        disconnect(core, event->status, event->message);
        break;
    case ZKL_EXPIRED:
        disconnect(core, core->refusal,
                   core->refusal == ZKLOCK_OK ? "the session expired" : core->outage);
        core->stats.expiries += core->in_session;
        end_session(core);
        break;
    case ZKL_GONE:
        zkl_queue_gone(core, event);
        break;
    case ZKL_RENUMBERED:
        zkl_numbering_forget(core, zkl_queue_find(core, event->name));
        break;
    case ZKL_CHANGED:
        break;
    }
}

/* == Closing == */

void zkl_core_shut_down(struct zkl_core *core)
{
    core->shut_down = true;
    while (core->waiting)
        zkl_claim_end(core, core->waiting, ZKLOCK_CANCELLED, "the client has been shut down");
}

void zkl_core_close(struct zkl_core *core)
{
    static const char why[] = "the client has been closed";
    zkl_core_shut_down(core);
    for (struct zkl_entry *entry = core->placed; entry; entry = entry->hh.next) {
        if (entry->members)
            zkl_claim_end(core, entry->members, ZKLOCK_LOST, why);
    }
}

size_t zkl_core_entry_count(const struct zkl_core *core)
{
    return HASH_COUNT(core->placed) + HASH_COUNT(core->unplaced);
}

void zkl_core_stop(struct zkl_core *core)
{
    core->stopped = true;
    core->connected = false;
}

void zkl_core_clear(struct zkl_core *core)
{
    end_session(core);
    zkl_core_run(core);
}
