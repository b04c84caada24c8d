/* The guard's process. */
#include "zklock/run/guard.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "zklock/cli.h"
#include "zklock/run/clock.h"
#include "zklock/run/command.h"
#include "zklock/run/descendants.h"

#define TITLE "lock-guard"
#define LINGER_MS 100 /* lets a helper such as tee write out what the command left it */
#define RETRY_MS 10
#define LONGEST_RETRY_MS 1000

struct state {
    const struct guard_job *job;
    struct command command;
    pid_t group; /* zklock's process group */
    int channel;
    int wakeups; /* a signalfd */
    timer_t timer;
    struct deadlines deadlines;
    int64_t ended_ms;  /* when the command ended, or ZKL_NEVER */
    int64_t termed_ms; /* when TERM was sent, or ZKL_NEVER */
    int64_t round_ms;  /* how long that took */
    int64_t killed_ms; /* when KILL was first sent, or ZKL_NEVER */
    bool abandoned;    /* no more orders will come */
    bool complained;
    struct guard_report report;
};

/* So that `killall -9 zklock` and `pkill -9 -f zklock` spare us. */
static void change_title(char *const *argv)
{
    while (argv[1])
        argv++;
    size_t room = (size_t)(strchr(*argv, '\0') - program_invocation_name);
    strncpy(program_invocation_name, TITLE, room);
    prctl(PR_SET_NAME, TITLE);
}

static void set_up(struct state *state)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    state->wakeups = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);

    /* The timer sends CONT, so it wakes us even if we have been stopped. */
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};

    /* A mere group of our own would tie the caller's group to its session through us. If that group
     * had no other such tie, the command's end could then make the kernel hang it up. */
    if (state->wakeups < 0 || timer_create(RUN_CLOCK, &event, &state->timer) != 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || setsid() < 0)
        err(EX_OSERR, "cannot set up the command's guard");

    change_title(state->job->argv);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
}

static bool has_started(const struct state *state)
{
    return state->command.gate < 0;
}

static void obey(struct state *state, const struct guard_order *order)
{
    state->deadlines = order->deadlines;
    if (state->ended_ms != ZKL_NEVER)
        return;
    if (!has_started(state) && state->termed_ms == ZKL_NEVER && now_ms() < order->deadlines.term_ms)
        command_start(&state->command, order->token);

    bool has_it = order->sent_to_group && getpgid(state->command.pid) == state->group;
    if (order->signal != 0 && !has_it)
        kill(state->command.pid, order->signal);
}

static void read_orders(struct state *state)
{
    struct guard_order order;
    ssize_t size;
    while ((size = recv(state->channel, &order, sizeof order, MSG_DONTWAIT)) == sizeof order)
        obey(state, &order);
    if (size < 0 && errno == EAGAIN)
        return;

    /* zklock has gone, or has given up. The last deadline still stands. */
    state->abandoned = true;
    state->deadlines.term_ms = 0;
}

/* True while anything is left. */
static bool reap(struct state *state)
{
    int status = 0;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (pid == state->command.pid && state->ended_ms == ZKL_NEVER) {
            state->report.wait_status = status;
            state->ended_ms = now_ms();
        }
    }
    return pid == 0;
}

static void signal_all(struct state *state, int number)
{
    if (state->ended_ms == ZKL_NEVER) {
        state->report.cut_short = true;
        /* Finding the others takes time. The command itself need not wait for that. */
        if (number == SIGKILL && kill(state->command.pid, SIGKILL) == 0 && !has_started(state))
            return;
    }
    pid_t beyond_reach = descendants_signal(number);
    if (beyond_reach && number == SIGKILL && !state->complained) {
        state->complained = true;
        say("cannot kill process %d, which is another user's: waiting for it", beyond_reach);
    }
}

static int64_t later_by(int64_t time_ms, int delay_ms)
{
    return time_ms == ZKL_NEVER ? ZKL_NEVER : time_ms + delay_ms;
}

/* Sends the signals that are due, and tells when to come back. */
static int64_t enforce(struct state *state)
{
    if (state->termed_ms == ZKL_NEVER) {
        int64_t term_ms =
            zkl_earlier(state->deadlines.term_ms, later_by(state->ended_ms, LINGER_MS));
        if (now_ms() < term_ms)
            return term_ms;
        state->termed_ms = now_ms();
        if (has_started(state))
            signal_all(state, SIGTERM);
        state->round_ms = now_ms() - state->termed_ms;
    }
    /* Among thousands of processes a round of signals is slow, so KILL starts that much sooner. */
    int64_t kill_ms = zkl_earlier(state->deadlines.kill_ms - state->round_ms,
                                  state->termed_ms + state->job->grace_ms);
    if (has_started(state) && now_ms() < kill_ms)
        return kill_ms;
    /* Again and again, for those that were forked while we looked; but less often once it is plain
     * that something cannot be killed. */
    if (state->killed_ms == ZKL_NEVER)
        state->killed_ms = now_ms();
    signal_all(state, SIGKILL);
    return now_ms() + zkl_earlier(RETRY_MS + (now_ms() - state->killed_ms) / 8, LONGEST_RETRY_MS);
}

static void sleep_until(struct state *state, int64_t time_ms)
{
    struct itimerspec alarm = {0};
    if (time_ms != ZKL_NEVER)
        alarm = (struct itimerspec){.it_value = zkl_timespec(time_ms * ZKL_MS),
                                    .it_interval = zkl_timespec(RETRY_MS * ZKL_MS)};
    timer_settime(state->timer, TIMER_ABSTIME, &alarm, NULL);

    struct pollfd sources[] = {{state->wakeups, POLLIN, 0}, {state->channel, POLLIN, 0}};
    poll(sources, state->abandoned ? 1 : 2, -1);
    struct signalfd_siginfo ignored;
    while (read(state->wakeups, &ignored, sizeof ignored) > 0)
        continue;
}

void guard_main(int channel, const struct guard_job *job)
{
    struct state state = {.job = job,
                          .command = command_fork(job->argv, job->lock_name),
                          .group = getpgrp(),
                          .channel = channel,
                          .deadlines = {ZKL_NEVER, ZKL_NEVER},
                          .ended_ms = ZKL_NEVER,
                          .termed_ms = ZKL_NEVER,
                          .killed_ms = ZKL_NEVER};
    set_up(&state);
    while (reap(&state)) {
        read_orders(&state);
        sleep_until(&state, enforce(&state));
    }
    send(channel, &state.report, sizeof state.report, MSG_NOSIGNAL);
    _exit(EX_OK);
}
