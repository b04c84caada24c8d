/* Runs users' callbacks, without the mutex: on the callback thread, or in zklock_dispatch(). */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "client/client.h"
#include "util/text.h"

/* Lines beyond this are dropped while the log callback is stuck. */
enum { LOG_LINES_MAX = 4096 };

struct zkl_log_line {
    struct zkl_log_line *prev, *next;
    zklock_log_level level;
    char *text;
};

static struct zkl_mailbox *mailbox_of(const zklock_claim *claim)
{
    return claim->dispatched ? &claim->client->dispatched : &claim->client->callbacks;
}

/* The descriptor is readable exactly while its mailbox has claims. */
static void update_descriptor(struct zkl_client *client)
{
    eventfd_t count = 0;
    if (client->dispatch_fd < 0)
        return;
    if (client->dispatched.claims)
        eventfd_write(client->dispatch_fd, 1);
    else
        eventfd_read(client->dispatch_fd, &count);
}

void zkl_post(zklock_claim *claim, zklock_status status)
{
    if (!claim->on_change || claim->muted)
        return;
    *(status == ZKLOCK_OK ? &claim->untold_grant : &claim->untold_end) = true;
    if (claim->prev)
        return;
    struct zkl_mailbox *mailbox = mailbox_of(claim);
    DL_APPEND(mailbox->claims, claim);
    if (!claim->dispatched)
        pthread_cond_signal(&claim->client->mail);
    else if (mailbox->claims == claim && !claim->client->dispatching)
        update_descriptor(claim->client);
}

static void unpost(zklock_claim *claim)
{
    struct zkl_mailbox *mailbox = mailbox_of(claim);
    DL_DELETE(mailbox->claims, claim);
    claim->prev = NULL;
    if (claim->dispatched && !mailbox->claims && !claim->client->dispatching)
        update_descriptor(claim->client);
}

void zkl_mute(zklock_claim *claim)
{
    struct zkl_mailbox *mailbox = mailbox_of(claim);
    claim->muted = true;
    if (claim->prev)
        unpost(claim);
    /* A callback that releases its own claim does not wait for itself. */
    if (mailbox->running == claim && pthread_equal(mailbox->runner, pthread_self()))
        mailbox->running = NULL;
}

bool zkl_is_being_told(const zklock_claim *claim)
{
    return mailbox_of(claim)->running == claim;
}

static void tell_first(struct zkl_client *client, struct zkl_mailbox *mailbox)
{
    zklock_claim *claim = mailbox->claims;
    zklock_status status = claim->untold_grant ? ZKLOCK_OK : claim->core.status;
    *(claim->untold_grant ? &claim->untold_grant : &claim->untold_end) = false;
    if (!claim->untold_end)
        unpost(claim);
    if (status != ZKLOCK_OK)
        zkl_fail(status, "%s", claim->core.why);
    mailbox->running = claim;
    mailbox->runner = pthread_self();
    zkl_leave(client);
    claim->on_change(claim, status, claim->data);
    zkl_enter(client);
    if (mailbox->running && claim->muted)
        pthread_cond_broadcast(&claim->changed);
    mailbox->running = NULL;
}

/* == The callback thread == */

void zkl_post_log(struct zkl_client *client, zklock_log_level level, const char *name,
                  const char *text)
{
    if (!client->log || level > client->log_level || !client->has_callback_thread ||
        client->store_closed || client->log_ended || client->log_line_count == LOG_LINES_MAX)
        return;
    struct zkl_log_line *line = malloc(sizeof *line);
    if (!line)
        return;
    line->level = level;
    line->text = name ? zkl_format("lock \"%s\": %s", ZKL_QUOTE(name), text) : strdup(text);
    DL_APPEND(client->log_lines, line);
    client->log_line_count++;
    pthread_cond_signal(&client->mail);
}

static void log_first(struct zkl_client *client)
{
    struct zkl_log_line *line = client->log_lines;
    DL_DELETE(client->log_lines, line);
    client->log_line_count--;
    if (line->text && !client->log_ended) {
        client->logging = true;
        zkl_leave(client);
        client->log(line->level, line->text, client->log_data);
        zkl_enter(client);
        client->logging = false;
    }
    if (client->log_ended)
        pthread_cond_broadcast(&client->news);
    free(line->text);
    free(line);
}

void zkl_log_end(struct zkl_client *client)
{
    client->log_ended = true;
    while (client->logging && !zkl_is_callback_thread(client))
        zkl_sleep(client, &client->news, ZKL_NEVER);
}

static void *run_callbacks(void *context)
{
    struct zkl_client *client = context;
    zkl_enter(client);
    for (;;) {
        zkl_flush(client);
        if (!client->callbacks.claims && !client->log_lines) {
            if (client->store_closed)
                break;
            zkl_sleep(client, &client->mail, ZKL_NEVER);
        }
        if (client->callbacks.claims)
            tell_first(client, &client->callbacks);
        if (client->log_lines)
            log_first(client);
    }
    zkl_leave(client);
    return NULL;
}

bool zkl_callbacks_start(struct zkl_client *client)
{
    if (!client->has_callback_thread)
        client->has_callback_thread =
            zkl_thread_start(&client->callback_thread, run_callbacks, client);
    return client->has_callback_thread;
}

bool zkl_is_callback_thread(const struct zkl_client *client)
{
    return client->has_callback_thread && pthread_equal(client->callback_thread, pthread_self());
}

/* == Event loops == */

zklock_status zklock_descriptor(zklock_client *client, int *fd)
{
    if (!fd)
        return zkl_fail_null("fd");
    *fd = -1;
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_client_find(client, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    if (self->dispatch_fd < 0) {
        self->dispatch_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        update_descriptor(self);
    }
    *fd = self->dispatch_fd;
    zkl_leave(self);
    return *fd >= 0 ? ZKLOCK_OK : zkl_fail_no_memory();
}

/* Callbacks that keep making work for each other must not keep the caller from its other work. */
enum { DISPATCH_MAX = 1024 };

zklock_status zklock_dispatch(zklock_client *client)
{
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_client_find(client, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    if (self->dispatching) {
        status = zkl_fail(ZKLOCK_BUSY, "zklock_dispatch is already running for this client");
    } else {
        self->dispatching = true;
        for (int told = 0; told < DISPATCH_MAX && self->dispatched.claims; told++)
            tell_first(self, &self->dispatched);
        self->dispatching = false;
        update_descriptor(self);
    }
    zkl_leave(self);
    return status;
}
