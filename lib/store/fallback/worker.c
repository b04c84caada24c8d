/* The worker thread of a fallback store: connects, runs requests in order, and reconnects.
 *
 * It holds the host's mutex except while it sleeps or calls the driver. */
#include "store/fallback/worker.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/containers.h"

#define RETRY_MIN_NS (10 * ZKL_MS)
#define RETRY_MAX_NS ZKL_SECOND
#define CONNECT_NS (5 * ZKL_SECOND) /* for an attempt on which no session hangs */
#define CLOSE_NS (2 * ZKL_SECOND)   /* for the call under way and the end of the session */

static struct zkl_fallback *fallback_of(struct zkl_store *store)
{
    return ZKL_CONTAINER_OF(store, struct zkl_fallback, store);
}

static void wake(struct zkl_fallback *fallback)
{
    if (fallback->asleep)
        eventfd_write(fallback->wake, 1);
    fallback->asleep = false;
}

static void interrupt_at(struct zkl_fallback *fallback, int64_t when_ns)
{
    fallback->deadline_ns = zkl_earlier(fallback->deadline_ns, when_ns);
    eventfd_write(fallback->wake, 1);
}

/* Sleeps until until_ns, or until the host or the store has something to say. Tells whether
 * `replies` is readable. */
static bool doze(struct zkl_fallback *fallback, int notices, int replies, int64_t until_ns)
{
    struct pollfd fds[] = {{notices, POLLIN, 0}, {fallback->wake, POLLIN, 0}, {replies, POLLIN, 0}};
    struct timespec timeout = zkl_timespec(zkl_later(until_ns - zkl_now_ns(), 0));
    fallback->asleep = true;
    fallback->host->leave(fallback->host);
    if (ppoll(fds, 3, until_ns == ZKL_NEVER ? NULL : &timeout, NULL) > 0 && fds[1].revents)
        eventfd_read(fallback->wake, &(eventfd_t){0});
    fallback->host->enter(fallback->host);
    fallback->asleep = false;
    return fds[2].revents != 0;
}

static void complete_all(struct zkl_fallback *fallback, struct zkl_request **list,
                         const struct zkl_reply *reply)
{
    struct zkl_request *request = *list;
    *list = NULL;
    while (request) {
        struct zkl_request *next = request->next;
        fallback->host->complete(fallback->host, request, reply);
        request = next;
    }
}

static bool has_batch(const struct zkl_fallback *fallback)
{
    return fallback->answered < fallback->batched;
}

static void doubt_requests(struct zkl_fallback *fallback)
{
    const struct zkl_reply doubt = {.outcome = ZKL_IN_DOUBT};
    while (has_batch(fallback))
        fallback->host->complete(fallback->host, fallback->batch[fallback->answered++], &doubt);
    complete_all(fallback, &fallback->requests, &doubt);
}

static void gather_batch(struct zkl_fallback *fallback)
{
    fallback->batched = fallback->answered = 0;
    while (fallback->requests && fallback->batched < ZKL_BATCH_MAX) {
        struct zkl_request *request = fallback->requests;
        DL_DELETE(fallback->requests, request);
        fallback->batch[fallback->batched++] = request;
    }
}

static enum zkl_link_result run_batch(struct zkl_fallback *fallback)
{
    if (!has_batch(fallback))
        gather_batch(fallback);
    fallback->host->leave(fallback->host);
    enum zkl_link_result result =
        fallback->driver->run(fallback->link, fallback->batch, fallback->batched);
    fallback->host->enter(fallback->host);
    return result;
}

enum zkl_link_result zkl_fallback_call(struct zkl_fallback *fallback,
                                       enum zkl_link_result (*function)(struct zkl_link *))
{
    fallback->host->leave(fallback->host);
    enum zkl_link_result result = function(fallback->link);
    fallback->host->enter(fallback->host);
    return result;
}

static int64_t next_check_ns(const struct zkl_fallback *fallback)
{
    return zkl_earlier(zkl_awaited_due_ns(fallback), zkl_roll_due_ns(fallback));
}

/* Sleeps, then sees through any batch that a submitter has begun meanwhile. */
static enum zkl_link_result rest(struct zkl_fallback *fallback)
{
    struct zkl_link *link = fallback->link;
    bool replied = doze(fallback, link->notices, link->replies,
                        zkl_earlier(next_check_ns(fallback), fallback->deadline_ns));
    if (has_batch(fallback))
        return run_batch(fallback);
    return replied ? zkl_link_broken(link, "the store closed the connection") : ZKL_LINK_OK;
}

/* Works on one connection until it fails, or gives OK when the store is being closed. */
static enum zkl_link_result serve(struct zkl_fallback *fallback)
{
    struct zkl_link *link = fallback->link;
    enum zkl_link_result result = ZKL_LINK_OK;
    while (result == ZKL_LINK_OK && !fallback->closing) {
        if (zkl_now_ns() >= fallback->deadline_ns)
            return zkl_link_broken(link, "the store did not answer in time");
        if (fallback->requests)
            result = run_batch(fallback);
        if (result == ZKL_LINK_OK && fallback->inits)
            return zkl_link_broken(link, "connecting again to prepare the store");
        if (result == ZKL_LINK_OK && zkl_awaited_due_ns(fallback) <= zkl_now_ns())
            result = zkl_awaited_check(fallback);
        if (result == ZKL_LINK_OK && zkl_roll_due_ns(fallback) <= zkl_now_ns())
            result = zkl_roll_check(fallback);
        if (result == ZKL_LINK_OK && link->notices >= 0)
            result = zkl_fallback_call(fallback, fallback->driver->receive);
        bool idle = !fallback->requests && !fallback->inits && !fallback->closing;
        if (result == ZKL_LINK_OK && idle)
            result = rest(fallback);
    }
    return result;
}

/* Each attempt at a new session has a new id, so that an attempt in doubt merely runs out. */
static void name_session(struct zkl_fallback *fallback)
{
    unsigned long long random[2];
    arc4random_buf(random, sizeof random);
    (void)snprintf(fallback->link->session, sizeof fallback->link->session, "%016llx%016llx",
                   random[0], random[1]);
    fallback->opened_ns = zkl_now_ns();
}

static void announce(struct zkl_fallback *fallback)
{
    struct zkl_link *link = fallback->link;
    if (link->resume) {
        zkl_awaited_hurry(fallback);
        zkl_roll_doubt(fallback);
    }
    link->resume = true;
    fallback->connected = true;
    fallback->deadline_ns = fallback->closing ? zkl_now_ns() + CLOSE_NS : ZKL_NEVER;
    fallback->host->event(fallback->host,
                          &(struct zkl_event){.type = ZKL_CONNECTED,
                                              .lease_ms = link->lease_ms,
                                              .opened_ns = fallback->opened_ns,
                                              .grants_from_ns = link->grants_from_ns});
}

static enum zkl_link_result establish(struct zkl_fallback *fallback, int64_t timeout_ns)
{
    struct zkl_link *link = fallback->link;
    struct zkl_request *inits = fallback->inits;
    fallback->inits = NULL;
    if (!link->resume)
        name_session(fallback);
    link->generation++;
    link->init = inits != NULL;
    link->grants_from_ns = 0;
    link->notices = link->replies = -1;
    fallback->deadline_ns = zkl_now_ns() + timeout_ns;

    enum zkl_link_result result = zkl_fallback_call(fallback, fallback->driver->connect);
    struct zkl_reply reply = {.outcome = ZKL_IN_DOUBT};
    if (result == ZKL_LINK_OK) {
        announce(fallback);
        reply.outcome = ZKL_DONE;
    } else if (result == ZKL_LINK_REFUSED) {
        reply = (struct zkl_reply){
            .outcome = ZKL_REFUSED, .status = link->status, .message = link->message};
    }
    complete_all(fallback, &inits, &reply);
    return result;
}

static void forget_entries(struct zkl_fallback *fallback)
{
    zkl_awaited_clear(fallback);
    zkl_roll_clear(fallback);
}

/* The host hears of the break first, so that it does not submit again what is in doubt. */
static void report(struct zkl_fallback *fallback, enum zkl_link_result result)
{
    struct zkl_link *link = fallback->link;
    struct zkl_event event = {.type = ZKL_DISCONNECTED, .message = link->message};
    if (result == ZKL_LINK_REFUSED) {
        event.type = ZKL_TURNED_AWAY;
        event.status = link->status;
    } else if (result == ZKL_LINK_EXPIRED) {
        event.message = "the store has ended the session";
    }
    fallback->host->event(fallback->host, &event);
    doubt_requests(fallback);
    if (result == ZKL_LINK_EXPIRED && link->resume) {
        link->resume = false;
        forget_entries(fallback);
        event.type = ZKL_EXPIRED;
        fallback->host->event(fallback->host, &event);
    }
}

static void hang_up(struct zkl_fallback *fallback, bool end_session)
{
    fallback->connected = false;
    fallback->host->leave(fallback->host);
    if (end_session)
        fallback->driver->end(fallback->link);
    fallback->driver->disconnect(fallback->link);
    fallback->host->enter(fallback->host);
}

/* The jitter keeps the clients of a restarted server from coming back all at once. */
static void back_off(struct zkl_fallback *fallback, int64_t pause_ns)
{
    int64_t until_ns = zkl_now_ns() + pause_ns - arc4random_uniform((uint32_t)(pause_ns / 2));
    while (!fallback->closing && zkl_now_ns() < until_ns)
        doze(fallback, -1, -1, until_ns);
}

static void *work(void *argument)
{
    struct zkl_fallback *fallback = argument;
    const int64_t lease_ns = fallback->link->lease_ms * ZKL_MS;
    int64_t pause_ns = 0;
    int64_t lapse_ns = 0; /* until when the session is worth hurrying for */
    fallback->host->enter(fallback->host);
    while (!fallback->closing) {
        int64_t began_ns = zkl_now_ns();
        bool hurry = began_ns < lapse_ns;
        enum zkl_link_result result =
            establish(fallback, zkl_later(lease_ns / 3, hurry ? 0 : CONNECT_NS));
        if (result == ZKL_LINK_OK) {
            result = serve(fallback);
            lapse_ns = zkl_now_ns() + lease_ns;
        }
        if (result != ZKL_LINK_OK)
            report(fallback, result);
        hang_up(fallback, result == ZKL_LINK_OK);
        if (zkl_now_ns() - began_ns > RETRY_MAX_NS)
            pause_ns = 0;
        back_off(fallback, pause_ns);
        pause_ns = zkl_earlier(2 * pause_ns + RETRY_MIN_NS,
                               hurry ? zkl_earlier(lease_ns / 12, RETRY_MAX_NS) : RETRY_MAX_NS);
    }
    report(fallback, zkl_link_broken(fallback->link, "the client is closed"));
    complete_all(fallback, &fallback->inits, &(struct zkl_reply){.outcome = ZKL_IN_DOUBT});
    forget_entries(fallback);
    fallback->host->leave(fallback->host);
    return NULL;
}

static void destroy(struct zkl_fallback *fallback)
{
    if (fallback->wake >= 0)
        close(fallback->wake);
    fallback->driver->free(fallback->link);
    free(fallback);
}

zklock_status zkl_fallback_open(const struct zkl_driver *driver, struct zkl_link *link,
                                const struct zkl_store_config *config, struct zkl_host *host,
                                struct zkl_store **store, char message[ZKL_MESSAGE_SIZE])
{
    if (config->acl) {
        driver->free(link);
        return zkl_invalid(message, "an ACL is for ZooKeeper only: use this store's own accounts");
    }
    struct zkl_fallback *fallback = calloc(1, sizeof *fallback);
    if (!fallback) {
        driver->free(link);
        return zkl_no_memory(message);
    }
    fallback->store.type = &zklock_store_module;
    fallback->driver = driver;
    fallback->link = link;
    fallback->host = host;
    fallback->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    link->fallback = fallback;
    link->lease_ms = (int)zkl_earlier(config->lease_ms, ZKL_FALLBACK_LEASE_MS);
    *store = &fallback->store; /* before the worker's first event, which may call back */
    if (fallback->wake >= 0 && pthread_create(&fallback->thread, NULL, work, fallback) == 0)
        return ZKLOCK_OK;
    *store = NULL;
    destroy(fallback);
    (void)snprintf(message, ZKL_MESSAGE_SIZE, "out of descriptors or threads");
    return ZKLOCK_NOMEM;
}

void zkl_fallback_submit(struct zkl_store *store, struct zkl_request *request)
{
    struct zkl_fallback *fallback = fallback_of(store);
    if (request->op == ZKL_SYNC)
        DL_PREPEND(fallback->requests, request);
    else if (request->op == ZKL_INIT)
        DL_APPEND(fallback->inits, request);
    else
        DL_APPEND(fallback->requests, request);
}

void zkl_fallback_flush(struct zkl_store *store)
{
    struct zkl_fallback *fallback = fallback_of(store);
    struct zkl_link *link = fallback->link;
    if (!fallback->asleep || has_batch(fallback))
        return;
    if (fallback->connected && link->replies >= 0 && !fallback->inits) {
        gather_batch(fallback);
        if (fallback->driver->start(link, fallback->batch, fallback->batched))
            return;
    }
    wake(fallback);
}

bool zkl_fallback_watch(struct zkl_store *store, const char *name, const char *key, bool awaited)
{
    struct zkl_fallback *fallback = fallback_of(store);
    int64_t was_due_ns = next_check_ns(fallback);
    bool watched =
        awaited ? zkl_awaited_watch(fallback, name, key) : zkl_roll_watch(fallback, name, key);
    if (next_check_ns(fallback) < was_due_ns)
        wake(fallback);
    return watched;
}

void zkl_fallback_reconnect(struct zkl_store *store)
{
    struct zkl_fallback *fallback = fallback_of(store);
    if (fallback->connected)
        interrupt_at(fallback, 0);
}

void zkl_fallback_close(struct zkl_store *store)
{
    struct zkl_fallback *fallback = fallback_of(store);
    fallback->host->enter(fallback->host);
    fallback->closing = true;
    interrupt_at(fallback, fallback->connected ? zkl_now_ns() + CLOSE_NS : 0);
    fallback->host->leave(fallback->host);
    pthread_join(fallback->thread, NULL);
    destroy(fallback);
}
