/* Finds and signals everything below this process. A subreaper keeps its orphans, so for one that
 * is all that it ever started, whatever their process groups and sessions. */
#ifndef RUN_DESCENDANTS_H
#define RUN_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

#define DESCENDANTS_HIDDEN                                                                         \
    "/proc does not show this process, so a command's children could not be found: mount it"

/* False without a /proc of our own PID namespace. */
bool descendants_visible(void);

/* Signals those that exist now. After TERM they are also continued, so that they can act on it.
 * Gives one that we have no right to signal, else 0. */
pid_t descendants_signal(int number);

#endif
