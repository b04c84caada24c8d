/* Changes a name's value so that a superseded holder cannot, and settles a lost reply.
 *
 * The store keeps "zklock 1 TOKEN SERIAL\n" and then the user's bytes. TOKEN is the last writer's,
 * and SERIAL tells that writer's writes apart. Nobody writes over a larger token, and every write
 * is conditional on the version that was read. So stored tokens only grow, and a write of a holder
 * that has been overtaken fails however late it arrives. */
#ifndef ZKL_VALUE_H
#define ZKL_VALUE_H

#include "core/core.h"

/* One version of a value, in one allocation. */
struct zkl_value {
    int64_t version;
    int64_t token;
    uint64_t serial;
    size_t header; /* the user's bytes start here */
    size_t size;   /* of all bytes */
    char bytes[];
};

/* Copies the value out of a ZKL_GET's reply. MISMATCH if this release cannot read it, or NOMEM. */
zklock_status zkl_value_parse(const struct zkl_reply *reply, struct zkl_value **value,
                              const char **why);

/* What the driver of an update does next. */
enum zkl_update_step {
    ZKL_UPDATE_ASK,    /* send zkl_update_request(), and pass its reply to zkl_update_answer() */
    ZKL_UPDATE_CHANGE, /* look at `current`, then call zkl_update_write() or zkl_update_keep() */
    ZKL_UPDATE_DONE,   /* `status` and `why` have the result; call zkl_update_finish() */
};

struct zkl_update {
    enum zkl_update_step step;
    zklock_status status;
    const char *why;
    struct zkl_claim *claim;
    struct zkl_value *current;
    struct zkl_value *next; /* being written */
    bool remembered;        /* `current` is our last write, not the store's word */
    bool reading;
    bool in_doubt; /* `next` may have been written */
};

/* Starts an update through a held claim. Unless `fresh`, it may start from the value that this
 * client last wrote: the conditional write finds out if that is stale. */
void zkl_update_start(struct zkl_core *core, struct zkl_update *update, struct zkl_claim *claim,
                      bool fresh);

/* Fills in all but the name. False if the update is done instead, because the hold has ended. */
bool zkl_update_request(const struct zkl_core *core, struct zkl_update *update,
                        struct zkl_request *request);

/* `why` may point into a refusal's message. */
void zkl_update_answer(struct zkl_update *update, const struct zkl_reply *reply);

void zkl_update_write(struct zkl_core *core, struct zkl_update *update, const void *bytes,
                      size_t size);

/* Writes nothing, and ends with that status once `current` is known to be up to date. */
void zkl_update_keep(struct zkl_update *update, zklock_status status, const char *why);

/* Ends the update early: with that status, or with UNKNOWN if a write is in doubt. */
void zkl_update_fail(struct zkl_update *update, zklock_status status, const char *why);

void zkl_update_finish(struct zkl_update *update);

#endif
