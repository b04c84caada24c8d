/* One contender's cycles. */
#include "client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

#include "util/clock.h"

struct lock_name lock_name(const struct plan *plan, int lock)
{
    struct lock_name name;
    snprintf(name.text, sizeof name.text, "%s/%s-%d", plan->prefix, workload_names[plan->workload],
             lock);
    return name;
}

struct client client_new(struct board *board, int process, int thread)
{
    int number = process * board->plan->threads + thread;
    return (struct client){.board = board,
                           .number = number,
                           .seed = (unsigned)number,
                           .first_lock = number % board->plan->locks};
}

zklock_options client_ask(struct client *client)
{
    const struct plan *plan = client->board->plan;
    zklock_options options = ZKLOCK_OPTIONS_INIT;
    options.limit = plan->limit;
    if (plan->workload == SHARED && rand_r(&client->seed) % 100 >= plan->writers_percent)
        options.mode = ZKLOCK_SHARED;
    client->exclusive = options.mode == ZKLOCK_EXCLUSIVE && !options.limit;

    /* With a lock for every client, each keeps to its own. With more, they range over all. */
    if (plan->locks > plan_clients(plan))
        client->first_lock = rand_r(&client->seed) % plan->locks;
    client->asked_ns = zkl_now_ns();
    return options;
}

int client_lock(const struct client *client, int part)
{
    return (client->first_lock + part) % client->board->plan->locks;
}

void require_ok(struct board *board, zklock_status status)
{
    if (status != ZKLOCK_OK)
        board_fail(board, status == ZKLOCK_INVALID ? EX_USAGE : EX_UNAVAILABLE, "%s: %s",
                   zklock_status_name(status), zklock_last_error());
}

bool client_answered(struct client *client, zklock_status status)
{
    struct board *board = client->board;
    int64_t now_ns = zkl_now_ns();
    int64_t end_ns = board->end_ns;

    /* A wait that the end cuts short counts too, or a starved client would never show. */
    raise_to(&board->worst_wait_ns, zkl_earlier(now_ns, end_ns) - client->asked_ns);
    if (status == ZKLOCK_CANCELLED && now_ns >= end_ns)
        return false;
    require_ok(board, status);
    if (now_ns < end_ns) {
        board->grants++;
        board->grants_by_client[client->number]++;
        histogram_add(&board->waits, now_ns - client->asked_ns);
    }
    return true;
}

void client_trace(const struct client *client, const char *verb, int lock, int64_t token)
{
    const struct board *board = client->board;
    if (!board->plan->trace || !board_is_running(board))
        return;
    int threads = board->plan->threads;
    char suffix[40] = "";
    if (token != NO_TOKEN)
        snprintf(suffix, sizeof suffix, " with token %" PRId64, token);
    fprintf(stderr, "%7.3f s  process %d, thread %d %s %d%s\n",
            (double)(zkl_now_ns() - board->start_ns) / ZKL_SECOND, client->number / threads + 1,
            client->number % threads + 1, verb, lock, suffix);
}

void client_enter(struct client *client, int part, int64_t token)
{
    struct board *board = client->board;
    int lock = client_lock(client, part);
    struct holder holder = {client->exclusive, board->plan->limit, token};
    const char *broken = checker_enter(&board->checkers[lock], holder);
    if (broken)
        board_violation(board, "%s on %s", broken, lock_name(board->plan, lock).text);
    raise_to(&board->most_holding, ++board->holding);
    client_trace(client, "holds lock", lock, token);
}

void client_leave(struct client *client)
{
    struct board *board = client->board;
    for (int part = 0; part < board->plan->set_size; part++)
        checker_leave(&board->checkers[client_lock(client, part)], client->exclusive);
    board->holding -= board->plan->set_size;
}
