/* The public calls on a name's value. */
#include "core/value.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/client.h"
#include "util/cleanup.h"

/* An update, and its caller's part in it. */
struct edit {
    struct zkl_update update;
    zklock_claim *claim;
    zklock_status (*change)(const void **value, size_t *size, void *data); /* NULL to only fence */
    void *data;
    int64_t deadline;
    char name[ZKLOCK_NAME_MAX + 1];
    char message[ZKL_MESSAGE_SIZE];
};

static void take_reply(const struct zkl_reply *reply, void *data)
{
    struct edit *edit = data;
    struct zkl_reply kept = *reply;
    if (reply->outcome == ZKL_REFUSED) {
        snprintf(edit->message, sizeof edit->message, "%s", reply->message);
        kept.message = edit->message;
    }
    zkl_update_answer(&edit->update, &kept);
}

static void ask(struct edit *edit)
{
    static const struct zkl_reply no_memory = {
        .outcome = ZKL_REFUSED, .status = ZKLOCK_NOMEM, .message = "out of memory"};
    struct zkl_client *client = edit->claim->client;
    struct zkl_request request;
    if (!zkl_update_request(edit->claim->home, &edit->update, &request))
        return;
    request.name = edit->name;
    const char *why = NULL;
    zklock_status status = zkl_await_store(client, edit->deadline, &why);
    if (status != ZKLOCK_OK && status != ZKLOCK_PENDING)
        zkl_update_fail(&edit->update, status, why);
    else if (status == ZKLOCK_OK &&
             !zkl_ask_once(client, &request, edit->deadline, take_reply, edit))
        zkl_update_answer(&edit->update, &no_memory);
}

static void change(struct edit *edit)
{
    struct zkl_client *client = edit->claim->client;
    struct zkl_update *update = &edit->update;
    const void *bytes = update->current->bytes + update->current->header;
    size_t size = update->current->size - update->current->header;
    zklock_status status = ZKLOCK_OK;
    if (edit->change) {
        zkl_leave(client);
        status = edit->change(&bytes, &size, edit->data);
        zkl_enter(client);
        zkl_flush(client);
    }
    if (status != ZKLOCK_OK)
        zkl_update_keep(update, status, "the change was declined");
    else if (size > ZKLOCK_VALUE_MAX || (size > 0 && !bytes))
        zkl_update_fail(update, ZKLOCK_INVALID,
                        bytes ? "a value has 65536 bytes at most" : "the value is NULL");
    else if (!edit->change && update->current->token == edit->claim->core.token)
        zkl_update_keep(update, ZKLOCK_OK, NULL);
    else
        zkl_update_write(edit->claim->home, update, bytes, size);
}

static zklock_status copy_out(const struct zkl_value *value, void *buffer, size_t *size)
{
    size_t room = *size;
    *size = value->size - value->header;
    if (*size > room)
        return zkl_fail(ZKLOCK_INVALID, "the value has %zu bytes, and the buffer only %zu", *size,
                        room);
    if (*size > 0)
        memcpy(buffer, value->bytes + value->header, *size);
    return ZKLOCK_OK;
}

/* With a size, the result is copied to the buffer. */
static zklock_status run(struct edit *edit, int timeout_ms, void *buffer, size_t *size)
{
    zklock_claim *claim = edit->claim;
    zklock_status status = zkl_claim_check(claim, timeout_ms);
    if (status != ZKLOCK_OK)
        return status;
    if (claim->core.kind != ZKL_KIND_EXCLUSIVE)
        return zkl_fail(ZKLOCK_INVALID, "only an exclusive claim can use the value: readers can "
                                        "call zklock_value_peek");

    struct zkl_client *client = claim->client;
    struct zkl_update *update = &edit->update;
    zkl_claim_enter(claim);
    edit->deadline = zkl_answer_deadline(client, timeout_ms);
    zkl_update_start(claim->home, update, &claim->core, !edit->change);
    if (update->step != ZKL_UPDATE_DONE)
        stpcpy(edit->name, zkl_claim_name(&claim->core));
    while (update->step != ZKL_UPDATE_DONE)
        (update->step == ZKL_UPDATE_ASK ? ask : change)(edit);

    const char *unused = NULL;
    status = update->status;
    if (status == ZKLOCK_UNKNOWN && !edit->change) /* a fence in doubt changes no data */
        status = zkl_fail(zkl_core_lateness(zkl_main_core(client), &unused), "%s", update->why);
    else if (status == ZKLOCK_UNKNOWN)
        zkl_fail(status, "the value may or may not have been written: %s", update->why);
    else if (status != ZKLOCK_OK)
        zkl_fail(status, "%s", update->why);
    else if (size)
        status = copy_out(update->current, buffer, size);
    zkl_update_finish(update);
    zkl_claim_leave(claim);
    return status;
}

static zklock_status check_buffer(const void *buffer, const size_t *size)
{
    if (!size)
        return zkl_fail_null("size");
    return buffer || *size == 0 ? ZKLOCK_OK : zkl_fail_null("buffer");
}

zklock_status zklock_value_get(zklock_claim *claim, void *buffer, size_t *size, int timeout_ms)
{
    zklock_status status = check_buffer(buffer, size);
    if (status != ZKLOCK_OK)
        return status;
    return run(&(struct edit){.claim = claim}, timeout_ms, buffer, size);
}

zklock_status zklock_value_update(zklock_claim *claim,
                                  zklock_status (*change)(const void **value, size_t *size,
                                                          void *data),
                                  void *data, int timeout_ms)
{
    if (!change)
        return zkl_fail_null("change");
    return run(&(struct edit){.claim = claim, .change = change, .data = data}, timeout_ms, NULL,
               NULL);
}

struct bytes {
    const void *start;
    size_t size;
};

static zklock_status replace(const void **value, size_t *size, void *data)
{
    const struct bytes *bytes = data;
    *value = bytes->start;
    *size = bytes->size;
    return ZKLOCK_OK;
}

zklock_status zklock_value_set(zklock_claim *claim, const void *value, size_t size, int timeout_ms)
{
    return zklock_value_update(claim, replace, &(struct bytes){value, size}, timeout_ms);
}

struct peek {
    struct zkl_value *value;
    zklock_status status;
    const char *why;
};

static zklock_status take_value(const struct zkl_reply *reply, void *data)
{
    struct peek *peek = data;
    peek->status = zkl_value_parse(reply, &peek->value, &peek->why);
    return ZKLOCK_OK;
}

zklock_status zklock_value_peek(zklock_client *client, const char *name, void *buffer, size_t *size,
                                int timeout_ms)
{
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = check_buffer(buffer, size);
    if (status == ZKLOCK_OK)
        status = zkl_begin(client, &name, timeout_ms, &self);
    if (status != ZKLOCK_OK)
        return status;
    struct peek peek = {0};
    zkl_enter(self);
    status = zkl_ask(self, &(struct zkl_request){.op = ZKL_GET, .name = name},
                     zkl_answer_deadline(self, timeout_ms), take_value, &peek);
    zkl_leave(self);
    ZKL_AUTO_FREE struct zkl_value *value = peek.value;
    if (status != ZKLOCK_OK)
        return status;
    return value ? copy_out(value, buffer, size) : zkl_fail_on(peek.status, name, peek.why);
}
