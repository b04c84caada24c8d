/* Several locks at once. Everyone queues for them in byte order, each only when the one before is
 * held, so no two callers can wait for each other. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "client/release.h"
#include "recipes/budget.h"
#include "util/error.h"
#include "util/name.h"

struct part {
    char *name;
    zklock_claim *claim;
};

enum phase { ACQUIRING, BROKEN_EARLY, HELD, TOLD };

struct zklock_set {
    _Atomic enum phase phase;
    void (*on_change)(zklock_claim *claim, zklock_status status, void *data);
    void *data;
    size_t count;
    struct part parts[];
};

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct part *)left)->name, ((const struct part *)right)->name);
}

static void set_free(zklock_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->parts[i].name);
    free(set);
}

static void drop_repeats(zklock_set *set)
{
    size_t kept = 1;
    for (size_t i = 1; i < set->count; i++) {
        if (by_name(&set->parts[kept - 1], &set->parts[i]) == 0)
            free(set->parts[i].name);
        else
            set->parts[kept++] = set->parts[i];
    }
    set->count = kept;
}

static zklock_status add_names(zklock_set *set, const char *const *names, size_t count)
{
    for (; set->count < count; set->count++) {
        const char *name = names[set->count];
        zklock_status status = zkl_check_name(&name);
        if (status != ZKLOCK_OK)
            return status;
        set->parts[set->count].name = strdup(name);
        if (!set->parts[set->count].name)
            return zkl_fail_no_memory();
    }
    qsort(set->parts, count, sizeof(struct part), by_name);
    drop_repeats(set);
    return ZKLOCK_OK;
}

/* The user hears of the first loss, and only if the set was ever theirs. */
static void on_part_change(zklock_claim *claim, zklock_status status, void *data)
{
    zklock_set *set = data;
    enum phase phase = ACQUIRING;
    if (status == ZKLOCK_OK || atomic_compare_exchange_strong(&set->phase, &phase, BROKEN_EARLY))
        return;
    if (phase == HELD && atomic_compare_exchange_strong(&set->phase, &phase, TOLD))
        set->on_change(claim, status, set->data);
}

static zklock_status acquire_parts(zklock_client *client, zklock_set *set,
                                   const zklock_options *options, int timeout_ms)
{
    struct zkl_budget budget = zkl_budget_start(timeout_ms);
    for (size_t i = 0; i < set->count; i++) {
        struct part *part = &set->parts[i];
        if (i > 0 && timeout_ms > 0 && zkl_budget_is_spent(budget))
            return zkl_fail_on(ZKLOCK_TIMEOUT, part->name, "the time ran out");
        zklock_status status =
            zklock_acquire(client, part->name, options, zkl_budget_left(budget), &part->claim);
        if (status != ZKLOCK_OK)
            return status;
    }
    return ZKLOCK_OK;
}

zklock_status zklock_acquire_all(zklock_client *client, const char *const *names, size_t count,
                                 const zklock_options *options, int timeout_ms, zklock_set **set)
{
    if (!set)
        return zkl_fail_null("set");
    *set = NULL;
    if (!names || count == 0 || count > ZKLOCK_SET_MAX)
        return zkl_fail(ZKLOCK_INVALID, "a set has 1 to %d names", ZKLOCK_SET_MAX);
    zklock_options each;
    zklock_status status = zkl_copy_sized(&each, sizeof each, options, "ZKLOCK_OPTIONS_INIT");
    if (status != ZKLOCK_OK)
        return status;
    /* A claim that two sets shared could tell only one of them, and might outlive it. */
    if (each.reentrant && each.on_change)
        return zkl_fail(ZKLOCK_INVALID, "a set with on_change cannot be reentrant");
    zklock_set *made = calloc(1, sizeof *made + count * sizeof(struct part));
    if (!made)
        return zkl_fail_no_memory();
    made->on_change = each.on_change;
    made->data = each.data;
    each.size = sizeof each;
    each.on_change = each.on_change ? on_part_change : NULL;
    each.data = made;

    status = add_names(made, names, count);
    if (status == ZKLOCK_OK)
        status = acquire_parts(client, made, &each, timeout_ms);
    *set = made;
    if (status == ZKLOCK_OK && zklock_set_is_held(made) &&
        atomic_compare_exchange_strong(&made->phase, &(enum phase){ACQUIRING}, HELD))
        return ZKLOCK_OK;

    *set = NULL;
    if (status == ZKLOCK_OK)
        status = zkl_fail(ZKLOCK_LOST, "one lock of the set was lost while waiting for another");
    void *cause = zkl_error_save();
    zklock_release_all(made, 0);
    zkl_error_restore(cause);
    return status;
}

bool zklock_set_is_held(const zklock_set *set)
{
    bool held = set != NULL;
    for (size_t i = 0; held && i < set->count; i++)
        held = zklock_is_held(set->parts[i].claim);
    return held;
}

zklock_claim *zklock_set_claim(const zklock_set *set, const char *name)
{
    if (!set || !name)
        return NULL;
    const struct part wanted = {.name = (char *)zkl_name_normal(name)};
    const struct part *part = bsearch(&wanted, set->parts, set->count, sizeof wanted, by_name);
    return part ? part->claim : NULL;
}

zklock_status zklock_release_all(zklock_set *set, int timeout_ms)
{
    if (!set)
        return ZKLOCK_OK;
    atomic_store(&set->phase, TOLD);
    struct zkl_budget budget = zkl_budget_start(timeout_ms);
    zklock_status result = ZKLOCK_OK;
    /* Last first, so that whoever gets the first lock finds the rest free. None is freed yet,
     * because a callback that is still running may use any. */
    for (size_t i = set->count; i-- > 0;)
        zkl_release_ahead(set->parts[i].claim);
    for (size_t i = 0; i < set->count; i++) {
        bool wait = result == ZKLOCK_OK;
        zklock_status status =
            zklock_release(set->parts[i].claim, wait ? zkl_budget_left(budget) : 0);
        if (wait || status == ZKLOCK_LOST)
            result = status;
    }
    set_free(set);
    return result;
}
