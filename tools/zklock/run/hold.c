/* The second stage of `zklock run`: keeping the guard's deadlines inside the lease.
 *
 * While the store answers, half a lease or more is left. An outage of a third of the lease leaves a
 * sixth, so TERM comes later than that, with a tenth left. KILL leaves a twenty-fifth for the
 * guard to find the processes and for them to die. */
#include <inttypes.h>
#include <sys/wait.h>

#include "common/text.h"
#include "zklock/run/clock.h"
#include "zklock/run/progress.h"
#include "zklock/run/run.h"
#include "zklock/signals.h"

#define SHORTEST_NAP_MS 5

struct timing {
    int lease_ms;
    int64_t margin_ms; /* from KILL to the end of the lease */
    int64_t grace_ms;  /* from TERM to KILL, when the lease is running out */
    struct deadlines max_hold;
};

static struct timing timing_of(const struct run *run)
{
    const struct args *args = run->args;
    bool chosen = args->kill_after_ms != UNSET;
    int lease_ms = client_stats(run->client).lease_ms;
    struct timing timing = {lease_ms, lease_ms / 25, .max_hold = {ZKL_NEVER, ZKL_NEVER}};
    timing.grace_ms = chosen ? zkl_earlier(args->kill_after_ms, lease_ms / 4)
                             : zkl_earlier(DEFAULT_GRACE_MS, lease_ms / 10 - timing.margin_ms);

    if (args->max_hold_ms > 0) {
        int64_t end_ms = run->granted_ms + args->max_hold_ms;
        int64_t grace_ms = chosen ? zkl_earlier(args->kill_after_ms, args->max_hold_ms / 2)
                                  : zkl_earlier(DEFAULT_GRACE_MS, args->max_hold_ms / 10);
        timing.max_hold = (struct deadlines){end_ms - grace_ms, end_ms};
    }
    return timing;
}

static struct deadlines next_deadlines(const struct run *run, const struct timing *timing,
                                       struct deadlines last)
{
    /* The clock is read first, so that a pause between the two can only make the deadline early. */
    int64_t now = now_ms();
    int remaining_ms = zklock_remaining_ms(run->claim);
    if (remaining_ms == 0)
        return (struct deadlines){0, zkl_earlier(last.kill_ms, now + timing->grace_ms)};

    int64_t kill_ms = now + remaining_ms - timing->margin_ms;
    return (struct deadlines){zkl_earlier(kill_ms - timing->grace_ms, timing->max_hold.term_ms),
                              zkl_earlier(kill_ms, timing->max_hold.kill_ms)};
}

/* Nothing announces a renewal, so we look, and more often as TERM comes near. */
static int64_t next_look_ms(const struct timing *timing, struct deadlines deadlines)
{
    int64_t now = now_ms();
    int64_t nap_ms = timing->lease_ms / 12;
    if (now < deadlines.term_ms)
        nap_ms = zkl_earlier(nap_ms, SHORTEST_NAP_MS + (deadlines.term_ms - now) / 4);
    return now + nap_ms;
}

static bool asks_to_stop(int number)
{
    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
           signal_is_fatal(number);
}

static void supervise(struct run *run, const struct timing *timing)
{
    struct guard_order order = {.deadlines = {ZKL_NEVER, ZKL_NEVER},
                                .token = zklock_token(run->claim)};
    struct event event = {0};
    while (!event.guard_finished) {
        order.deadlines = next_deadlines(run, timing, order.deadlines);
        order.signal = event.signal;
        order.sent_to_group = event.sent_to_group;
        guard_tell(&run->guard, &order);
        event = run_next_event(run, next_look_ms(timing, order.deadlines));
        run->told_to_stop |= asks_to_stop(event.signal);
    }
}

static void keep_for_min_hold(struct run *run)
{
    int64_t until_ms = run->granted_ms + run->args->min_hold_ms;
    if (!run->told_to_stop && now_ms() < until_ms && progress_wanted(run->args))
        say("keeping %s for another %s", run->name, text_duration(until_ms - now_ms()).text);

    while (!run->told_to_stop && now_ms() < until_ms) {
        if (!zklock_is_held(run->claim)) {
            say("lost %s after the command had ended, but before --min-hold was up", run->name);
            return;
        }
        run->told_to_stop = asks_to_stop(run_next_event(run, until_ms).signal);
    }
}

static int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? EXIT_SIGNAL + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static void explain_loss(const struct run *run, const struct timing *timing,
                         const struct guard_report *report)
{
    bool lost = zklock_wait(run->claim, 0) != ZKLOCK_OK;
    if (!report->cut_short)
        say("lost %s, and the command ended with status %d: %s", run->name,
            shell_status(report->wait_status), zklock_last_error());
    else if (lost)
        say("lost %s, so the command was ended: %s", run->name, zklock_last_error());
    else if (now_ms() >= timing->max_hold.term_ms)
        say("held %s for the %s of --max-hold, so the command was ended", run->name,
            text_duration(run->args->max_hold_ms).text);
    else
        say("lost %s, so the command was ended: the lease was not renewed in time", run->name);
}

int run_hold(struct run *run)
{
    if (run->args->verbose)
        say("holding %s with token %" PRId64, run->name, zklock_token(run->claim));
    struct timing timing = timing_of(run);
    supervise(run, &timing);

    struct guard_report report;
    if (!guard_finish(&run->guard, &report)) {
        say("the command's guard was killed, so the command was too");
        return EX_OSERR;
    }
    if (report.cut_short || !zklock_is_held(run->claim)) {
        explain_loss(run, &timing, &report);
        return EXIT_LOST;
    }
    keep_for_min_hold(run);
    return shell_status(report.wait_status);
}
