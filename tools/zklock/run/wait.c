/* The first stage of `zklock run`: waiting for the lock. */
#include "zklock/run/clock.h"
#include "zklock/run/progress.h"
#include "zklock/run/run.h"
#include "zklock/signals.h"

#define TICK_MS 200 /* a shorter wait is not worth a word */

struct waiting {
    struct run *run;
    struct progress progress;
    int64_t started_ms;
    int64_t connect_by_ms; /* ZKL_NEVER once the store has answered */
    bool said_connecting;
};

/* The descriptor wakes us, and then we ask the claim. */
static void note_change(zklock_claim *claim, zklock_status status, void *data)
{
    (void)claim;
    (void)status;
    (void)data;
}

/* max_hold_ms stays unset: the library would give up the lock on time even if something had
 * survived KILL. */
static zklock_status join_queue(struct run *run)
{
    const struct args *args = run->args;
    zklock_options options = ZKLOCK_OPTIONS_INIT;
    options.mode = args->shared ? ZKLOCK_SHARED : ZKLOCK_EXCLUSIVE;
    options.limit = args->limit;
    options.note = args->note;
    options.dispatched = true;
    options.on_change = note_change;

    zklock_status status = zklock_descriptor(run->client, &run->changes);
    if (status != ZKLOCK_OK)
        return status;
    int timeout_ms = args->timeout_ms == UNSET ? ZKLOCK_FOREVER : args->timeout_ms;
    return zklock_request(run->client, run->name, &options, timeout_ms, &run->claim);
}

/* Whoever gave a --timeout is willing to wait that long for the store too. */
static int64_t connect_deadline(const struct args *args, int64_t started_ms)
{
    if (args->connect_timeout_ms != UNSET)
        return started_ms + args->connect_timeout_ms;
    return started_ms + (args->timeout_ms > 0 ? args->timeout_ms : DEFAULT_PATIENCE_MS);
}

/* PENDING unless the time to reach the store has run out. */
static zklock_status check_connection(struct waiting *waiting)
{
    if (waiting->connect_by_ms == ZKL_NEVER)
        return ZKLOCK_PENDING;
    zklock_status status = zklock_ready(waiting->run->client, 0);
    if (status == ZKLOCK_OK)
        waiting->connect_by_ms = ZKL_NEVER;
    return now_ms() < waiting->connect_by_ms ? ZKLOCK_PENDING : status;
}

static void show_progress(struct waiting *waiting)
{
    if (now_ms() < waiting->started_ms + TICK_MS || !progress_wanted(waiting->run->args))
        return;
    if (waiting->connect_by_ms == ZKL_NEVER) {
        progress_start(&waiting->progress);
    } else if (!waiting->said_connecting) {
        waiting->said_connecting = true;
        say("waiting for the store to answer");
    }
}

/* Finding the lock taken is routine, and cron would mail every word about it. */
static int give_up(const struct waiting *waiting, zklock_status status)
{
    const struct args *args = waiting->run->args;
    if (status != ZKLOCK_BUSY && status != ZKLOCK_TIMEOUT)
        return conclude(status);
    if (progress_wanted(args))
        progress_explain_busy(&waiting->progress, status);
    return args->busy_exit_code;
}

static bool await_grant(struct waiting *waiting, int *code)
{
    struct run *run = waiting->run;
    zklock_status status = ZKLOCK_PENDING;
    while (status == ZKLOCK_PENDING) {
        show_progress(waiting);
        struct event event =
            run_next_event(run, zkl_earlier(now_ms() + TICK_MS, waiting->connect_by_ms));
        if (event.signal && signal_is_fatal(event.signal)) {
            *code = EXIT_SIGNAL + event.signal;
            return false;
        }
        if (event.guard_finished) {
            say("the process for the command ended before the lock was granted");
            *code = EX_OSERR;
            return false;
        }
        status = zklock_wait(run->claim, 0);
        if (status == ZKLOCK_PENDING)
            status = check_connection(waiting);
    }
    if (status != ZKLOCK_OK)
        *code = give_up(waiting, status);
    return status == ZKLOCK_OK;
}

bool run_wait(struct run *run, int *code)
{
    *code = conclude(join_queue(run));
    if (*code != EX_OK)
        return false;

    struct waiting waiting = {
        .run = run, .progress = {.client = run->client, .args = run->args}, .started_ms = now_ms()};
    waiting.connect_by_ms = connect_deadline(run->args, waiting.started_ms);
    bool held = await_grant(&waiting, code);
    run->granted_ms = now_ms();
    progress_stop(&waiting.progress);
    return held;
}
