/* Opens and closes a client. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/client.h"
#include "core/info.h"
#include "util/cleanup.h"

static void close_descriptors(struct zkl_client *client)
{
    if (client->timer_fd >= 0)
        close(client->timer_fd);
    if (client->dispatch_fd >= 0)
        close(client->dispatch_fd);
    client->timer_fd = -1;
    client->dispatch_fd = -1;
}

void zkl_client_unref(struct zkl_client *client)
{
    if (atomic_fetch_sub(&client->references, 1) > 1)
        return;
    close_descriptors(client);
    pthread_mutex_destroy(&client->mutex);
    pthread_cond_destroy(&client->news);
    pthread_cond_destroy(&client->mail);
    while (client->sessions) {
        struct zkl_session *session = client->sessions;
        client->sessions = session->next;
        free(session);
    }
    free((char *)client->config.url);
    free((char *)client->config.user);
    free((char *)client->config.password);
    free((char *)client->config.acl);
    free(client->owner);
    free(client);
}

/* == The clock thread == */

/* Closing the store and the last callbacks may take long, and no caller has to wait for them. */
static void tear_down(struct zkl_client *client)
{
    client->stopped = true;
    zkl_sessions_each(client, zkl_core_stop);
    zkl_leave(client);
    for (struct zkl_session *session = client->sessions; session; session = session->next)
        client->type->close(session->core.store);

    zkl_enter(client);
    zkl_sessions_each(client, zkl_core_clear);
    close_descriptors(client);
    client->store_closed = true;
    pthread_cond_broadcast(&client->news);
    pthread_cond_signal(&client->mail);
    zkl_leave(client);
    if (client->has_callback_thread)
        pthread_join(client->callback_thread, NULL);

    zkl_enter(client);
    client->finished = true;
    pthread_cond_broadcast(&client->news);
}

static void *keep_time(void *context)
{
    ZKL_CALL struct zkl_client *client = context;
    zkl_enter(client);
    while (!client->close_by || client->now < client->close_by) {
        client->timer_due = ZKL_NEVER;
        zkl_leave(client);
        uint64_t expirations = 0;
        TEMP_FAILURE_RETRY(read(client->timer_fd, &expirations, sizeof expirations));
        zkl_enter(client);
    }
    tear_down(client);
    zkl_leave(client);
    return NULL;
}

/* == Closing == */

static zklock_status close_client(struct zkl_client *client, int timeout_ms)
{
    zkl_enter(client);
    zkl_sessions_each(client, zkl_core_close);
    client->close_by = ZKL_NEVER;
    client->entries_left = SIZE_MAX;
    pthread_cond_broadcast(&client->news);
    zkl_flush(client);

    int64_t deadline = zkl_deadline(client, timeout_ms);
    const bool *done = zkl_is_callback_thread(client) ? &client->store_closed : &client->finished;
    while (!*done && zkl_sleep(client, &client->news, deadline))
        continue;
    zkl_log_end(client);
    bool finished = client->finished;
    zklock_status status = ZKLOCK_OK;
    if (timeout_ms != 0 && client->entries_left > 0)
        status = zkl_fail(zkl_main_core(client)->connected ? ZKLOCK_TIMEOUT : ZKLOCK_UNAVAILABLE,
                          "the store has not confirmed the close: its locks end within a lease");
    zkl_leave(client);

    if (finished)
        pthread_join(client->clock_thread, NULL);
    else
        pthread_detach(client->clock_thread);
    return status;
}

zklock_status zklock_close(zklock_client *client, int timeout_ms)
{
    if (!client)
        return ZKLOCK_OK;
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_check_timeout(timeout_ms);
    if (status == ZKLOCK_OK)
        status = zkl_client_unregister(client, &self);
    return status == ZKLOCK_OK ? close_client(self, timeout_ms) : status;
}

void zklock_shutdown(zklock_client *client)
{
    ZKL_CALL struct zkl_client *self = NULL;
    if (zkl_client_find(client, &self) != ZKLOCK_OK)
        return;
    zkl_enter(self);
    zkl_sessions_each(self, zkl_core_shut_down);
    pthread_cond_broadcast(&self->news);
    zkl_leave(self);
}

/* == Opening == */

static zklock_status check_config(const zklock_config *config)
{
    if (config->lease_ms &&
        (config->lease_ms < ZKL_LEASE_MIN_MS || config->lease_ms > ZKL_LEASE_MAX_MS))
        return zkl_fail(ZKLOCK_INVALID, "lease_ms is %d: give milliseconds from %d to %d",
                        config->lease_ms, ZKL_LEASE_MIN_MS, ZKL_LEASE_MAX_MS);
    if (config->log_level < ZKLOCK_LOG_WARNING || config->log_level > ZKLOCK_LOG_DEBUG)
        return zkl_fail(ZKLOCK_INVALID, "log_level is %d, which is not a level", config->log_level);
    if (config->label && strnlen(config->label, ZKLOCK_NOTE_MAX + 1) > ZKLOCK_NOTE_MAX)
        return zkl_fail(ZKLOCK_INVALID, "the label is longer than %d bytes", ZKLOCK_NOTE_MAX);
    return ZKLOCK_OK;
}

static bool copy_text(const char **copy, const char *text)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

/* A client with its clock thread running, and no session yet. */
static struct zkl_client *client_new(const struct zkl_store_type *type,
                                     const struct zkl_target *target, const zklock_config *config)
{
    struct zkl_client *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *label = config->label ? config->label : program_invocation_short_name;
    *client = (struct zkl_client){
        .references = 2,
        .type = type,
        .config.lease_ms = config->lease_ms ? config->lease_ms : target->lease_ms,
        .owner = zkl_info_owner(host, getpid(), label),
        .log = config->log,
        .log_level = config->log_level,
        .log_data = config->log_data,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .news = PTHREAD_COND_INITIALIZER,
        .mail = PTHREAD_COND_INITIALIZER,
        .timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC),
        .timer_due = ZKL_NEVER,
        .dispatch_fd = -1,
    };
    struct zkl_store_config *kept = &client->config;
    if (client->owner && client->timer_fd >= 0 && copy_text(&kept->url, target->url) &&
        copy_text(&kept->user, config->user) && copy_text(&kept->password, config->password) &&
        copy_text(&kept->acl, config->acl) &&
        zkl_thread_start(&client->clock_thread, keep_time, client))
        return client;
    client->references = 1;
    zkl_client_unref(client);
    return NULL;
}

static zklock_status start_client(struct zkl_client *client)
{
    struct zkl_core *core = NULL;
    zkl_enter(client);
    zklock_status status = zkl_session_open(client, &core);
    if (status == ZKLOCK_OK && client->log && !zkl_callbacks_start(client))
        status = zkl_fail_no_memory();
    zkl_leave(client);
    return status == ZKLOCK_OK ? zkl_client_register(client) : status;
}

zklock_status zklock_open(const char *url, const zklock_config *config, zklock_client **client)
{
    if (!client)
        return zkl_fail_null("client");
    *client = NULL;
    zklock_config settings;
    struct zkl_target target = {0};
    const struct zkl_store_type *type = NULL;
    zklock_status status = zkl_copy_sized(&settings, sizeof settings, config, "ZKLOCK_CONFIG_INIT");
    if (status == ZKLOCK_OK)
        status = check_config(&settings);
    if (status == ZKLOCK_OK)
        status = zkl_store_find(url, &target, &type);
    ZKL_AUTO_FREE char *text = target.url;
    if (status != ZKLOCK_OK)
        return status;

    struct zkl_client *self = client_new(type, &target, &settings);
    if (!self)
        return zkl_fail_no_memory();
    status = start_client(self);
    if (status == ZKLOCK_OK) {
        *client = (zklock_client *)self->handle;
    } else {
        close_client(self, ZKLOCK_FOREVER);
        zkl_client_unref(self);
    }
    return status;
}

/* == The connection == */

zklock_status zklock_ready(zklock_client *client, int timeout_ms)
{
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_begin(client, NULL, timeout_ms, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    zkl_flush(self);
    int64_t deadline = zkl_deadline(self, timeout_ms);
    const char *why = NULL;
    do
        status = zkl_main_core(self)->connected ? ZKLOCK_OK : zkl_await_store(self, deadline, &why);
    while (status == ZKLOCK_PENDING);
    if (status != ZKLOCK_OK)
        zkl_fail(status, "%s", why);
    zkl_leave(self);
    return status;
}

zklock_status zklock_init(zklock_client *client, int timeout_ms)
{
    ZKL_CALL struct zkl_client *self = NULL;
    zklock_status status = zkl_begin(client, NULL, timeout_ms, &self);
    if (status != ZKLOCK_OK)
        return status;
    zkl_enter(self);
    status = zkl_ask(self, &(struct zkl_request){.op = ZKL_INIT},
                     zkl_answer_deadline(self, timeout_ms), NULL, NULL);
    zkl_leave(self);
    return status;
}
