/* zklock run: a command under a lock. guard.h tells how the command is kept inside the lease. */
#include "zklock/run/run.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "zklock/signals.h"

static void check_options(const struct args *args)
{
    if (args->shared && args->limit > 0)
        usage_error(args, "--shared and --limit do not go together");
    if (args->max_hold_ms > 0 && args->min_hold_ms > args->max_hold_ms)
        usage_error(args, "--min-hold is longer than --max-hold");
}

/* The command's arguments may hold secrets, so others see only its name. */
static zklock_client *open_labelled(const struct args *args)
{
    char label[64];
    snprintf(label, sizeof label, "%s", basename(args->command[0]));
    struct args labelled = *args;
    labelled.label = args->label ? args->label : label;
    return client_open(&labelled);
}

/* So that the other end of a pipe sees the command close it. */
static void let_go_of_pipes(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

/* A shell leaves a loop or script on Ctrl-C only if its child died of it. It reports 130 too. */
static void die_of_ctrl_c(void)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
    raise(SIGINT);
}

int run_main(const struct args *args)
{
    check_options(args);
    struct run run = {.args = args, .name = args->operands[0]};
    int grace_ms = args->kill_after_ms == UNSET ? DEFAULT_GRACE_MS : args->kill_after_ms;
    run.guard = guard_start(&(struct guard_job){args->command, run.name, grace_ms});

    /* A closed stderr must not end us while we hold the lock. */
    signal(SIGPIPE, SIG_IGN);
    run.client = open_labelled(args);
    sigset_t signals = signals_block();
    run.signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (run.signals < 0)
        err(EX_OSERR, "cannot listen for signals");
    let_go_of_pipes();

    int code = EX_OK;
    if (run_wait(&run, &code))
        code = run_hold(&run);
    else
        guard_finish(&run.guard, &(struct guard_report){0});

    zklock_release(run.claim, 0);
    client_close(run.client);
    if (run.ctrl_c_pressed && code == EXIT_SIGNAL + SIGINT)
        die_of_ctrl_c();
    return code;
}
