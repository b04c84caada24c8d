/* Short ways through the public API. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/support.h"
#include "util/units.h"

static void print_log(zklock_log_level level, const char *text, void *data)
{
    (void)level;
    fprintf(stderr, "%lld %d/%d %s\n", (long long)now_ms(), getpid(), (int)(intptr_t)data, text);
}

zklock_client *client_begin(const char *url, int lease_ms)
{
    static _Atomic intptr_t opened;
    zklock_config *config = CONFIG(.lease_ms = lease_ms);
    if (getenv("TEST_LOG")) {
        config->log = print_log;
        config->log_level = ZKLOCK_LOG_DEBUG;
        config->log_data = (void *)++opened;
    }
    zklock_client *client = NULL;
    assert_ok(zklock_open(url, config, &client));
    return client;
}

zklock_client *client_open(const char *url, int lease_ms)
{
    zklock_client *client = client_begin(url, lease_ms);
    assert_ok(zklock_ready(client, PATIENCE_MS));
    return client;
}

void client_close(zklock_client *client)
{
    assert_ok(zklock_close(client, PATIENCE_MS));
}

void assert_turned_away(const char *url, zklock_status status, const char *text)
{
    zklock_client *client = client_begin(url, 0);
    assert_status(zklock_ready(client, PATIENCE_MS), status);
    assert_error_has(text);
    ck_assert_ptr_null(strstr(zklock_last_error(), "secret"));
    zklock_claim *claim = NULL;
    assert_status(zklock_acquire(client, "job", NULL, PATIENCE_MS, &claim), status);
    zklock_close(client, PATIENCE_MS);
}

zklock_stats client_stats(zklock_client *client)
{
    zklock_stats stats = ZKLOCK_STATS_INIT;
    assert_ok(zklock_get_stats(client, &stats));
    return stats;
}

void store_init(const char *url)
{
    zklock_client *client = NULL;
    if (zklock_open(url, NULL, &client) != ZKLOCK_OK ||
        zklock_init(client, PATIENCE_MS) != ZKLOCK_OK)
        die("cannot prepare %s: %s", url, zklock_last_error());
    zklock_close(client, PATIENCE_MS);
}

static int init_in_child(void *url)
{
    store_init(url);
    return 0;
}

void store_init_from_child(struct server *server)
{
    if (child_wait(child_start(init_in_child, server->url)) != 0)
        die("%s is not prepared", server->url);
}

struct server *store_started(enum server_kind kind)
{
    struct server *server = server_started(kind);
    if (kind == SERVER_REDIS)
        store_init_from_child(server);
    return server;
}

zklock_claim *hold(zklock_client *client, const char *name, const zklock_options *options)
{
    zklock_claim *claim = NULL;
    assert_ok(zklock_acquire(client, name, options, PATIENCE_MS, &claim));
    return claim;
}

int claims_queued(zklock_client *client, const char *name)
{
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(client, name, PATIENCE_MS, &queue));
    int claims = 0;
    for (size_t i = 0; i < queue->count; i++)
        claims += queue->entries[i]->claims;
    zklock_free(queue);
    return claims;
}

zklock_claim *enqueue(zklock_client *client, const char *name, const zklock_options *options)
{
    int before = claims_queued(client, name);
    zklock_claim *claim = NULL;
    assert_ok(zklock_request(client, name, options, ZKLOCK_FOREVER, &claim));
    assert_eventually(claims_queued(client, name) > before);
    return claim;
}

void release(zklock_claim *claim)
{
    assert_ok(zklock_release(claim, PATIENCE_MS));
}

void pass_on(zklock_claim *holder, zklock_claim *successor)
{
    ck_assert(zklock_is_held(holder));
    assert_waiting(successor);
    int64_t token = zklock_token(holder);
    release(holder);
    assert_granted(successor);
    ck_assert_int_gt(zklock_token(successor), token);
}

void await_takeover(zklock_claim *holder, zklock_claim *successor)
{
    int64_t promised = 0, deadline = now_ms() + PATIENCE_MS;
    do {
        int64_t now = now_ms();
        promised = zkl_later(promised, now + zklock_remaining_ms(holder));
    } while (zklock_wait(successor, 5) == ZKLOCK_PENDING && now_ms() < deadline);
    assert_ok(zklock_wait(successor, 0));
    ck_assert_msg(!zklock_is_held(holder), "two claims hold the lock");
    ck_assert_msg(now_ms() >= promised, "the holder had been promised the lock for longer");
    ck_assert_int_eq(zklock_remaining_ms(holder), 0);
    assert_status(zklock_wait(holder, 0), ZKLOCK_LOST);
    ck_assert_int_gt(zklock_token(successor), zklock_token(holder));
}

zklock_status try_once(zklock_client *client, const char *name, const zklock_options *options)
{
    zklock_claim *claim = NULL;
    zklock_status status = zklock_acquire(client, name, options, 0, &claim);
    if (status == ZKLOCK_OK)
        release(claim);
    return status;
}

int queue_length(zklock_client *client, const char *name)
{
    zklock_queue *queue = NULL;
    assert_ok(zklock_inspect(client, name, PATIENCE_MS, &queue));
    int length = (int)queue->count;
    zklock_free(queue);
    return length;
}
