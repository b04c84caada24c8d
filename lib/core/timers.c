/* Claims in the order of their due times. */
#include <search.h>

#include "core/internal.h"

static int by_due_time(const void *left, const void *right)
{
    const struct zkl_claim *a = left;
    const struct zkl_claim *b = right;
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* tsearch() has no call for the least element, but a search that always turns left ends there. */
static int turn_left(const void *last_seen, const void *claim)
{
    *(const void **)last_seen = claim;
    return -1;
}

bool zkl_timer_set(struct zkl_core *core, struct zkl_claim *claim)
{
    if (claim->due == ZKL_NEVER)
        return true;
    if (!tsearch(claim, &core->timers, by_due_time))
        return false;
    if (!core->first_timer || by_due_time(claim, core->first_timer) < 0)
        core->first_timer = claim;
    return true;
}

void zkl_timer_clear(struct zkl_core *core, struct zkl_claim *claim)
{
    if (claim->due == ZKL_NEVER)
        return;
    tdelete(claim, &core->timers, by_due_time);
    if (core->first_timer == claim) {
        core->first_timer = NULL;
        tfind(&core->first_timer, &core->timers, turn_left);
    }
}
