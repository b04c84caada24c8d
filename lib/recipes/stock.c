/* Stock: a name's value, in decimal, changed under the name's lock. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recipes/budget.h"
#include "util/error.h"
#include "util/text.h"

enum { DIGITS_MAX = 19 };

/* In a crowd, the next to be granted is the nearest to its timeout. With no time left for their
 * writes, most takes would end UNKNOWN on a healthy store. */
enum { LEAST_TIME_TO_WRITE_MS = 250 };

enum operation { SET, TAKE, GIVE };

struct change {
    enum operation operation;
    int64_t count;
    int64_t left;
    zklock_status refusal; /* of the last call of apply() */
    char text[DIGITS_MAX + 1];
};

static bool parse_stock(const void *value, size_t size, int64_t *stock)
{
    char text[DIGITS_MAX + 1] = "";
    if (size > DIGITS_MAX)
        return false;
    memcpy(text, value, size);
    uint64_t number = strtoull(text, NULL, 10);
    *stock = (int64_t)number;
    return strspn(text, "0123456789") == size && number <= INT64_MAX;
}

static zklock_status fail_not_stock(const char *name)
{
    return zkl_fail_on(ZKLOCK_MISMATCH, name, "its value is not a count: set the stock first");
}

static zklock_status compute(struct change *change, const void *value, size_t size)
{
    if (change->operation == SET) {
        change->left = change->count;
        return ZKLOCK_OK;
    }
    if (!parse_stock(value, size, &change->left))
        return ZKLOCK_MISMATCH;
    if (change->operation == TAKE && change->left < change->count)
        return ZKLOCK_SOLD_OUT;
    if (change->operation == GIVE && change->left > INT64_MAX - change->count)
        return ZKLOCK_INVALID;
    change->left += change->operation == TAKE ? -change->count : change->count;
    return ZKLOCK_OK;
}

static zklock_status apply(const void **value, size_t *size, void *data)
{
    struct change *change = data;
    change->refusal = compute(change, *value, *size);
    if (change->refusal == ZKLOCK_OK) {
        *size = (size_t)snprintf(change->text, sizeof change->text, "%" PRId64, change->left);
        *value = change->text;
    }
    return change->refusal;
}

static zklock_status explain(const struct change *change, const char *name)
{
    if (change->refusal == ZKLOCK_MISMATCH)
        return fail_not_stock(name);
    return zkl_fail(change->refusal, "stock \"%s\" has %" PRId64 ", which is too %s %" PRId64,
                    ZKL_QUOTE(name), change->left,
                    change->operation == TAKE ? "few to take" : "many to add", change->count);
}

static zklock_status change_stock(zklock_client *client, const char *name, struct change change,
                                  int timeout_ms, int64_t *left)
{
    if (change.count < 0)
        return zkl_fail(ZKLOCK_INVALID, "the count is %" PRId64 ": give 0 or more", change.count);
    struct zkl_budget budget = zkl_budget_start(timeout_ms);
    zklock_status status = ZKLOCK_OK;
    bool lost = false;
    /* After LOST nothing was written, so it is safe to queue again. A claim that this thread had
     * lost before the call would give LOST for ever, but then it is the acquire that says so. */
    do {
        zklock_claim *claim = NULL;
        status = zklock_acquire(client, name, NULL, zkl_budget_left(budget), &claim);
        if (status != ZKLOCK_OK)
            return status;
        int time_ms = zkl_budget_left(budget);
        if (time_ms > 0 && time_ms < LEAST_TIME_TO_WRITE_MS)
            time_ms = LEAST_TIME_TO_WRITE_MS;
        status = zklock_value_update(claim, apply, &change, time_ms);
        lost = status == ZKLOCK_LOST && !zklock_is_held(claim);
        void *cause = zkl_error_save();
        zklock_release(claim, 0);
        zkl_error_restore(cause);
    } while (lost);
    if (left && (status == ZKLOCK_OK || status == ZKLOCK_SOLD_OUT))
        *left = change.left;
    return status != ZKLOCK_OK && status == change.refusal ? explain(&change, name) : status;
}

zklock_status zklock_stock_set(zklock_client *client, const char *name, int64_t count,
                               int timeout_ms)
{
    return change_stock(client, name, (struct change){.operation = SET, .count = count}, timeout_ms,
                        NULL);
}

zklock_status zklock_stock_take(zklock_client *client, const char *name, int64_t count,
                                int timeout_ms, int64_t *left)
{
    return change_stock(client, name, (struct change){.operation = TAKE, .count = count},
                        timeout_ms, left);
}

zklock_status zklock_stock_give(zklock_client *client, const char *name, int64_t count,
                                int timeout_ms, int64_t *left)
{
    return change_stock(client, name, (struct change){.operation = GIVE, .count = count},
                        timeout_ms, left);
}

zklock_status zklock_stock_get(zklock_client *client, const char *name, int timeout_ms,
                               int64_t *left)
{
    char text[DIGITS_MAX];
    size_t size = sizeof text;
    int64_t stock = 0;
    zklock_status status = zklock_value_peek(client, name, text, &size, timeout_ms);
    if (size > sizeof text || (status == ZKLOCK_OK && !parse_stock(text, size, &stock)))
        return fail_not_stock(name);
    if (left && status == ZKLOCK_OK)
        *left = stock;
    return status;
}

zklock_status zklock_stock_spend(zklock_client *client, const char *name, int64_t count,
                                 int timeout_ms, int (*work)(void *data), void *data, int *result)
{
    int unused = 0;
    result = result ? result : &unused;
    *result = 0;
    if (!work)
        return zkl_fail_null("work");
    zklock_status status = zklock_stock_take(client, name, count, timeout_ms, NULL);
    if (status != ZKLOCK_OK)
        return status;
    *result = work(data);
    if (*result == 0)
        return ZKLOCK_OK;
    /* A short timeout would lose the items just because the lock was busy for a moment. */
    zklock_stats stats = ZKLOCK_STATS_INIT;
    zklock_get_stats(client, &stats);
    if (timeout_ms != ZKLOCK_FOREVER && timeout_ms < stats.lease_ms)
        timeout_ms = stats.lease_ms;
    return zklock_stock_give(client, name, count, timeout_ms, NULL);
}
