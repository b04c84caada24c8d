/* Forks a run's processes, starts them together and shows their progress. This process never
 * uses the library itself, so it has no threads when it forks. */
#include "run.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "process.h"
#include "util/clock.h"

#define POLL_US 5000
#define PROGRESS_NS (250 * ZKL_MS)

static struct board *_Atomic to_interrupt;

static void on_interrupt(int signal_number)
{
    (void)signal_number;
    struct board *board = atomic_exchange(&to_interrupt, NULL);
    if (board)
        board_stop(board);
}

/* The first SIGINT ends the run in good order, and a second ends the program. */
static void catch_one_interrupt(struct board *board)
{
    to_interrupt = board;
    struct sigaction action = {.sa_handler = on_interrupt,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
}

/* True in the child, which never outlives this process. */
static bool fork_child(const struct board *board)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        err(EX_OSERR, "cannot fork");
    if (child > 0)
        return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EX_OSERR);
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    close(board->gate[1]);
    return true;
}

/* Tells whether a child has ended. If it failed, so does this process, which kills the others. */
static bool reap(const struct board *board, int flags)
{
    int status = 0;
    if (waitpid(-1, &status, flags) <= 0)
        return false;
    if (WIFSIGNALED(status))
        errx(EX_SOFTWARE, "a process died: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != EX_OK)
        exit(board->violations ? EX_VIOLATION : WEXITSTATUS(status));
    return true;
}

static void run_alone(struct board *board, void (*job)(struct board *))
{
    if (fork_child(board)) {
        job(board);
        exit(EX_OK);
    }
    reap(board, 0);
}

static void start_together(struct board *board)
{
    for (int process = 0; process < board->plan->processes; process++) {
        if (fork_child(board)) {
            process_contend(board, process);
            exit(EX_OK);
        }
    }
    while (board->ready < board->plan->processes) {
        reap(board, WNOHANG);
        usleep(POLL_US);
    }
    board->start_ns = zkl_now_ns();
    board->end_ns = board->start_ns + board->plan->duration_ms * ZKL_MS;
    catch_one_interrupt(board);
    close(board->gate[1]);
    board->gate[1] = -1;
}

static void show_progress(const struct board *board)
{
    double seconds = (double)(zkl_now_ns() - board->start_ns) / ZKL_SECOND;
    fprintf(stderr, "\r\033[K%s: %.1f of %g s, %.0f cycles/s", recipe_names[board->recipe], seconds,
            board->plan->duration_ms / 1e3, (double)board->grants / seconds);
}

static void await_end(struct board *board)
{
    bool shown = isatty(STDERR_FILENO) && !board->plan->trace;
    for (;;) {
        board_sleep_until(board, zkl_now_ns() + PROGRESS_NS);
        if (!board_is_running(board))
            break;
        reap(board, WNOHANG); /* one that was killed has had no chance to stop the board */
        if (shown)
            show_progress(board);
    }
    if (shown && !board->failed)
        fputs("\r\033[K", stderr);
}

bool run(struct board *board)
{
    run_alone(board, process_prepare);
    start_together(board);
    await_end(board);
    signal(SIGINT, SIG_DFL);

    while (reap(board, 0))
        continue;
    run_alone(board, process_conclude);
    return to_interrupt != NULL;
}
