/* Runs one recipe in forked processes. */
#ifndef BENCH_RUN_H
#define BENCH_RUN_H

#include "board.h"

/* Fills in the board. SIGINT ends the run early, and then gives false. Exits if a process fails. */
bool run(struct board *board);

#endif
