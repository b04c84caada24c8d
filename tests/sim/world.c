/* Virtual time, chance and the world's memory. */
#include "world.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TIMERS_MAX = USERS_MAX + 64, ARENA_SIZE = 32 << 20 };

struct world world;
struct tally tally;
bool tracing;
const char *only_check;

static uint64_t random_state;
static struct timer *timers[TIMERS_MAX];
static int64_t due[TIMERS_MAX];
static int timer_count;
static _Alignas(max_align_t) char arena[ARENA_SIZE];
static size_t arena_used;

/* SplitMix64, so that a seed means the same with every C library. */
uint64_t random_bits(void)
{
    uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

int64_t below(int64_t limit)
{
    return limit > 1 ? (int64_t)(random_bits() % (uint64_t)limit) : 0;
}

bool one_in(int odds)
{
    return below(odds) == 0;
}

int64_t any_span(int64_t limit)
{
    return below(limit >> 3 * below(4));
}

bool world_has(enum fault fault)
{
    return world.faults >> fault & 1;
}

bool strikes(enum fault fault)
{
    bool struck = world_has(fault) && world.now < world.heals_at && one_in(world.fault_odds);
    tally.faults += struck;
    return struck;
}

void world_start(uint64_t seed)
{
    random_state = seed;
    random_state = random_bits();
    timer_count = 0;
    arena_used = 0;
    world = (struct world){.now = 1000 * ZKL_SECOND};
    world.renews = one_in(3);
    world.gentle = world.untroubled = one_in(10);
    world.lease = (2 + below(5)) * ZKL_SECOND;
    world.latency = !world.gentle && one_in(4) ? 40 * ZKL_MS : ZKL_MS;
    world.heals_at = world.now + (world.gentle ? 4 : 1 + below(3)) * world.lease;
    world.progress_at = world.heals_at;
    world.server_count = world.renews ? 1 : SERVERS_MAX;
    world.client_count = 1 + (int)below(CLIENTS_MAX);
    world.name_count = one_in(2) ? 1 : 1 + (int)below(NAMES_MAX);
    world.user_count = 2 + (int)below(13);
    world.fault_odds = 4 << below(4);
    int rarity = 2 + (int)below(4);
    for (int fault = 0; fault < FAULT_COUNT && !world.gentle; fault++)
        world.faults |= (unsigned)one_in(rarity) << fault;

    /* A crowd overflows a group. It also makes hash tables grow, at moments that depend on
     * addresses, so failing its allocations would not replay. */
    if (one_in(1000)) {
        world.user_count = USERS_MAX;
        world.client_count = world.name_count = 1;
        world.faults &= ~(1U << FAULT_MEMORY);
    }
    TRACE("%s, lease %" PRId64 " ms, %d clients, %d users, %d names, faults %#x%s",
          world.renews ? "a store that renews" : "ZooKeeper", world.lease / ZKL_MS,
          world.client_count, world.user_count, world.name_count, world.faults,
          world.gentle ? ", gentle" : "");
}

void *world_alloc(size_t size)
{
    size += -size % _Alignof(max_align_t);
    if (arena_used + size > sizeof arena) {
        only_check = NULL;
        violated("progress", "the requests never end");
    }
    arena_used += size;
    return memset(arena + arena_used - size, 0, size);
}

void timer_init(struct timer *timer, void (*fire)(void *data), void *data,
                const int64_t *frozen_until)
{
    *timer = (struct timer){timer_count++, fire, data, frozen_until};
    timers[timer->index] = timer;
    due[timer->index] = ZKL_NEVER;
}

void timer_set(struct timer *timer, int64_t at)
{
    due[timer->index] = at;
}

void timer_hasten(struct timer *timer, int64_t at)
{
    timer_set(timer, zkl_earlier(due[timer->index], at));
}

void world_step(void)
{
    int first = 0;
    int64_t soonest = ZKL_NEVER;
    for (int i = 0; i < timer_count; i++) {
        if (due[i] < soonest) {
            soonest = due[i];
            first = i;
        }
    }
    struct timer *timer = timers[first];
    world.now = zkl_later(world.now, soonest);
    world.step++;
    tally.steps++;
    if (timer->frozen_until && *timer->frozen_until > world.now) {
        due[first] = *timer->frozen_until + below(1000); /* threads thaw in any order */
    } else {
        due[first] = ZKL_NEVER;
        timer->fire(timer->data);
    }
}

void print_trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%11.6f  ", (double)world.now / ZKL_SECOND);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

bool select_check(const char *name)
{
    static const char *const checks[] = {
        "exclusion", "lease",    "order",   "herd",    "leftovers", "tokens",
        "final",     "turn",     "verdict", "timeout", "eviction",  "threads",
        "progress",  "contract", "stock",   "fence",   "unknown"};
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        if (strcmp(name, checks[i]) == 0)
            only_check = checks[i];
    }
    return only_check != NULL;
}

void violated(const char *check, const char *format, ...)
{
    if (only_check && strcmp(check, only_check) != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("violated %s: ", check);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}
