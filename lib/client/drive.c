/* Drives the core under the client's mutex, and connects it to the store and to waiters. */
#include <signal.h>
#include <stdlib.h>
#include <sys/timerfd.h>

#include "client/client.h"
#include "util/clock.h"

static void set_time(struct zkl_client *client)
{
    client->now = zkl_now_ns();
    for (struct zkl_session *session = client->sessions; session; session = session->next)
        zkl_core_set_time(&session->core, client->now);
}

/* A thread that was cancelled with the mutex would stop every other, and the lease with them. */
void zkl_enter(struct zkl_client *client)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&client->mutex);
    client->cancel_state = cancel_state;
    set_time(client);
}

/* A closing client removes its entries one by one, which the store confirms. It ends the session
 * when none is left, or none has gone for a lease. */
static int64_t update_close_by(struct zkl_client *client, size_t entries_left)
{
    if (entries_left < client->entries_left) {
        client->entries_left = entries_left;
        client->close_by = entries_left > 0 ? zkl_answer_deadline(client, 0) : client->now;
    }
    return client->close_by;
}

void zkl_flush(struct zkl_client *client)
{
    int64_t due = ZKL_NEVER;
    size_t entries = 0;
    for (struct zkl_session *session = client->sessions; session; session = session->next) {
        due = zkl_earlier(due, zkl_core_run(&session->core));
        entries += zkl_core_entry_count(&session->core);
        if (session->could_send != zkl_core_can_send(&session->core)) {
            session->could_send = !session->could_send;
            pthread_cond_broadcast(&client->news);
        }
    }
    if (client->stopped)
        return;
    if (client->close_by)
        due = zkl_earlier(due, update_close_by(client, entries));
    /* A timer that goes off early costs less than moving it for every claim. */
    if (due < client->timer_due) {
        client->timer_due = due;
        struct itimerspec timer = {.it_value = zkl_timespec(due)};
        timerfd_settime(client->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
    }
}

void zkl_leave(struct zkl_client *client)
{
    zkl_flush(client);
    int cancel_state = client->cancel_state;
    pthread_mutex_unlock(&client->mutex);
    pthread_setcancelstate(cancel_state, NULL);
}

bool zkl_sleep(struct zkl_client *client, pthread_cond_t *condition, int64_t deadline)
{
    if (client->now >= deadline)
        return false;
    int cancel_state = client->cancel_state;
    if (deadline == ZKL_NEVER) {
        pthread_cond_wait(condition, &client->mutex);
    } else {
        struct timespec end = zkl_monotonic_at(deadline);
        pthread_cond_clockwait(condition, &client->mutex, CLOCK_MONOTONIC, &end);
    }
    client->cancel_state = cancel_state;
    set_time(client);
    zkl_flush(client);
    return true;
}

int64_t zkl_deadline(const struct zkl_client *client, int timeout_ms)
{
    return timeout_ms < 0 ? ZKL_NEVER : client->now + timeout_ms * ZKL_MS;
}

int64_t zkl_answer_deadline(const struct zkl_client *client, int timeout_ms)
{
    return timeout_ms == 0 ? client->now + zkl_main_core(client)->lease.length
                           : zkl_deadline(client, timeout_ms);
}

sigset_t zkl_block_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

bool zkl_thread_start(pthread_t *thread, void *(*run)(void *), struct zkl_client *client)
{
    sigset_t before = zkl_block_signals();
    int error = pthread_create(thread, NULL, run, client);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0;
}

/* == What the store sees == */

static struct zkl_session *session_of(struct zkl_host *host)
{
    return ZKL_CONTAINER_OF(host, struct zkl_session, host);
}

static void host_enter(struct zkl_host *host)
{
    zkl_enter(session_of(host)->client);
}

static void host_leave(struct zkl_host *host)
{
    zkl_leave(session_of(host)->client);
}

static void host_complete(struct zkl_host *host, struct zkl_request *request,
                          const struct zkl_reply *reply)
{
    zkl_core_complete(&session_of(host)->core, request, reply);
}

static void host_event(struct zkl_host *host, const struct zkl_event *event)
{
    struct zkl_client *client = session_of(host)->client;
    zkl_core_event(&session_of(host)->core, event);
    if (event->type == ZKL_GONE || event->type == ZKL_RENUMBERED)
        return;
    for (struct zkl_observer *observer = client->observers; observer; observer = observer->next)
        observer->changed |= event->type != ZKL_CHANGED || !strcmp(observer->name, event->name);
    pthread_cond_broadcast(&client->news);
}

static void host_log(struct zkl_host *host, zklock_log_level level, const char *text)
{
    zkl_post_log(session_of(host)->client, level, NULL, text);
}

const struct zkl_host zkl_client_host = {.enter = host_enter,
                                         .leave = host_leave,
                                         .complete = host_complete,
                                         .event = host_event,
                                         .log = host_log};

/* == What the core sees == */

static void on_removed(struct zkl_core *core, struct zkl_claim *claim)
{
    (void)core;
    pthread_cond_broadcast(&ZKL_CONTAINER_OF(claim, zklock_claim, core)->changed);
}

static void on_changed(struct zkl_core *core, struct zkl_claim *changed)
{
    zklock_claim *claim = ZKL_CONTAINER_OF(changed, zklock_claim, core);
    (void)core;
    pthread_cond_broadcast(&claim->changed);
    if (changed->status == ZKLOCK_LOST)
        pthread_cond_broadcast(&claim->client->news);
    zkl_post(claim, changed->status);
}

static void on_log(struct zkl_core *core, zklock_log_level level, const char *name,
                   const char *text)
{
    zkl_post_log(ZKL_CONTAINER_OF(core, struct zkl_session, core)->client, level, name, text);
}

static void fill_randomly(struct zkl_core *core, void *bytes, size_t size)
{
    (void)core;
    arc4random_buf(bytes, size);
}

const struct zkl_hooks zkl_client_hooks = {
    .changed = on_changed, .removed = on_removed, .log = on_log, .random = fill_randomly};
