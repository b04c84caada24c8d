/* What the stages of `zklock run` share. */
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "zklock/cli.h"
#include "zklock/run/guard.h"

#define DEFAULT_GRACE_MS 5000

struct run {
    const struct args *args;
    const char *name;
    struct guard guard;
    zklock_client *client;
    zklock_claim *claim;
    int signals; /* a signalfd */
    int changes; /* readable when the claim has changed */
    int64_t granted_ms;
    bool told_to_stop;   /* a signal has asked us to end */
    bool ctrl_c_pressed; /* and it was INT from the terminal */
};

struct event {
    bool guard_finished;
    int signal; /* or 0 */
    bool sent_to_group;
};

/* event.c: sleeps until a signal, a change of the claim, the guard's end or the time given. */
struct event run_next_event(struct run *run, int64_t until_ms);

/* wait.c: true once the lock is held; else *code is the exit code. */
bool run_wait(struct run *run, int *code);

/* hold.c: runs the command to its end, and gives the exit code. Finishes the guard. */
int run_hold(struct run *run);

#endif
