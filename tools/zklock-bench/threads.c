/* Clients as threads that make blocking calls. */
#include <pthread.h>
#include <string.h>
#include <sysexits.h>

#include "baseline.h"
#include "client.h"
#include "common/must.h"
#include "process.h"
#include "util/cleanup.h"
#include "util/clock.h"

struct worker {
    struct client client;
    pthread_t thread;
    zklock_client *session;
    struct connection *connection; /* for the baseline recipe */
};

static void hold(struct client *client)
{
    int hold_ms = client->board->plan->hold_ms;
    if (hold_ms)
        board_sleep_until(client->board, zkl_now_ns() + hold_ms * ZKL_MS);
    client_leave(client);
}

static struct lock_name name_of(const struct client *client, int part)
{
    return lock_name(client->board->plan, client_lock(client, part));
}

static int release_timeout_ms(const struct client *client)
{
    return client->board->recipe == NOWAIT ? 0 : ZKLOCK_FOREVER;
}

static void cycle_one_lock(struct client *client, zklock_client *session)
{
    zklock_options options = client_ask(client);
    zklock_claim *claim = NULL;
    if (!client_answered(client, zklock_acquire(session, name_of(client, 0).text, &options,
                                                ZKLOCK_FOREVER, &claim)))
        return;
    client_enter(client, 0, zklock_token(claim));
    hold(client);
    require_ok(client->board, zklock_release(claim, release_timeout_ms(client)));
}

static void cycle_election(struct client *client, zklock_client *session)
{
    client_ask(client);
    zklock_claim *claim = NULL;
    if (!client_answered(client, zklock_campaign(session, name_of(client, 0).text, NULL,
                                                 ZKLOCK_FOREVER, &claim)))
        return;
    client_enter(client, 0, zklock_token(claim));
    hold(client);
    require_ok(client->board, zklock_resign(claim, release_timeout_ms(client)));
}

static void cycle_set(struct client *client, zklock_client *session)
{
    zklock_options options = client_ask(client);
    int count = client->board->plan->set_size;
    struct lock_name storage[SET_MAX];
    const char *names[SET_MAX];
    for (int part = 0; part < count; part++) {
        storage[part] = name_of(client, part);
        names[part] = storage[part].text;
    }
    zklock_set *set = NULL;
    if (!client_answered(client, zklock_acquire_all(session, names, (size_t)count, &options,
                                                    ZKLOCK_FOREVER, &set)))
        return;
    for (int part = 0; part < count; part++)
        client_enter(client, part, zklock_token(zklock_set_claim(set, names[part])));
    hold(client);
    require_ok(client->board, zklock_release_all(set, release_timeout_ms(client)));
}

static void cycle_stock(struct client *client, zklock_client *session)
{
    client_ask(client);
    zklock_status status =
        zklock_stock_take(session, name_of(client, 0).text, 1, ZKLOCK_FOREVER, NULL);
    if (!client_answered(client, status))
        return;
    client_trace(client, "took from stock", client_lock(client, 0), NO_TOKEN);
    client->board->items_taken++;
}

/* With no connection there is no lock at all. */
static void cycle_without_library(struct client *client, struct connection *connection)
{
    client_ask(client);
    int lock = client_lock(client, 0);
    bool locked = !connection || baseline_lock(connection, lock);
    if (!client_answered(client, locked ? ZKLOCK_OK : ZKLOCK_CANCELLED))
        return;
    for (int part = 0; part < client->board->plan->set_size; part++)
        client_enter(client, part, NO_TOKEN);
    hold(client);
    if (connection)
        baseline_unlock(connection, lock);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct client *client = &worker->client;
    enum workload workload = client->board->plan->workload;
    board_await_start(client->board);
    while (board_is_running(client->board)) {
        if (!worker->session)
            cycle_without_library(client, worker->connection);
        else if (workload == MULTI)
            cycle_set(client, worker->session);
        else if (workload == STOCK)
            cycle_stock(client, worker->session);
        else if (workload == ELECTION)
            cycle_election(client, worker->session);
        else
            cycle_one_lock(client, worker->session);
    }
    return NULL;
}

void contend_in_threads(struct board *board, int process, zklock_client *session)
{
    int count = board->plan->threads;
    ZKL_AUTO_FREE struct worker *workers = must(calloc((size_t)count, sizeof *workers));
    for (int i = 0; i < count; i++) {
        workers[i] = (struct worker){.client = client_new(board, process, i), .session = session};
        if (board->recipe == BASELINE)
            workers[i].connection = baseline_connect(board);
        int error = pthread_create(&workers[i].thread, NULL, work, &workers[i]);
        if (error)
            board_fail(board, EX_OSERR, "cannot start thread %d: %s", i + 1, strerror(error));
    }
    board->ready++;
    board_await_start(board);
    board_sleep_until(board, ZKL_NEVER);
    if (session)
        process_end_waits(board, session);
    for (int i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < count; i++)
        baseline_disconnect(workers[i].connection);
}
