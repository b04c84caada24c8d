/* The command's process, from the fork to the exec. */
#include "zklock/run/command.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "zklock/signals.h"

static _Noreturn void execute(char *const *argv)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], argv);

    int cause = errno;
    bool meant_for_shell = cause == ENOENT && strpbrk(argv[0], " |;=");
    say("cannot run %s: %s%s", argv[0], strerror(cause),
        meant_for_shell ? " (there is no shell: for one, write -- sh -c 'COMMAND')" : "");
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static _Noreturn void await_token(int gate, char *const *argv, const char *lock_name)
{
    /* The last resort, for when zklock and the guard are killed together. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    /* A signal to the whole group is for zklock to act on, until the command is there to get it. */
    signals_block();

    int64_t token = 0;
    if (read(gate, &token, sizeof token) != sizeof token)
        _exit(EX_OSERR);
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, token);
    if (setenv("ZKLOCK_TOKEN", digits, 1) != 0 || setenv("ZKLOCK_NAME", lock_name, 1) != 0)
        err(EX_OSERR, "cannot set the command's environment");
    execute(argv);
}

struct command command_fork(char *const *argv, const char *lock_name)
{
    int gate[2];
    pid_t pid = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        err(EX_OSERR, "cannot start a process for the command");
    if (pid == 0) {
        close(gate[1]);
        await_token(gate[0], argv, lock_name);
    }
    close(gate[0]);
    return (struct command){pid, gate[1]};
}

void command_start(struct command *command, int64_t token)
{
    /* This fails only if the process is dead, which its parent learns anyway. */
    ssize_t written = write(command->gate, &token, sizeof token);
    (void)written;
    close(command->gate);
    command->gate = -1;
}
