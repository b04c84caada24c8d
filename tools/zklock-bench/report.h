/* Prints the results of the recipes that ran. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "board.h"

/* As tables or as JSON, whichever the plan says. count is 1 or more. */
void report(struct board *const *boards, int count);

#endif
