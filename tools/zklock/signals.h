/* The signals that ask zklock to stop. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>

#include "zklock/cli.h"

/* Blocks, and gives, the signals that people send to end or prod a program. */
sigset_t signals_block(void);

/* False for a signal that would not have ended us, such as HUP under nohup. */
bool signal_is_fatal(int number);

/* Runs work with a client whose waits end, in good order, when a signal comes: no place in a queue
 * is left behind. work returns the status of its last call. Gives the exit code. */
int interruptibly(const struct args *args,
                  zklock_status (*work)(zklock_client *client, const void *data), const void *data);

#endif
