/* A forked process's session, and the work before and after a run. */
#include "process.h"

#include <err.h>
#include <inttypes.h>

#include "baseline.h"
#include "client.h"

#define STORE_TIMEOUT_MS 10000
#define FULL_STOCK INT64_C(1000000000000)

/* A fallback store that has just started grants nothing for up to a minute. */
#define FIRST_GRANT_MS 70000
#define PATIENCE_MS 2000

static zklock_client *open_session(struct board *board)
{
    zklock_client *session = NULL;
    require_ok(board, zklock_open(board->plan->url, NULL, &session));
    require_ok(board, zklock_ready(session, STORE_TIMEOUT_MS));
    return session;
}

/* The figures stand even if the store is slow to clear up. */
static void close_session(zklock_client *session)
{
    if (zklock_close(session, ZKLOCK_FOREVER) != ZKLOCK_OK)
        warnx("%s", zklock_last_error());
}

static zklock_stats stats_of(struct board *board, zklock_client *session)
{
    zklock_stats stats = ZKLOCK_STATS_INIT;
    require_ok(board, zklock_get_stats(session, &stats));
    return stats;
}

static void await_first_grant(struct board *board, zklock_client *session)
{
    zklock_options options = ZKLOCK_OPTIONS_INIT;
    options.limit = board->plan->limit;
    struct lock_name name = lock_name(board->plan, 0);
    zklock_claim *claim = NULL;
    require_ok(board, zklock_request(session, name.text, &options, FIRST_GRANT_MS, &claim));
    if (zklock_wait(claim, PATIENCE_MS) == ZKLOCK_PENDING)
        warnx("waiting for a first grant: the lock is in use, or the store has just started");
    require_ok(board, zklock_wait(claim, ZKLOCK_FOREVER));
    require_ok(board, zklock_release(claim, STORE_TIMEOUT_MS));
}

void process_prepare(struct board *board)
{
    const struct plan *plan = board->plan;
    zklock_client *session = open_session(board);
    board->lease_ms = stats_of(board, session).lease_ms;
    if (board->recipe == BASELINE)
        baseline_prepare(board);
    else
        await_first_grant(board, session);
    for (int lock = 0; plan->workload == STOCK && lock < plan->locks; lock++)
        require_ok(board, zklock_stock_set(session, lock_name(plan, lock).text, FULL_STOCK,
                                           STORE_TIMEOUT_MS));
    close_session(session);
}

void process_contend(struct board *board, int process)
{
    bool uses_library = board->recipe == ZKLOCK || board->recipe == NOWAIT;
    zklock_client *session = uses_library ? open_session(board) : NULL;
    if (board->plan->interface == BLOCKING)
        contend_in_threads(board, process, session);
    else
        contend_in_event_loop(board, process, session);
    close_session(session);
}

void process_end_waits(struct board *board, zklock_client *session)
{
    board->requests += (int64_t)stats_of(board, session).requests;
    zklock_shutdown(session);
}

static void count_stock(struct board *board)
{
    zklock_client *session = open_session(board);
    int64_t gone = 0;
    for (int lock = 0; lock < board->plan->locks; lock++) {
        int64_t left = 0;
        require_ok(board, zklock_stock_get(session, lock_name(board->plan, lock).text,
                                           STORE_TIMEOUT_MS, &left));
        gone += FULL_STOCK - left;
    }
    if (gone != board->items_taken)
        board_violation(board, "%" PRId64 " items were taken, but the stock fell by %" PRId64,
                        (int64_t)board->items_taken, gone);
    close_session(session);
}

void process_conclude(struct board *board)
{
    if (board->plan->workload == STOCK)
        count_stock(board);
    if (board->recipe == BASELINE)
        baseline_clear(board);
}
