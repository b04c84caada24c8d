/* The guard: a process between zklock and the command, which ends the command and all that it
 * started unless zklock keeps moving the deadline.
 *
 *     zklock           holds the lock; in the caller's process group
 *       lock-guard     a subreaper, in a session of its own
 *         command      in the caller's process group, so terminals and job control see no change
 *
 * Whatever kills or stops zklock, its group or its session leaves the guard running. If the guard
 * is killed instead, its orphans fall to zklock, which still holds the lock. */
#ifndef RUN_GUARD_H
#define RUN_GUARD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* When the command and its descendants are signalled, by RUN_CLOCK. */
struct deadlines {
    int64_t term_ms;
    int64_t kill_ms;
};

/* From zklock to the guard. The first one starts the command. */
struct guard_order {
    struct deadlines deadlines;
    int64_t token;
    int signal;        /* to pass on to the command, or 0 */
    int sent_to_group; /* the signal went to all of zklock's process group */
};

/* From the guard to zklock, once the command and all its descendants are dead. */
struct guard_report {
    int wait_status;
    int cut_short; /* a deadline came before the command had ended */
};

/* What the guard is told at its start. */
struct guard_job {
    char *const *argv; /* the tail of the process's own arguments */
    const char *lock_name;
    int grace_ms; /* from TERM to KILL, unless a deadline comes first */
};

/* guard.c: the guard's process. */
_Noreturn void guard_main(int channel, const struct guard_job *job);

/* guard_link.c: zklock's end. */
struct guard {
    pid_t pid;
    int channel; /* readable once the guard has finished */
};

/* Call it while the process has one thread, and no descriptors that the command must not have.
 * Exits if it fails. */
struct guard guard_start(const struct guard_job *job);

void guard_tell(const struct guard *guard, const struct guard_order *order);

/* Returns when the guard, the command and all descendants are dead; a command that has not been
 * started never will be. False if the guard was killed, and left no report. */
bool guard_finish(struct guard *guard, struct guard_report *report);

#endif
