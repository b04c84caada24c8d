/* The one place where `zklock run` sleeps. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "zklock/run/clock.h"
#include "zklock/run/run.h"

/* A terminal signals its whole foreground group, except that a hang-up goes to the leader of the
 * session alone. */
static bool came_to_group(const struct signalfd_siginfo *info)
{
    if (info->ssi_code != SI_KERNEL || info->ssi_signo == SIGALRM)
        return false;
    return info->ssi_signo != SIGHUP || getsid(0) != getpid();
}

struct event run_next_event(struct run *run, int64_t until_ms)
{
    struct pollfd sources[] = {
        {run->guard.channel, POLLIN, 0}, {run->changes, POLLIN, 0}, {run->signals, POLLIN, 0}};
    int64_t left_ms = zkl_earlier(until_ms - now_ms(), INT_MAX);
    poll(sources, sizeof sources / sizeof *sources, left_ms > 0 ? (int)left_ms : 0);
    if (sources[1].revents)
        zklock_dispatch(run->client);

    struct event event = {.guard_finished = sources[0].revents != 0};
    struct signalfd_siginfo info;
    if (read(run->signals, &info, sizeof info) == sizeof info) {
        event.signal = (int)info.ssi_signo;
        event.sent_to_group = came_to_group(&info);
        run->ctrl_c_pressed |= event.signal == SIGINT && event.sent_to_group;
    }
    return event;
}
