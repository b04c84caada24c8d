/* zklock's end of the channel to the guard. */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "zklock/run/descendants.h"
#include "zklock/run/guard.h"

#define RETRY_MS 10

struct guard guard_start(const struct guard_job *job)
{
    if (!descendants_visible())
        errx(EX_OSERR, DESCENDANTS_HIDDEN);

    /* If our caller ignored it, the kernel would throw the command's status away. */
    signal(SIGCHLD, SIG_DFL);

    int ends[2];
    bool ready = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
                 socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    pid_t pid = ready ? fork() : -1;
    if (pid < 0)
        err(EX_OSERR, "cannot start the command's guard");
    if (pid == 0) {
        close(ends[0]);
        guard_main(ends[1], job);
    }
    close(ends[1]);
    return (struct guard){pid, ends[0]};
}

/* If this fails the guard is dead, which its channel shows. It never waits, and the CONT sees to it
 * that a stopped guard does not let the channel fill up. */
void guard_tell(const struct guard *guard, const struct guard_order *order)
{
    send(guard->channel, order, sizeof *order, MSG_DONTWAIT | MSG_NOSIGNAL);
    kill(guard->pid, SIGCONT);
}

static void kill_orphans(void)
{
    for (;;) {
        descendants_signal(SIGKILL);
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
            continue;
        if (reaped < 0)
            return;
        poll(NULL, 0, RETRY_MS);
    }
}

bool guard_finish(struct guard *guard, struct guard_report *report)
{
    shutdown(guard->channel, SHUT_WR);
    kill(guard->pid, SIGCONT);
    waitpid(guard->pid, NULL, 0);

    /* A reset only says that the guard did not read our last order. The report comes after it. */
    ssize_t size;
    do
        size = recv(guard->channel, report, sizeof *report, MSG_DONTWAIT);
    while (size < 0 && errno == ECONNRESET);
    close(guard->channel);
    guard->channel = -1;

    if (size != sizeof *report)
        kill_orphans();
    return size == sizeof *report;
}
