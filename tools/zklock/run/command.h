/* The command's process: forked early, and held back until the lock is granted. */
#ifndef RUN_COMMAND_H
#define RUN_COMMAND_H

#include <stdint.h>
#include <sys/types.h>

struct command {
    pid_t pid;
    int gate; /* -1 once started */
};

/* Forks it, in our process group and session. Exits if that fails. */
struct command command_fork(char *const *argv, const char *lock_name);

/* Lets it execute, with the token in its environment. */
void command_start(struct command *command, int64_t token);

#endif
