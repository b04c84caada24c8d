/* A lock's queue, shown as a table, as JSON or in a sentence. */
#include "zklock/queue.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "common/must.h"
#include "common/table.h"
#include "common/text.h"

struct time_text local_time(int64_t unix_ms)
{
    struct time_text out = {"?"};
    struct tm parts;
    if (localtime_r(&(time_t){unix_ms / 1000}, &parts))
        strftime(out.text, sizeof out.text, "%F %T", &parts);
    return out;
}

size_t queue_holders(const zklock_queue *queue)
{
    size_t count = 0;
    while (count < queue->count && queue->entries[count]->holds)
        count++;
    return count;
}

char *entry_owner(const zklock_entry *entry)
{
    if (entry->pid == 0)
        return formatted("another library's client%s%s", *entry->note ? ", " : "", entry->note);
    return formatted("%s (pid %" PRId64 " on %s)", entry->label, entry->pid, entry->host);
}

static const char *mode_name(const zklock_entry *entry)
{
    if (entry->limit > 0)
        return "semaphore";
    return entry->mode == ZKLOCK_SHARED ? "shared" : "exclusive";
}

static void add_row(struct table *table, const zklock_entry *entry)
{
    table_cell(table, "%s", entry->holds ? "holds" : "waits");
    if (entry->limit > 0)
        table_cell(table, "limit %d", entry->limit);
    else if (entry->claims > 1)
        table_cell(table, "%s x%d", mode_name(entry), entry->claims);
    else
        table_cell(table, "%s", mode_name(entry));
    table_cell(table, "%" PRId64, entry->token);
    table_cell(table, "%s", local_time(entry->since_ms).text);
    table_cell(table, "%s", text_duration(entry->age_ms).text);
    if (entry->pid != 0) {
        table_cell(table, "%s", entry->host);
        table_cell(table, "%" PRId64, entry->pid);
        table_cell(table, "%s", entry->label);
    } else {
        table_cell(table, "-");
        table_cell(table, "-");
        table_cell(table, "(other library)");
    }
    table_cell(table, "%s", entry->note);
}

void queue_print(const char *name, const zklock_queue *queue, const char *if_empty)
{
    if (queue->count == 0) {
        char *printable = text_printable(name);
        printf("%s %s\n", printable, if_empty);
        free(printable);
        return;
    }
    struct table *table = table_new("llrlrlrll");
    table_row(table, (const char *[]){"STATE", "MODE", "TOKEN", "SINCE", "AGE", "HOST", "PID",
                                      "LABEL", "NOTE"});
    for (size_t i = 0; i < queue->count; i++)
        add_row(table, queue->entries[i]);
    table_finish(table, stdout);
}

json_t *entry_json(const zklock_entry *entry)
{
    json_t *object = json_object();
    put_text(object, "id", entry->id);
    /* Tokens pass 2^53, where many JSON readers start to round numbers. */
    put(object, "token", json_sprintf("%" PRId64, entry->token));
    put(object, "holds", json_boolean(entry->holds));
    put_text(object, "mode", mode_name(entry));
    put(object, "limit", json_integer(entry->limit));
    put(object, "claims", json_integer(entry->claims));
    put(object, "since_ms", json_integer(entry->since_ms));
    put(object, "age_ms", json_integer(entry->age_ms));
    put_text(object, "host", entry->host);
    put(object, "pid", json_integer(entry->pid));
    put_text(object, "label", entry->label);
    put_text(object, "note", entry->note);
    return object;
}

json_t *queue_json(const char *name, const zklock_queue *queue)
{
    json_t *holders = json_array();
    json_t *waiters = json_array();
    for (size_t i = 0; i < queue->count; i++)
        append(queue->entries[i]->holds ? holders : waiters, entry_json(queue->entries[i]));
    json_t *object = named_object(name);
    put(object, "holders", holders);
    put(object, "waiters", waiters);
    return object;
}
