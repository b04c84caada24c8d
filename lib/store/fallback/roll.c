/* The roll of the session's own entries, which shows when somebody else has removed one.
 *
 * Every entry that the session has in the store is on the roll. So while the store counts as many,
 * none is missing, and one request vouches for any number of holds. Only when the counts differ is
 * the roll called: the store names the entries that it has. */
#include "store/fallback/worker.h"
#include "util/clock.h"

#define COUNT_NS (500 * ZKL_MS) /* leaves half of the promised second for a roll call */

static bool is_idle(const struct zkl_roll *roll)
{
    return !roll->table && !roll->incomplete;
}

int64_t zkl_roll_due_ns(const struct zkl_fallback *fallback)
{
    return is_idle(&fallback->roll) ? ZKL_NEVER : fallback->roll.due_ns;
}

struct zkl_record *zkl_roll_add(struct zkl_fallback *fallback, const char *name, const char *key)
{
    struct zkl_roll *roll = &fallback->roll;
    if (is_idle(roll))
        roll->due_ns = zkl_now_ns() + COUNT_NS;
    struct zkl_record *record = zkl_record_get(&roll->table, name, key);
    if (!record)
        roll->incomplete = true;
    return record;
}

bool zkl_roll_watch(struct zkl_fallback *fallback, const char *name, const char *key)
{
    struct zkl_record *record = zkl_roll_add(fallback, name, key);
    if (record)
        record->watched = true;
    return record != NULL;
}

void zkl_roll_gone(struct zkl_fallback *fallback, const char *name, const char *key)
{
    struct zkl_record *record = zkl_record_find(fallback->roll.table, name, key);
    if (record)
        zkl_record_gone(&fallback->roll.table, record, fallback->host);
}

void zkl_roll_doubt(struct zkl_fallback *fallback)
{
    fallback->roll.incomplete = true;
    fallback->roll.due_ns = 0;
}

void zkl_roll_clear(struct zkl_fallback *fallback)
{
    zkl_records_clear(&fallback->roll.table);
    fallback->roll.incomplete = false;
}

/* An entry that is first watched meanwhile was appended before, so the answer holds for it too. */
static enum zkl_link_result call_roll(struct zkl_fallback *fallback)
{
    struct zkl_roll *roll = &fallback->roll;
    for (struct zkl_record *record = roll->table; record; record = record->hh.next)
        record->present = false;
    roll->incomplete = false;
    enum zkl_link_result result = zkl_fallback_call(fallback, fallback->driver->call_roll);
    if (result != ZKL_LINK_OK || roll->incomplete)
        return result;
    struct zkl_record *record = NULL;
    struct zkl_record *next = NULL;
    HASH_ITER (hh, roll->table, record, next) {
        if (!record->present)
            zkl_record_gone(&roll->table, record, fallback->host);
    }
    return ZKL_LINK_OK;
}

enum zkl_link_result zkl_roll_check(struct zkl_fallback *fallback)
{
    struct zkl_roll *roll = &fallback->roll;
    int64_t count = 0;
    fallback->host->leave(fallback->host);
    enum zkl_link_result result = fallback->driver->count(fallback->link, &count);
    fallback->host->enter(fallback->host);
    roll->due_ns = zkl_now_ns() + COUNT_NS;
    if (result == ZKL_LINK_OK && (roll->incomplete || count != HASH_COUNT(roll->table)))
        result = call_roll(fallback);
    return result;
}
