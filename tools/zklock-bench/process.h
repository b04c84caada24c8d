/* What runs in the forked processes. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include <zklock.h>

#include "board.h"

/* Alone, before the clients start: makes sure that the store grants, and lays in the stock. */
void process_prepare(struct board *board);

/* Runs one process's clients from the start to the end. */
void process_contend(struct board *board, int process);

/* Alone, after the clients have ended: counts the stock, and clears up. */
void process_conclude(struct board *board);

/* The two ways to run clients. session is NULL if the recipe does not use the library. */
void contend_in_threads(struct board *board, int process, zklock_client *session);
void contend_in_event_loop(struct board *board, int process, zklock_client *session);

/* At the end of the run: counts the session's requests, and cancels its waits. */
void process_end_waits(struct board *board, zklock_client *session);

#endif
