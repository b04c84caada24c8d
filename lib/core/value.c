/* The fenced value's protocol. */
#include "core/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/internal.h"

#define MAGIC "zklock 1 "

static const char superseded[] = "a later holder has used the value";
static const char not_held[] = "the claim does not hold its lock";

static struct zkl_value *value_new(const char *header, const void *bytes, size_t size)
{
    size_t header_size = strlen(header);
    struct zkl_value *value = malloc(sizeof *value + header_size + size + 1);
    if (!value)
        return NULL;
    *value = (struct zkl_value){.header = header_size, .size = header_size + size};
    char *rest = stpcpy(value->bytes, header);
    if (size > 0)
        memcpy(rest, bytes, size);
    rest[size] = '\0';
    return value;
}

static bool parse_header(struct zkl_value *value)
{
    if (strncmp(value->bytes, MAGIC, strlen(MAGIC)) != 0)
        return false;
    char *end = NULL;
    value->token = strtoll(value->bytes + strlen(MAGIC), &end, 10);
    value->serial = strtoull(end, &end, 10);
    value->header = (size_t)(end + 1 - value->bytes);
    return *end == '\n';
}

zklock_status zkl_value_parse(const struct zkl_reply *reply, struct zkl_value **value,
                              const char **why)
{
    *value = value_new("", reply->data, reply->version ? reply->size : 0);
    if (!*value) {
        *why = "out of memory";
        return ZKLOCK_NOMEM;
    }
    (*value)->version = reply->version;
    if (reply->version == 0 || parse_header(*value))
        return ZKLOCK_OK;
    free(*value);
    *value = NULL;
    *why = "the stored value was written by another program, or by a later release of libzklock";
    return ZKLOCK_MISMATCH;
}

static void conclude(struct zkl_update *update, zklock_status status, const char *why)
{
    update->step = ZKL_UPDATE_DONE;
    update->status = status;
    update->why = why;
}

void zkl_update_fail(struct zkl_update *update, zklock_status status, const char *why)
{
    conclude(update, update->in_doubt ? ZKLOCK_UNKNOWN : status, why);
}

/* Memory may come back, so the lack of it is no reason to leave a write unsettled. */
static void stumble(struct zkl_update *update, zklock_status status, const char *why)
{
    if (status != ZKLOCK_NOMEM || !update->in_doubt)
        zkl_update_fail(update, status, why);
}

static void ask(struct zkl_update *update, bool reading)
{
    update->step = ZKL_UPDATE_ASK;
    update->reading = reading;
}

static bool holds(const struct zkl_core *core, const struct zkl_update *update)
{
    return zkl_claim_remaining(core, update->claim, core->now) > 0;
}

void zkl_update_start(struct zkl_core *core, struct zkl_update *update, struct zkl_claim *claim,
                      bool fresh)
{
    *update = (struct zkl_update){.claim = claim};
    if (!holds(core, update)) {
        conclude(update, ZKLOCK_LOST, not_held);
    } else if (fresh || !claim->queue->value) {
        ask(update, true);
    } else {
        update->step = ZKL_UPDATE_CHANGE;
        update->current = claim->queue->value;
        update->remembered = true;
        claim->queue->value = NULL;
    }
}

bool zkl_update_request(const struct zkl_core *core, struct zkl_update *update,
                        struct zkl_request *request)
{
    /* A write in doubt is settled even after the hold: repeating it adds nothing to what the first
     * attempt could still do. */
    if (!update->in_doubt && !holds(core, update)) {
        conclude(update, ZKLOCK_LOST, not_held);
        return false;
    }
    if (update->reading)
        *request = (struct zkl_request){.op = ZKL_GET};
    else
        *request = (struct zkl_request){.op = ZKL_PUT,
                                        .data = update->next->bytes,
                                        .size = update->next->size,
                                        .version = update->current->version};
    return true;
}

static void written(struct zkl_update *update)
{
    free(update->current);
    update->current = update->next;
    update->next = NULL;
    conclude(update, ZKLOCK_OK, NULL);
}

/* The read follows a repeat of the write that found the version changed, so the first attempt is no
 * longer on its way: it either happened or never will. */
static void settle(struct zkl_update *update)
{
    const struct zkl_value *found = update->current;
    const struct zkl_value *ours = update->next;
    if (found->token == ours->token && found->serial == ours->serial)
        written(update);
    else if (found->token > ours->token && found->version > ours->version)
        conclude(update, ZKLOCK_UNKNOWN,
                 "the reply was lost, and a later holder has written since");
    else
        update->in_doubt = false;
}

static void take_reading(struct zkl_update *update, const struct zkl_reply *reply)
{
    const char *why = NULL;
    free(update->current);
    update->remembered = false;
    zklock_status status = zkl_value_parse(reply, &update->current, &why);
    if (status != ZKLOCK_OK) {
        stumble(update, status, why);
        return;
    }
    if (update->in_doubt)
        settle(update);
    if (update->step == ZKL_UPDATE_DONE)
        return;
    if (update->current->token > update->claim->token)
        conclude(update, ZKLOCK_LOST, superseded);
    else
        update->step = ZKL_UPDATE_CHANGE;
}

void zkl_update_answer(struct zkl_update *update, const struct zkl_reply *reply)
{
    if (reply->outcome == ZKL_REFUSED)
        stumble(update, reply->status, reply->message);
    else if (reply->outcome == ZKL_IN_DOUBT)
        update->in_doubt |= !update->reading;
    else if (update->reading)
        take_reading(update, reply);
    else if (reply->outcome == ZKL_DONE)
        written(update);
    else
        ask(update, true);
}

void zkl_update_write(struct zkl_core *core, struct zkl_update *update, const void *bytes,
                      size_t size)
{
    char header[64];
    uint64_t serial = ++core->serial;
    snprintf(header, sizeof header, MAGIC "%" PRId64 " %" PRIu64 "\n", update->claim->token,
             serial);
    free(update->next);
    update->next = value_new(header, bytes, size);
    if (!update->next) {
        conclude(update, ZKLOCK_NOMEM, "out of memory");
        return;
    }
    update->next->version = update->current->version + 1;
    update->next->token = update->claim->token;
    update->next->serial = serial;
    ask(update, false);
}

void zkl_update_keep(struct zkl_update *update, zklock_status status, const char *why)
{
    if (update->remembered)
        ask(update, true);
    else
        conclude(update, status, why);
}

void zkl_update_finish(struct zkl_update *update)
{
    struct zkl_queue *queue = update->claim->queue;
    if (update->status == ZKLOCK_OK && queue && !queue->value) {
        queue->value = update->current;
        update->current = NULL;
    }
    free(update->current);
    free(update->next);
}
