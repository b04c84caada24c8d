/* One simulated world: its settings, virtual time, chance, and how it reports a broken promise.
 *
 * All of it follows from the seed. A step is the firing of one timer. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#include "util/containers.h"
#include "util/units.h"

enum { SERVERS_MAX = 3, CLIENTS_MAX = 4, NAMES_MAX = 3, USERS_MAX = 300 };

/* Each world has its own few of these, so that no fault is always drowned out by another. */
enum fault {
    /* Strike at some moment */
    FAULT_DISCONNECT,
    FAULT_SILENCE,
    FAULT_OUTAGE,
    FAULT_PAUSE,
    FAULT_FOLLOWER,
    FAULT_ELECTION,
    FAULT_EVICTION,
    FAULT_AMNESIA,
    FAULT_CLOSE,
    FAULT_FOREIGNER,
    FAULT_MISMATCH,
    FAULT_TIMED_COUNT,
    /* Strike some of the things that they apply to */
    FAULT_DELAY = FAULT_TIMED_COUNT,
    FAULT_LATE_REPLY,
    FAULT_DOUBT,
    FAULT_REFUSAL,
    FAULT_OTHER_LEASE,
    FAULT_MEMORY,
    FAULT_COUNT,
};

/* What the simulator has been through, to show that a run was not idle. */
struct tally {
    uint64_t steps, faults, grants, grouped, losses, expiries, writes, settled, unknown;
};

struct world {
    int64_t now; /* true time: a client's clock may run slower */
    uint64_t step;
    bool renews;     /* a fallback store, else a ZooKeeper ensemble */
    bool gentle;     /* only short outages, one at a time, which may cost no hold */
    bool untroubled; /* gentle, and not one of them has come yet */
    int64_t lease;
    int64_t latency;
    int64_t heals_at;
    int64_t progress_at; /* when a user last got anywhere */
    unsigned faults;     /* a bit for each enum fault */
    int fault_odds;
    int server_count, client_count, name_count, user_count;
};

extern struct world world;
extern struct tally tally;
extern bool tracing;
extern const char *only_check; /* or NULL for all */

void world_start(uint64_t seed);
void world_step(void);

/* Zeroed memory that lasts as long as the world. */
void *world_alloc(size_t size);
#define NEW(type) ((type *)world_alloc(sizeof(type)))

uint64_t random_bits(void);
int64_t below(int64_t limit);
bool one_in(int odds);

/* Up to `limit`, and as often tiny as large. */
int64_t any_span(int64_t limit);

bool world_has(enum fault fault);
bool strikes(enum fault fault);

struct timer {
    int index;
    void (*fire)(void *data);
    void *data;
    const int64_t *frozen_until; /* or NULL; it fires no sooner */
};

void timer_init(struct timer *timer, void (*fire)(void *data), void *data,
                const int64_t *frozen_until);
void timer_set(struct timer *timer, int64_t at);

/* Makes the timer fire by then at the latest. */
void timer_hasten(struct timer *timer, int64_t at);

__attribute__((format(printf, 1, 2))) void print_trace(const char *format, ...);
#define TRACE(...) (tracing ? print_trace(__VA_ARGS__) : (void)0)

/* Switches off every other check. False if there is none of that name. */
bool select_check(const char *name);

/* Ends the process, unless that check is switched off. */
__attribute__((format(printf, 2, 3))) void violated(const char *check, const char *format, ...);
#define EXPECT(check, condition, ...) ((condition) ? (void)0 : violated(check, __VA_ARGS__))

#endif
