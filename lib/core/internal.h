/* What the core's files share.
 *
 * A claim starts in its queue's `unsent` list. When they have gathered, the unsent
 * claims go out as entries, each a sealed group of members. An entry that the store has placed
 * takes a slot in the queue's line, which is the store's queue as far as this client knows it. When
 * the front of the line reaches the slot, the members take their turns. */
#ifndef ZKL_INTERNAL_H
#define ZKL_INTERNAL_H

#include "core/admit.h"
#include "core/core.h"
#include "util/containers.h"

/* A stretch of the line: one entry of ours, or `count` strangers of one kind. */
struct zkl_slot {
    struct zkl_slot *prev, *next;
    int64_t order;
    int kind;
    int count; /* 0 for an entry of ours that is leaving */
    bool ours; /* it is a zkl_entry's slot, else a zkl_stranger's */
    bool in_front;
    bool gap; /* entries that we do not know of may stand right before it */
};

/* Other clients' entries. Only those that we may have to watch keep their key. */
struct zkl_stranger {
    struct zkl_slot slot;
    struct zkl_stranger *prev, *next;
    char key[];
};

enum zkl_entry_state {
    ZKL_ENTRY_APPENDING,
    ZKL_ENTRY_IN_DOUBT, /* the append's reply was lost */
    ZKL_ENTRY_PLACED,
    ZKL_ENTRY_DOOMED, /* it has no members, and its removal is still to be sent */
    ZKL_ENTRY_REMOVING,
};

struct zkl_address {
    struct zkl_queue *queue;
    char key[ZKL_KEY_SIZE]; /* until the entry is placed, its id */
};

struct zkl_entry {
    struct zkl_slot slot; /* in the line while slot.prev is set */
    struct zkl_address address;
    enum zkl_entry_state state;
    bool is_try;
    bool was_first; /* once it is leaving: nothing that could hold stood before it */
    bool removal_repeated;
    int64_t rank;
    int64_t placed_at;
    uint64_t lists_before; /* queue->lists when it was placed or fell into doubt */
    uint64_t seen_in;      /* queue->lists when a list last showed it */
    struct zkl_claim *members;
    struct zkl_claim *leaver;      /* the last member, while it may want to hear of the removal */
    struct zkl_entry *prev, *next; /* in queue->unplaced, core->young or queue->doomed */
    struct zkl_entry *ready_prev, *ready_next;
    UT_hash_handle hh; /* in core->unplaced or core->placed */
};

struct zkl_numbering {
    int64_t vacant_to; /* no entry up to this number can ever hold */
    int64_t removing;  /* the same, once the removal that is open finds its entry */
    bool watched;      /* the store will say if the numbers start again */
    bool others_came;  /* between our last two entries */
};

struct zkl_queue {
    struct zkl_claim *unsent;
    struct zkl_claim *owned; /* with a thread, and whose turn it is */
    struct zkl_entry *unplaced;
    struct zkl_entry *doomed;
    uint64_t oldest_back; /* the least serial of the claims that came back to `unsent`, or 0 */
    unsigned claim_count, unsent_count;
    unsigned entry_count;
    unsigned weight; /* of each entry */

    struct zkl_slot *line;
    struct zkl_slot *blocked;       /* the first slot behind the front */
    struct zkl_stranger *strangers; /* from the back of the line to its front */
    struct zkl_front front;

    int list_cost;  /* in small requests, going by the last list; 0 for a short queue */
    uint64_t lists; /* sent so far */
    bool listing;   /* the last of them is still open */
    bool settling;  /* and is a ZKL_SETTLE */
    bool must_list;
    bool must_settle;
    bool watching; /* the watches that our first waiting entry needs are set */

    bool contended; /* since our last append, a stranger has left ahead of us */
    int returning;  /* holders that have released since then, less the claims that have come */

    struct zkl_numbering numbering;
    struct zkl_value *value; /* as this client last wrote it */
    struct zkl_queue *dirty_prev, *dirty_next;
    struct zkl_queue *deferred_prev, *deferred_next;
    int64_t send_at; /* while deferred */
    struct zkl_queue *haunted_prev, *haunted_next;
    UT_hash_handle hh;
    char name[];
};

/* An open request about an entry or a queue. Most have none for most of their lives. */
struct zkl_errand {
    struct zkl_call call;
    void *subject;
};

static inline struct zkl_entry *zkl_slot_entry(struct zkl_slot *slot)
{
    return ZKL_CONTAINER_OF(slot, struct zkl_entry, slot);
}

static inline struct zkl_stranger *zkl_slot_stranger(struct zkl_slot *slot)
{
    return ZKL_CONTAINER_OF(slot, struct zkl_stranger, slot);
}

/* core.c */
/* Without memory it pauses the core, and gives NULL. */
struct zkl_call *zkl_errand_new(struct zkl_core *core, void *subject);
/* Frees the errand, and gives its subject. */
void *zkl_errand_end(struct zkl_call *call);

/* renewal.c */
int64_t zkl_renew(struct zkl_core *core);

/* timers.c: claim->due must not change while its timer is set. */
bool zkl_timer_set(struct zkl_core *core, struct zkl_claim *claim);
void zkl_timer_clear(struct zkl_core *core, struct zkl_claim *claim);

/* claim.c */
void zkl_claim_grant(struct zkl_core *core, struct zkl_claim *claim);
void zkl_claim_lapse(struct zkl_core *core, struct zkl_claim *claim);
void zkl_claim_expire(struct zkl_core *core, struct zkl_claim *claim);
void zkl_claim_end(struct zkl_core *core, struct zkl_claim *claim, zklock_status status,
                   const char *why);
void zkl_claim_refuse(struct zkl_core *core, struct zkl_claim *claim, zklock_status status,
                      const char *message);

/* entry.c */
struct zkl_entry *zkl_entry_append(struct zkl_core *core, struct zkl_queue *queue);
struct zkl_entry *zkl_entry_find(struct zkl_core *core, struct zkl_queue *queue, const char *key);
void zkl_entry_place(struct zkl_core *core, struct zkl_entry *entry, const struct zkl_item *item);
bool zkl_entry_sweep(struct zkl_core *core, struct zkl_queue *queue, const struct zkl_item *stray);
void zkl_entry_remove(struct zkl_core *core, struct zkl_entry *entry);
void zkl_entry_offer(struct zkl_core *core, struct zkl_entry *entry);
void zkl_entry_leave(struct zkl_core *core, struct zkl_claim *member);
void zkl_entry_refuse(struct zkl_core *core, struct zkl_entry *entry, zklock_status status,
                      const char *message);
void zkl_entry_evicted(struct zkl_core *core, struct zkl_entry *entry);
void zkl_entry_vanished(struct zkl_core *core, struct zkl_entry *entry, const char *why);
int64_t zkl_entry_watch_young(struct zkl_core *core);
int64_t zkl_entry_grant_ready(struct zkl_core *core);

/* gather.c */
void zkl_gather(struct zkl_core *core, struct zkl_queue *queue);
int64_t zkl_gather_overdue(struct zkl_core *core);

/* line.c */
bool zkl_line_needs_list(const struct zkl_queue *queue, struct zkl_slot *slot);
void zkl_line_insert(struct zkl_queue *queue, struct zkl_entry *entry);
void zkl_line_remove(struct zkl_queue *queue, struct zkl_slot *slot);
void zkl_line_retire(struct zkl_queue *queue, struct zkl_slot *slot);
void zkl_line_forget_strangers(struct zkl_queue *queue);
bool zkl_line_learn_strangers(struct zkl_core *core, struct zkl_queue *queue,
                              const struct zkl_item *items, size_t count);
bool zkl_line_advance(struct zkl_core *core, struct zkl_queue *queue);
void zkl_line_watch(struct zkl_core *core, struct zkl_queue *queue);

/* listing.c */
void zkl_listing_send(struct zkl_core *core, struct zkl_queue *queue);

/* numbering.c */
void zkl_numbering_removing(struct zkl_core *core, const struct zkl_entry *entry);
void zkl_numbering_removed(const struct zkl_entry *entry);
bool zkl_numbering_is_next(struct zkl_numbering *numbering, int64_t order);
bool zkl_numbering_is_promising(const struct zkl_numbering *numbering);
void zkl_numbering_forget(struct zkl_core *core, struct zkl_queue *queue);

/* queue.c */
struct zkl_queue *zkl_queue_find(const struct zkl_core *core, const char *name);
struct zkl_queue *zkl_queue_open(struct zkl_core *core, const char *name);
void zkl_queue_touch(struct zkl_core *core, struct zkl_queue *queue);
void zkl_queue_step(struct zkl_core *core, struct zkl_queue *queue);
void zkl_queue_gone(struct zkl_core *core, const struct zkl_event *event);
void zkl_queue_haunt(struct zkl_core *core, struct zkl_queue *queue);
void zkl_queue_unhaunt(struct zkl_core *core, struct zkl_queue *queue);
void zkl_queue_search_haunted(struct zkl_core *core);

#endif
