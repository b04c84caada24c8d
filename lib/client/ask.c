/* Sends a request for a caller who waits for the reply, and may give up first. */
#include <stdio.h>
#include <stdlib.h>

#include "client/client.h"

/* It outlives a caller who gives up, so it has copies of all that the request points to. */
struct question {
    struct zkl_call call;
    pthread_cond_t answered;
    zkl_take *take; /* NULL once the caller has gone */
    void *data;
    char copies[];
};

static void question_free(struct question *question)
{
    pthread_cond_destroy(&question->answered);
    free(question);
}

static void answered(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply)
{
    (void)core;
    struct question *question = ZKL_CONTAINER_OF(call, struct question, call);
    if (!question->take) {
        question_free(question);
        return;
    }
    question->take(reply, question->data);
    pthread_cond_signal(&question->answered);
}

static struct question *question_new(const struct zkl_request *request)
{
    const char *name = request->name ? request->name : "";
    const char *key = request->key ? request->key : "";
    struct question *question =
        malloc(sizeof *question + strlen(name) + 1 + strlen(key) + 1 + request->size);
    if (!question)
        return NULL;
    *question = (struct question){.call = {.request = *request, .done = answered},
                                  .answered = PTHREAD_COND_INITIALIZER};
    char *key_copy = stpcpy(question->copies, name) + 1;
    char *data_copy = stpcpy(key_copy, key) + 1;
    question->call.request.name = question->copies;
    question->call.request.key = key_copy;
    if (request->data)
        question->call.request.data = memcpy(data_copy, request->data, request->size);
    return question;
}

bool zkl_ask_once(struct zkl_client *client, const struct zkl_request *request, int64_t deadline,
                  zkl_take *take, void *data)
{
    struct question *question = question_new(request);
    if (!question) {
        zkl_core_pause(zkl_main_core(client)); /* for a caller who tries again */
        return false;
    }
    question->take = take;
    question->data = data;
    zkl_core_send(zkl_main_core(client), &question->call);
    zkl_flush(client);
    while (question->call.open && zkl_sleep(client, &question->answered, deadline))
        continue;
    if (question->call.open) {
        question->take = NULL;
        take(&(struct zkl_reply){.outcome = ZKL_IN_DOUBT}, data);
    } else {
        question_free(question);
    }
    return true;
}

zklock_status zkl_await_store(struct zkl_client *client, int64_t deadline, const char **why)
{
    const struct zkl_core *core = zkl_main_core(client);
    if (client->close_by) {
        *why = "the client has been closed";
        return ZKLOCK_CANCELLED;
    }
    if (core->refusal != ZKLOCK_OK) {
        *why = core->outage;
        return core->refusal;
    }
    if (core->now >= deadline)
        return zkl_core_lateness(core, why);
    if (zkl_core_can_send(core))
        return ZKLOCK_OK;
    zkl_sleep(client, &client->news, deadline);
    return ZKLOCK_PENDING;
}

struct attempt {
    zklock_status (*use)(const struct zkl_reply *reply, void *data);
    void *data;
    zklock_status status;
    char message[ZKL_MESSAGE_SIZE];
};

static void take_attempt(const struct zkl_reply *reply, void *data)
{
    struct attempt *attempt = data;
    if (reply->outcome == ZKL_REFUSED) {
        attempt->status = reply->status;
        snprintf(attempt->message, sizeof attempt->message, "%s", reply->message);
    } else if (reply->outcome != ZKL_IN_DOUBT) {
        attempt->status = attempt->use ? attempt->use(reply, attempt->data) : ZKLOCK_OK;
    }
}

zklock_status zkl_ask(struct zkl_client *client, const struct zkl_request *request,
                      int64_t deadline,
                      zklock_status (*use)(const struct zkl_reply *reply, void *data), void *data)
{
    struct attempt attempt = {
        .use = use, .data = data, .status = ZKLOCK_PENDING, .message = "out of memory"};
    const struct zkl_core *core = zkl_main_core(client);
    bool was_refused = false;
    zkl_flush(client);
    while (attempt.status == ZKLOCK_PENDING) {
        if (request->op == ZKL_INSPECT && core->shut_down && !core->connected)
            return zkl_fail(ZKLOCK_CANCELLED, "the client has been shut down");
        /* Preparing the store may be the very remedy for having no connection, or for a refusal. */
        bool insist = request->op == ZKL_INIT && !core->connected && !was_refused &&
                      !client->close_by && client->now < deadline;
        was_refused = core->refusal != ZKLOCK_OK;
        const char *why = NULL;
        zklock_status status = insist ? ZKLOCK_OK : zkl_await_store(client, deadline, &why);
        if (status != ZKLOCK_OK && status != ZKLOCK_PENDING)
            return zkl_fail(status, "%s", why);
        if (status == ZKLOCK_OK && !zkl_ask_once(client, request, deadline, take_attempt, &attempt))
            return zkl_fail_no_memory();
    }
    return attempt.status == ZKLOCK_OK ? ZKLOCK_OK
                                       : zkl_fail(attempt.status, "%s", attempt.message);
}
