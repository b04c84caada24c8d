/* The public calls on locks: acquire, request, wait, cancel, release, and what a holder may ask. */
#include <stdlib.h>

#include "client/client.h"
#include "client/release.h"
#include "util/clock.h"

static pthread_key_t thread_number_key;

__attribute__((constructor)) static void make_key(void)
{
    pthread_key_create(&thread_number_key, NULL);
}

/* A pthread_t will not do: a new thread often has a dead one's, and would inherit its locks.
 * Returns 0 without memory. */
static uint64_t thread_number(void)
{
    static atomic_uintptr_t last;
    if (!pthread_getspecific(thread_number_key))
        pthread_setspecific(thread_number_key, (void *)++last);
    return (uintptr_t)pthread_getspecific(thread_number_key);
}

static zklock_status check_options(const zklock_options *options, bool blocking)
{
    if (options->mode != ZKLOCK_EXCLUSIVE && options->mode != ZKLOCK_SHARED)
        return zkl_fail(ZKLOCK_INVALID, "mode is %d: give ZKLOCK_EXCLUSIVE or ZKLOCK_SHARED",
                        (int)options->mode);
    if (options->limit < 0 || options->limit > ZKLOCK_LIMIT_MAX)
        return zkl_fail(ZKLOCK_INVALID, "limit is %d: give 1 to %d for a semaphore, or 0",
                        options->limit, ZKLOCK_LIMIT_MAX);
    if (options->limit && options->mode == ZKLOCK_SHARED)
        return zkl_fail(ZKLOCK_INVALID, "limit makes a semaphore, which cannot be ZKLOCK_SHARED");
    if (options->max_hold_ms < 0)
        return zkl_fail(ZKLOCK_INVALID, "max_hold_ms is %d: give a time, or 0 for no limit",
                        options->max_hold_ms);
    if (options->reentrant && !blocking)
        return zkl_fail(ZKLOCK_INVALID, "a requested claim belongs to no thread, so it cannot be "
                                        "reentrant: use zklock_acquire");
    if (options->dispatched && !options->on_change)
        return zkl_fail(ZKLOCK_INVALID, "dispatched is set, but there is no on_change to dispatch");
    if (options->note && strnlen(options->note, ZKLOCK_NOTE_MAX + 1) > ZKLOCK_NOTE_MAX)
        return zkl_fail(ZKLOCK_INVALID, "the note is longer than %d bytes", ZKLOCK_NOTE_MAX);
    return ZKLOCK_OK;
}

static zklock_claim *claim_new(struct zkl_client *client, const zklock_options *options)
{
    const char *note = options->note ? options->note : "";
    zklock_claim *claim = malloc(sizeof *claim + strlen(note) + 1);
    if (!claim)
        return NULL;
    *claim = (zklock_claim){
        .core = {.kind = options->mode == ZKLOCK_SHARED ? ZKL_KIND_SHARED : options->limit,
                 .max_hold = options->max_hold_ms * ZKL_MS,
                 .note = *note ? claim->note : NULL},
        .client = client,
        .on_change = options->on_change,
        .data = options->data,
        .changed = PTHREAD_COND_INITIALIZER,
        .depth = 1,
        .reentrant = options->reentrant,
        .dispatched = options->dispatched,
        .muted = true,
    };
    stpcpy(claim->note, note);
    atomic_fetch_add(&client->references, 1);
    return claim;
}

static void claim_free(zklock_claim *claim)
{
    pthread_cond_destroy(&claim->changed);
    zkl_client_unref(claim->client);
    free(claim);
}

static void start(zklock_claim *claim, const char *name, int timeout_ms)
{
    claim->core.is_try |= timeout_ms == 0;
    claim->core.due = zkl_answer_deadline(claim->client, timeout_ms);
    zkl_claim_start(claim->home, &claim->core, name);
}

static zklock_status fail_start(zklock_claim *claim, const char *name)
{
    zklock_status status = zkl_fail_on(claim->core.status, name, claim->core.why);
    zkl_claim_release(claim->home, &claim->core);
    zkl_claim_forget(&claim->core);
    return status;
}

static zklock_status start_request(zklock_claim *claim, const char *name, int timeout_ms)
{
    start(claim, name, timeout_ms);
    if (claim->core.status != ZKLOCK_PENDING)
        return fail_start(claim, name);
    claim->muted = false;
    return ZKLOCK_OK;
}

static zklock_status fail_deadlock(const char *name)
{
    return zkl_fail_on(ZKLOCK_DEADLOCK, name,
                       "this thread would wait for a claim of its own: release that first, or "
                       "make it reentrant");
}

/* Deals with a thread that has its turn on the name already. PENDING means: go on and queue. */
static zklock_status reenter(zklock_claim *claim, const char *name, zklock_claim **result)
{
    int count = 0;
    int kind = claim->core.kind;
    struct zkl_claim *first = zkl_claim_of_thread(claim->home, name, claim->core.thread, &count);
    if (!first)
        return ZKLOCK_PENDING;
    zklock_claim *held = ZKL_CONTAINER_OF(first, zklock_claim, core);
    bool covers =
        first->kind == kind || (first->kind == ZKL_KIND_EXCLUSIVE && kind == ZKL_KIND_SHARED);
    if (held->reentrant && covers) {
        if (first->status != ZKLOCK_OK)
            return zkl_fail_on(first->status, name, first->why);
        held->depth++;
        *result = held;
        return ZKLOCK_OK;
    }
    /* A second read can only be kept waiting by a writer, which is waiting for the first. */
    if (kind == ZKL_KIND_SHARED && first->kind == kind) {
        claim->core.is_try = true;
        return ZKLOCK_PENDING;
    }
    /* A semaphore has permits to spare, or is a mismatch, which the queue reports. */
    if (kind > 0 && (first->kind != kind || count < kind))
        return ZKLOCK_PENDING;
    return fail_deadlock(name);
}

static zklock_status start_and_wait(zklock_claim *claim, const char *name, int timeout_ms)
{
    struct zkl_client *client = claim->client;
    bool second_read = claim->core.is_try;
    start(claim, name, timeout_ms);
    int64_t deadline = claim->core.due;
    zkl_flush(client);
    while (claim->core.status == ZKLOCK_PENDING)
        zkl_sleep(client, &claim->changed, ZKL_NEVER);
    if (claim->core.status == ZKLOCK_OK) {
        claim->muted = false;
        zkl_post(claim, ZKLOCK_OK);
        return ZKLOCK_OK;
    }
    /* Or the entry of a failed try could make the next try fail, with the lock free. */
    while (claim->core.status == ZKLOCK_BUSY && claim->core.removal == ZKLOCK_PENDING &&
           zkl_core_can_send(claim->home) && zkl_sleep(client, &claim->changed, deadline))
        continue;
    zklock_status status = fail_start(claim, name);
    return status == ZKLOCK_BUSY && second_read ? fail_deadlock(name) : status;
}

/* The result is set under the mutex, so a callback on another thread finds it in place. */
static zklock_status queue_up(zklock_claim *claim, const char *name, int timeout_ms,
                              zklock_claim **result)
{
    struct zkl_client *client = claim->client;
    if (claim->on_change && !claim->dispatched && !client->close_by && !zkl_callbacks_start(client))
        return zkl_fail_no_memory();
    zklock_status status = zkl_session_for(client, name, &claim->home);
    if (status == ZKLOCK_OK)
        status = claim->core.thread ? reenter(claim, name, result) : ZKLOCK_PENDING;
    if (status != ZKLOCK_PENDING)
        return status;
    status = (claim->core.thread ? start_and_wait : start_request)(claim, name, timeout_ms);
    if (status == ZKLOCK_OK)
        *result = claim;
    return status;
}

static zklock_status make_claim(zklock_client *handle, const char *name,
                                const zklock_options *given, int timeout_ms, bool blocking,
                                zklock_claim **result)
{
    if (!result)
        return zkl_fail_null("claim");
    *result = NULL;
    ZKL_CALL struct zkl_client *client = NULL;
    zklock_options options;
    zklock_status status = zkl_begin(handle, &name, timeout_ms, &client);
    if (status == ZKLOCK_OK)
        status = zkl_copy_sized(&options, sizeof options, given, "ZKLOCK_OPTIONS_INIT");
    if (status == ZKLOCK_OK)
        status = check_options(&options, blocking);
    if (status != ZKLOCK_OK)
        return status;

    uint64_t thread = blocking ? thread_number() : 0;
    zklock_claim *claim = blocking && !thread ? NULL : claim_new(client, &options);
    if (!claim)
        return zkl_fail_no_memory();
    claim->core.thread = thread;
    zkl_enter(client);
    status = queue_up(claim, name, timeout_ms, result);
    bool used = *result == claim;
    zkl_leave(client);
    if (!used)
        claim_free(claim);
    return status;
}

zklock_status zklock_acquire(zklock_client *client, const char *name, const zklock_options *options,
                             int timeout_ms, zklock_claim **claim)
{
    return make_claim(client, name, options, timeout_ms, true, claim);
}

zklock_status zklock_request(zklock_client *client, const char *name, const zklock_options *options,
                             int timeout_ms, zklock_claim **claim)
{
    return make_claim(client, name, options, timeout_ms, false, claim);
}

void zkl_claim_enter(zklock_claim *claim)
{
    atomic_fetch_add(&claim->client->references, 1);
    zkl_enter(claim->client);
    claim->users++;
    zkl_flush(claim->client);
}

/* The claim may be freed the moment that this thread lets go of the mutex. */
void zkl_claim_leave(zklock_claim *claim)
{
    ZKL_CALL struct zkl_client *client = claim->client;
    if (--claim->users == 0 && claim->core.state == ZKL_CLAIM_OVER)
        pthread_cond_broadcast(&claim->changed);
    zkl_leave(client);
}

zklock_status zklock_wait(zklock_claim *claim, int timeout_ms)
{
    zklock_status status = zkl_claim_check(claim, timeout_ms);
    if (status != ZKLOCK_OK)
        return status;
    zkl_claim_enter(claim);
    int64_t deadline = zkl_deadline(claim->client, timeout_ms);
    while (claim->core.status == ZKLOCK_PENDING &&
           zkl_sleep(claim->client, &claim->changed, deadline))
        continue;
    status = claim->core.status;
    if (status != ZKLOCK_OK && status != ZKLOCK_PENDING)
        zkl_fail(status, "%s", claim->core.why);
    zkl_claim_leave(claim);
    return status;
}

void zklock_cancel(zklock_claim *claim)
{
    if (!claim || zkl_client_is_inherited(claim->client))
        return;
    zkl_claim_enter(claim);
    zkl_claim_cancel(claim->home, &claim->core, ZKLOCK_CANCELLED, "the wait was cancelled");
    zkl_claim_leave(claim);
}

static zklock_status await_removal(zklock_claim *claim, int timeout_ms)
{
    struct zkl_client *client = claim->client;
    int64_t deadline = zkl_deadline(client, timeout_ms);
    while (claim->core.removal == ZKLOCK_PENDING && zkl_sleep(client, &claim->changed, deadline))
        continue;
    if (claim->core.removal == ZKLOCK_LOST && claim->core.token)
        return zkl_fail(ZKLOCK_LOST,
                        "the lock had been lost: its entry was no longer in the queue");
    if (claim->core.removal == ZKLOCK_OK || claim->core.removal == ZKLOCK_LOST || timeout_ms == 0)
        return ZKLOCK_OK;
    if (claim->core.removal != ZKLOCK_PENDING)
        return zkl_fail(claim->core.removal, "the store refused to remove the entry, which blocks "
                                             "others until this client closes: check its rights");
    const char *why = NULL;
    zklock_status status = zkl_core_lateness(claim->home, &why);
    return zkl_fail(status, "the release goes on, but is not confirmed: %s", why);
}

static void let_go(zklock_claim *claim)
{
    zkl_mute(claim);
    zkl_claim_release(claim->home, &claim->core);
    if (claim->core.status == ZKLOCK_OK || claim->core.status == ZKLOCK_PENDING) {
        claim->core.status = ZKLOCK_CANCELLED;
        claim->core.why = "the claim was released";
    }
    if (claim->users > 0) {
        pthread_cond_broadcast(&claim->changed);
        pthread_cond_broadcast(&claim->client->news);
    }
    zkl_flush(claim->client);
}

/* Other threads' calls on the claim, and its callback. */
static void await_users(zklock_claim *claim)
{
    while (claim->users > 0 || zkl_is_being_told(claim))
        zkl_sleep(claim->client, &claim->changed, ZKL_NEVER);
}

void zkl_release_ahead(zklock_claim *claim)
{
    if (!claim || zkl_client_is_inherited(claim->client))
        return;
    zkl_enter(claim->client);
    if (claim->depth == 1) {
        let_go(claim);
        await_users(claim);
    }
    zkl_leave(claim->client);
}

static zklock_status release_last(zklock_claim *claim, int timeout_ms)
{
    let_go(claim);
    /* Whoever has lost a lock to an outage should hear so now, not when the outage ends. */
    bool futile = claim->core.status == ZKLOCK_LOST && !claim->home->connected;
    zklock_status status = await_removal(claim, futile ? 0 : timeout_ms);
    await_users(claim);
    return status;
}

zklock_status zklock_release(zklock_claim *claim, int timeout_ms)
{
    if (!claim)
        return ZKLOCK_OK;
    if (zkl_client_is_inherited(claim->client))
        return zkl_claim_check(claim, 0);
    struct zkl_client *client = claim->client;
    zkl_enter(client);
    bool last = --claim->depth == 0;
    zklock_status status =
        last ? release_last(claim, timeout_ms < ZKLOCK_FOREVER ? 0 : timeout_ms) : ZKLOCK_OK;
    if (claim->core.status == ZKLOCK_LOST)
        status = zkl_fail(ZKLOCK_LOST, "the lock had been lost: %s", claim->core.why);
    if (last)
        zkl_claim_forget(&claim->core);
    zkl_leave(client);
    if (last)
        claim_free(claim);
    return status == ZKLOCK_OK ? zkl_check_timeout(timeout_ms) : status;
}

/* The clock is read under the mutex, so the core sees a later time before it can renew anything. */
static int64_t remaining_ns(const zklock_claim *claim)
{
    if (!claim || zkl_client_is_inherited(claim->client))
        return 0;
    pthread_mutex_lock(&claim->client->mutex);
    int64_t remaining = zkl_claim_remaining(claim->home, &claim->core, zkl_now_ns());
    pthread_mutex_unlock(&claim->client->mutex);
    return remaining;
}

bool zklock_is_held(const zklock_claim *claim)
{
    return remaining_ns(claim) > 0;
}

int zklock_remaining_ms(const zklock_claim *claim)
{
    return (int)(remaining_ns(claim) / ZKL_MS);
}

int64_t zklock_token(const zklock_claim *claim)
{
    if (!claim || zkl_client_is_inherited(claim->client))
        return 0;
    pthread_mutex_lock(&claim->client->mutex);
    int64_t token = claim->core.token;
    pthread_mutex_unlock(&claim->client->mutex);
    return token;
}
