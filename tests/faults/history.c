/* The checker. */
#include "faults/history.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/process.h"
#include "util/units.h"

static int by_lock_and_time(const void *left, const void *right)
{
    const struct record *one = left, *other = right;
    if (one->lock != other->lock)
        return one->lock - other->lock;
    return (one->from > other->from) - (one->from < other->from);
}

static const char *describe(const struct record *hold)
{
    return textf("[worker %d, %s, token %" PRId64 ", asked %.4f, queued %.4f, held %.4f to %.4f%s]",
                 hold->worker, hold->shared ? "shared" : "not shared", hold->token,
                 (double)hold->asked / ZKL_SECOND, (double)hold->queued / ZKL_SECOND,
                 (double)hold->from / ZKL_SECOND, (double)hold->until / ZKL_SECOND,
                 hold->lost ? ", lost" : "");
}

static const char *flaw(const char *kind, const struct record *earlier, const struct record *later)
{
    return textf("%s on lock %d: %s, then %s", kind, later->lock, describe(earlier),
                 describe(later));
}

static bool exclude_each_other(const struct record *one, const struct record *other)
{
    return !one->limit && !(one->shared && other->shared);
}

/* Each of the next four looks at one lock's holds, in order of time. */

static const char *find_overlap(const struct record *holds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count && holds[j].from < holds[i].until; j++) {
            if (exclude_each_other(&holds[i], &holds[j]))
                return flaw("overlap", &holds[i], &holds[j]);
            int holders = 2;
            for (size_t k = i + 1; k < j && holds[i].limit; k++)
                holders += holds[j].from < holds[k].until;
            if (holds[i].limit && holders > holds[i].limit)
                return flaw("overlap past the limit", &holds[i], &holds[j]);
        }
    }
    return NULL;
}

static const char *find_fallen_token(const struct record *holds, size_t count)
{
    const struct record *highest = holds;
    for (size_t i = 1; i < count; i++) {
        if (holds[i].token > highest->token)
            highest = &holds[i];
        else if (exclude_each_other(&holds[i], &holds[i]))
            return flaw("token", highest, &holds[i]);
    }
    return NULL;
}

/* One worker's claims keep their order whatever happens. */
static bool was_ahead(const struct record *one, const struct record *other)
{
    if (one->worker == other->worker)
        return one->accepted < other->asked;
    return one->queued && one->queued < other->asked && !one->requeued;
}

static const char *find_overtaking(const struct record *holds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = i; j-- > 0 && holds[j].from > holds[i].asked;)
            if (exclude_each_other(&holds[i], &holds[j]) && was_ahead(&holds[i], &holds[j]))
                return flaw("order", &holds[j], &holds[i]);
    return NULL;
}

static const char *find_stall(const struct history *history, int lock, const struct record *holds,
                              size_t count)
{
    size_t next = 0;
    for (size_t i = 0; i < history->calm_count; i++) {
        unsigned served = 0;
        for (; next < count && holds[next].from <= history->calms[i].until; next++)
            if (holds[next].from >= history->calms[i].from)
                served |= 1U << holds[next].worker;
        for (int worker = 0; worker < history->workers; worker++)
            if (!(served >> worker & 1))
                return textf("progress: worker %d never held lock %d in calm %zu", worker, lock, i);
    }
    return NULL;
}

/* A broken promise on any lock is worse than a stall, which may be the store's own doing. */
static const char *find_in_locks(const struct history *history)
{
    const struct record *holds = history->records, *end = holds + history->record_count;
    const char *found = NULL, *stall = NULL;
    for (int lock = 0; lock < history->locks && !found; lock++) {
        while (holds < end && (holds->lock < lock || (holds->lock == lock && !holds->from)))
            holds++;
        size_t count = 0;
        while (holds + count < end && holds[count].lock == lock)
            count++;
        found = find_overlap(holds, count);
        found = found ? found : find_fallen_token(holds, count);
        found = found ? found : find_overtaking(holds, count);
        stall = stall ? stall : find_stall(history, lock, holds, count);
    }
    return found ? found : stall;
}

const char *history_flaw(struct history *history)
{
    qsort(history->records, history->record_count, sizeof *history->records, by_lock_and_time);
    const char *found = find_in_locks(history);
    if (found || !history->has_inventory)
        return found;
    if (history->leftovers)
        return textf("leftovers: %d entries", history->leftovers);
    long least = history->gifts_confirmed, most = history->gifts_begun - history->gifts_refused;
    if (history->stock < least || history->stock > most)
        return textf("stock: %" PRId64 " is not between %ld and %ld", history->stock, least, most);
    return NULL;
}
