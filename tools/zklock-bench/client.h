/* One contender's cycles: what it asks for next, and the record of each grant. */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include <zklock.h>

#include "board.h"

struct client {
    struct board *board;
    int number; /* among the clients of all processes */
    unsigned seed;
    /* The current cycle. */
    int first_lock;
    bool exclusive;
    int64_t asked_ns;
};

struct lock_name {
    char text[256];
};

struct lock_name lock_name(const struct plan *plan, int lock);

struct client client_new(struct board *board, int process, int thread);

/* Starts a cycle, and gives the options of its claims. */
zklock_options client_ask(struct client *client);

/* Gives one of the cycle's locks; part is below the plan's set_size. */
int client_lock(const struct client *client, int part);

/* Ends the wait, and tells whether status is a grant. Any failure but the end of the run is fatal.
 */
bool client_answered(struct client *client, zklock_status status);

/* Shows the checker a lock that has been granted, and all that are about to be released. */
void client_enter(struct client *client, int part, int64_t token);
void client_leave(struct client *client);

/* Prints a grant, if the plan asks for that. */
void client_trace(const struct client *client, const char *verb, int lock, int64_t token);

/* Fails the run unless status is OK. */
void require_ok(struct board *board, zklock_status status);

#endif
