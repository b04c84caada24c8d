/* The memory that all processes of one recipe's run share: its clock, tallies and checkers. */
#ifndef BENCH_BOARD_H
#define BENCH_BOARD_H

#include <stdnoreturn.h>

#include "checker.h"
#include "histogram.h"
#include "plan.h"

#define EX_VIOLATION 1

struct board {
    const struct plan *plan;
    enum recipe recipe;
    int lease_ms;     /* what the library was granted, for the baseline to ask for too */
    int gate[2];      /* a pipe that is closed to start every client at once */
    atomic_int ready; /* processes at the gate */
    atomic_bool failed;
    _Atomic int64_t start_ns, end_ns;

    /* Up to end_ns. */
    _Atomic int64_t grants, requests;
    _Atomic int64_t *grants_by_client;
    struct histogram waits;

    /* Up to the last release, which may come a little later. */
    _Atomic int64_t holding, most_holding, worst_wait_ns, items_taken, violations;
    struct checker *checkers; /* one for each lock */
};

/* Lasts until the program ends. */
struct board *board_new(const struct plan *plan, enum recipe recipe);

/* Blocks until every process is ready. */
void board_await_start(const struct board *board);

bool board_is_running(const struct board *board);

/* Ends the run now, if it has not ended yet. Safe in a signal handler. */
void board_stop(struct board *board);

/* Sleeps until a time or the end of the run, whichever comes first. */
void board_sleep_until(const struct board *board, int64_t until_ns);

/* Counts a broken promise, and explains the first. */
__attribute__((format(printf, 2, 3))) void board_violation(struct board *board, const char *format,
                                                           ...);

/* Ends this process, and with it the run. Of many that fail together, only the first explains. */
__attribute__((format(printf, 3, 4))) noreturn void board_fail(struct board *board, int status,
                                                               const char *format, ...);

#endif
