/* The baseline recipe: the lock that people write by hand on the plan's store. Errors are fatal. */
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include "board.h"

/* One client's way to the store. */
struct connection;

/* Before and after a run. */
void baseline_prepare(struct board *board);
void baseline_clear(struct board *board);

/* Call these two from one thread of a process. NULL may be disconnected. */
struct connection *baseline_connect(struct board *board);
void baseline_disconnect(struct connection *connection);

/* False if the run ended first. */
bool baseline_lock(struct connection *connection, int lock);
void baseline_unlock(struct connection *connection, int lock);

#endif
