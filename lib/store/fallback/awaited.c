/* The entries that our claims wait for, and when to ask the store about each.
 *
 * A check is followed by one of a few fixed pauses. So the entries of one pace fall due in the
 * order in which they were checked, and a list for each pace is all the schedule there is. */
#include <string.h>

#include "store/fallback/worker.h"
#include "util/clock.h"

#define POLL_STEP_NS (ZKL_MS / 2) /* hardly any entry leaves the head sooner */

enum { AT_ONCE, FASTEST_POLL, SLOWEST_POLL = ZKL_PACES - 2, SAFETY_NET };

static const int64_t pauses_ns[ZKL_PACES] = {0,           POLL_STEP_NS, 1 * ZKL_MS,  2 * ZKL_MS,
                                             4 * ZKL_MS,  8 * ZKL_MS,   16 * ZKL_MS, 32 * ZKL_MS,
                                             64 * ZKL_MS, 100 * ZKL_MS, 500 * ZKL_MS};

static void schedule(struct zkl_awaited *awaited, struct zkl_record *record, int pace)
{
    record->pace = pace;
    record->due_ns = zkl_now_ns() + pauses_ns[pace];
    DL_APPEND(awaited->paces[pace], record);
}

static void unschedule(struct zkl_awaited *awaited, struct zkl_record *record)
{
    DL_DELETE(awaited->paces[record->pace], record);
}

static struct zkl_record *first_due(const struct zkl_awaited *awaited)
{
    struct zkl_record *first = NULL;
    for (int pace = 0; pace < ZKL_PACES; pace++) {
        struct zkl_record *record = awaited->paces[pace];
        if (record && (!first || record->due_ns < first->due_ns))
            first = record;
    }
    return first;
}

int64_t zkl_awaited_due_ns(const struct zkl_fallback *fallback)
{
    const struct zkl_record *first = first_due(&fallback->awaited);
    return first ? first->due_ns : ZKL_NEVER;
}

bool zkl_awaited_watch(struct zkl_fallback *fallback, const char *name, const char *key)
{
    struct zkl_record *record = zkl_record_get(&fallback->awaited.table, name, key);
    if (record && !record->watched) {
        record->watched = true;
        record->moved_ns = zkl_now_ns();
        schedule(&fallback->awaited, record, AT_ONCE);
    }
    return record != NULL;
}

void zkl_awaited_gone(struct zkl_fallback *fallback, const char *name, const char *key,
                      bool none_ahead)
{
    struct zkl_record *record = zkl_record_find(fallback->awaited.table, name, key);
    if (!record)
        return;
    unschedule(&fallback->awaited, record);
    record->none_ahead = none_ahead;
    zkl_record_gone(&fallback->awaited.table, record, fallback->host);
}

void zkl_awaited_hurry(struct zkl_fallback *fallback)
{
    struct zkl_awaited *awaited = &fallback->awaited;
    memset(awaited->paces, 0, sizeof awaited->paces);
    for (struct zkl_record *record = awaited->table; record; record = record->hh.next)
        schedule(awaited, record, AT_ONCE);
}

void zkl_awaited_clear(struct zkl_fallback *fallback)
{
    zkl_records_clear(&fallback->awaited.table);
    fallback->awaited = (struct zkl_awaited){0};
}

/* Polls often only near the head of a queue that moves, so that a long or a stuck queue costs the
 * store little. */
static int poll_pace(struct zkl_record *record, int64_t ahead)
{
    int64_t now = zkl_now_ns();
    if (ahead != record->ahead)
        record->moved_ns = now;
    record->ahead = ahead;
    int64_t pause_ns = (ahead + 1) * POLL_STEP_NS + (now - record->moved_ns) / 4;
    int pace = FASTEST_POLL;
    while (pace < SLOWEST_POLL && pauses_ns[pace + 1] <= pause_ns)
        pace++;
    return pace;
}

/* One whose pause is half over rides along, so that a client's waiters share their polls. */
static size_t take_due(struct zkl_awaited *awaited, struct zkl_record *batch[ZKL_BATCH_MAX])
{
    int64_t now = zkl_now_ns();
    size_t count = 0;
    while (count < ZKL_BATCH_MAX) {
        struct zkl_record *record = first_due(awaited);
        if (!record || record->due_ns - pauses_ns[record->pace] / 2 > now)
            break;
        unschedule(awaited, record);
        batch[count++] = record;
    }
    return count;
}

/* One batch at a time, so that requests get their turn however many are due. */
enum zkl_link_result zkl_awaited_check(struct zkl_fallback *fallback)
{
    struct zkl_awaited *awaited = &fallback->awaited;
    struct zkl_record *batch[ZKL_BATCH_MAX];
    struct zkl_watched entries[ZKL_BATCH_MAX];
    size_t count = take_due(awaited, batch);
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct zkl_watched){.name = batch[i]->name, .key = batch[i]->key};

    fallback->host->leave(fallback->host);
    enum zkl_link_result result = fallback->driver->check(fallback->link, entries, count);
    fallback->host->enter(fallback->host);

    bool notified = fallback->link->notices >= 0;
    for (size_t i = 0; i < count; i++) {
        if (result == ZKL_LINK_OK && entries[i].gone)
            zkl_record_gone(&awaited->table, batch[i], fallback->host);
        else
            schedule(awaited, batch[i],
                     notified ? SAFETY_NET : poll_pace(batch[i], entries[i].ahead));
    }
    return result;
}
