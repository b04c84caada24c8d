/* One timeout, spent over several calls. */
#ifndef ZKL_BUDGET_H
#define ZKL_BUDGET_H

#include <stdbool.h>

#include "util/clock.h"

struct zkl_budget {
    int timeout_ms;
    int64_t started;
};

static inline struct zkl_budget zkl_budget_start(int timeout_ms)
{
    return (struct zkl_budget){.timeout_ms = timeout_ms, .started = zkl_now_ns()};
}

/* The timeout for the next call. A real one never shrinks to 0, which would mean something else. */
static inline int zkl_budget_left(struct zkl_budget budget)
{
    if (budget.timeout_ms <= 0)
        return budget.timeout_ms;
    return (int)zkl_later(budget.timeout_ms - (zkl_now_ns() - budget.started) / ZKL_MS, 1);
}

static inline bool zkl_budget_is_spent(struct zkl_budget budget)
{
    return budget.timeout_ms >= 0 && zkl_now_ns() - budget.started >= budget.timeout_ms * ZKL_MS;
}

#endif
