/* Judges the holders of one lock. */
#include "checker.h"

#include <stddef.h>

#define EXCLUSIVE_WEIGHT (INT64_C(1) << 32)

const char *checker_enter(struct checker *checker, struct holder holder)
{
    int64_t others = atomic_fetch_add(&checker->holders, holder.exclusive ? EXCLUSIVE_WEIGHT : 1);
    int64_t highest = raise_to(&checker->highest_token, holder.token);
    if (others >= EXCLUSIVE_WEIGHT || (holder.exclusive && others > 0))
        return "two conflicting holders at once";
    if (holder.limit && others >= holder.limit)
        return "more holders than the limit";
    if (holder.exclusive && holder.token != NO_TOKEN && holder.token <= highest)
        return "a token that did not grow";
    return NULL;
}

void checker_leave(struct checker *checker, bool exclusive)
{
    checker->holders -= exclusive ? EXCLUSIVE_WEIGHT : 1;
}
