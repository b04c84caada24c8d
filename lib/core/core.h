/* One client's claims, queues and lease, as a state machine with no I/O, threads or clock.
 *
 * Its driver, the client or the simulator, always takes the same three steps:
 *
 *     zkl_core_set_time(core, now);
 *     ... any of the calls below: what users ask and what the store answers ...
 *     next_time = zkl_core_run(core);
 *
 * Requests go out through the store's vtable and news of claims through the hooks. Times are in
 * nanoseconds. */
#ifndef ZKL_CORE_H
#define ZKL_CORE_H

#include <string.h>

#include "core/lease.h"
#include "store/store.h"
#include "util/units.h"

enum {
    ZKL_GROUP_MAX = 256,         /* claims in one entry */
    ZKL_OWN_WATCH_AFTER_MS = 100 /* a younger entry does not watch for its own eviction */
};

struct zkl_core;
struct zkl_entry;
struct zkl_queue;

enum zkl_claim_state {
    ZKL_CLAIM_NEW,
    ZKL_CLAIM_WAITING,
    ZKL_CLAIM_HELD,
    ZKL_CLAIM_LAPSED, /* LOST, but it keeps its turn, because the holder may still be working */
    ZKL_CLAIM_OVER,
};

/* The driver zeroes a claim, fills in the first part, and owns the memory. */
struct zkl_claim {
    int kind;
    bool is_try;
    int64_t due;      /* when the wait ends; once held, the core makes it when the hold does */
    int64_t max_hold; /* or 0 */
    uint64_t thread;  /* the one that blocks for it, or 0 */
    const char *note; /* or NULL */

    enum zkl_claim_state state;
    zklock_status status;  /* as zklock_wait() gives it */
    zklock_status removal; /* PENDING while the store still has its last entry */
    const char *why;       /* of the last change */
    char *detail;          /* the store's words, which `why` may point to */
    int64_t token;

    uint64_t serial;
    int place; /* in its entry's group */
    struct zkl_queue *queue;
    struct zkl_entry *entry;
    struct zkl_claim *prev, *next;             /* in queue->unsent or entry->members */
    struct zkl_claim *peer_prev, *peer_next;   /* in core->waiting or core->holding */
    struct zkl_claim *owned_prev, *owned_next; /* in queue->owned */
};

/* A request, and what to do with its reply. */
struct zkl_call {
    struct zkl_request request;
    void (*done)(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply);
    int64_t sent;
    int64_t provable; /* the lease's, when it was sent */
    bool open;
};

/* None of these may call back into the core. */
struct zkl_hooks {
    /* The claim's status has changed. */
    void (*changed)(struct zkl_core *core, struct zkl_claim *claim);
    /* The claim's removal is no longer PENDING. */
    void (*removed)(struct zkl_core *core, struct zkl_claim *claim);
    void (*log)(struct zkl_core *core, zklock_log_level level, const char *name, const char *text);
    void (*random)(struct zkl_core *core, void *bytes, size_t size);
};

struct zkl_core {
    /* The driver zeroes the core, and sets these and lease.length. */
    const struct zkl_hooks *hooks;
    struct zkl_store *store;
    const char *owner;     /* from zkl_info_owner() */
    unsigned append_limit; /* open at once, so that no list or removal waits behind many */
    unsigned busy_from;    /* so many open appends make a spared list worth a watch */
    unsigned split_from;   /* so many claims on a name are worth two groups */
    unsigned list_unit;    /* so many entries in a list cost as much as one more request */

    int64_t now;
    zklock_stats stats;
    bool shut_down; /* no claim may wait */
    bool stopped;   /* the store is being closed */
    bool unflushed; /* a request has been submitted since the last run */

    /* The session */
    bool in_session;
    bool connected;
    zklock_status refusal;         /* why the store turns us away, else OK */
    char outage[ZKL_MESSAGE_SIZE]; /* the store's last word on being disconnected */
    char id_prefix[ZKL_SESSION_ID_LENGTH + 1];
    uint64_t connections;
    uint64_t serial;
    int64_t resume_at;   /* nothing is sent until then; 0 when not paused */
    int64_t grants_from; /* nothing is granted until then */

    /* The lease and its renewal */
    struct zkl_lease lease;
    struct zkl_call sync, probe;
    int64_t next_sync;
    int64_t last_heard;
    char probe_name[ZKLOCK_NAME_MAX + 1];
    char probe_key[ZKL_KEY_SIZE];

    struct zkl_queue *queues;   /* by name */
    struct zkl_queue *dirty;    /* with something to do */
    struct zkl_queue *deferred; /* whose claims are gathering, oldest first */
    struct zkl_queue *haunted;  /* where a lost append may yet turn up, oldest first */
    size_t haunted_count;
    size_t queue_weight, entry_weight; /* as the store weighs them */
    bool must_search; /* them after the next sync: the store refused to show or remove a stray */
    struct zkl_entry *unplaced; /* by id: sent, and not known to have arrived */
    struct zkl_entry *placed;   /* by queue and key */
    struct zkl_entry *young;    /* not yet watching themselves, oldest first */
    struct zkl_entry *ready;    /* whose next member needs only the lease */
    struct zkl_claim *waiting, *holding;
    void *timers; /* a tsearch() tree of the claims that have a due time */
    struct zkl_claim *first_timer;
};

/* Ends whatever has run out of time. `now` never goes back. */
void zkl_core_set_time(struct zkl_core *core, int64_t now);

/* Sends what can be sent and grants what can be granted. Returns when time next matters. */
int64_t zkl_core_run(struct zkl_core *core);

/* What the store says. */
void zkl_core_complete(struct zkl_core *core, struct zkl_request *request,
                       const struct zkl_reply *reply);
void zkl_core_event(struct zkl_core *core, const struct zkl_event *event);

/* Sends a request, which is allowed while zkl_core_can_send(). */
void zkl_core_send(struct zkl_core *core, struct zkl_call *call);
bool zkl_core_can_send(const struct zkl_core *core);

/* Stops sending for a moment, after a failure that may pass. */
void zkl_core_pause(struct zkl_core *core);

/* TIMEOUT or UNAVAILABLE, whichever running out of time would be now. */
zklock_status zkl_core_lateness(const struct zkl_core *core, const char **why);

bool zkl_core_has_name(const struct zkl_core *core, const char *name);

/* Whether this session should be given another name. */
bool zkl_core_has_room(const struct zkl_core *core);

/* Cancels every wait, present and future. */
void zkl_core_shut_down(struct zkl_core *core);

/* Shuts down, and ends every hold too. The entries are gone once their count is 0. */
void zkl_core_close(struct zkl_core *core);
size_t zkl_core_entry_count(const struct zkl_core *core);

/* Sends nothing from now on. Once the store has completed what is open, clear frees the rest. */
void zkl_core_stop(struct zkl_core *core);
void zkl_core_clear(struct zkl_core *core);

/* Queues a claim on a normalised name. If it cannot even wait, it is over on return, and the hooks
 * are not told. Either way it must be released and forgotten. */
void zkl_claim_start(struct zkl_core *core, struct zkl_claim *claim, const char *name);

/* Ends the claim with that status if it is waiting. `why` must be static. */
void zkl_claim_cancel(struct zkl_core *core, struct zkl_claim *claim, zklock_status status,
                      const char *why);

/* Takes the claim out of its queue, in any state, without telling the `changed` hook. */
void zkl_claim_release(struct zkl_core *core, struct zkl_claim *claim);

/* After the release: the core lets go of the claim, whether or not its removal is confirmed. */
void zkl_claim_forget(struct zkl_claim *claim);

/* How long the claim is sure to hold, or 0. Needs none of the three steps. */
int64_t zkl_claim_remaining(const struct zkl_core *core, const struct zkl_claim *claim,
                            int64_t now);

/* The name of a claim that is not over. */
const char *zkl_claim_name(const struct zkl_claim *claim);

/* The first claim on a name whose turn a thread has, or NULL; and how many such it has. */
struct zkl_claim *zkl_claim_of_thread(const struct zkl_core *core, const char *name,
                                      uint64_t thread, int *count);

/* Whether this session made the entry. */
static inline bool zkl_is_ours(const struct zkl_core *core, const struct zkl_item *item)
{
    return core->in_session && strncmp(item->id, core->id_prefix, ZKL_SESSION_ID_LENGTH) == 0;
}

/* The token of the member at that place of an entry's group. */
static inline int64_t zkl_token(int64_t rank, int place)
{
    return rank * ZKL_GROUP_MAX + place;
}

#endif
