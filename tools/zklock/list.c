/* zklock list: the locks in use. */
#include <stdlib.h>

#include "common/table.h"
#include "common/text.h"
#include "zklock/queue.h"

/* The output so far: one of the two is in use. */
struct listing {
    struct table *table;
    json_t *array;
};

static struct listing start_listing(const struct args *args)
{
    if (args->json)
        return (struct listing){.array = json_array()};
    struct table *table = table_new(args->quiet ? "l" : "lrrrl");
    if (!args->quiet)
        table_row(table, (const char *[]){"NAME", "HOLDERS", "WAITERS", "AGE", "FIRST HOLDER"});
    return (struct listing){.table = table};
}

static void add_row(struct table *table, const char *name, const zklock_queue *queue)
{
    char *owner = entry_owner(queue->entries[0]);
    table_cell(table, "%s", name);
    table_cell(table, "%zu", queue_holders(queue));
    table_cell(table, "%zu", queue->count - queue_holders(queue));
    table_cell(table, "%s", text_duration(queue->entries[0]->age_ms).text);
    table_cell(table, "%s", owner);
    free(owner);
}

static void add_name(struct listing *listing, const char *name)
{
    if (listing->array)
        append(listing->array, named_object(name));
    else
        table_cell(listing->table, "%s", name);
}

static int add_queue(struct listing *listing, zklock_client *client, const char *name,
                     int timeout_ms)
{
    zklock_queue *queue = NULL;
    int code = conclude(zklock_inspect(client, name, timeout_ms, &queue));
    /* It may have been freed since it was listed. */
    if (code == EX_OK && queue->count > 0) {
        if (listing->array)
            append(listing->array, queue_json(name, queue));
        else
            add_row(listing->table, name, queue);
    }
    zklock_free(queue);
    return code;
}

/* A lock that we may not read does not hide the others, but a silent store ends the listing. */
static int print_names(const struct args *args, zklock_client *client, const zklock_names *names)
{
    struct listing listing = start_listing(args);
    int code = EX_OK;
    for (size_t i = 0; i < names->count && (code == EX_OK || code == EX_NOPERM); i++) {
        if (args->quiet) {
            add_name(&listing, names->names[i]);
            continue;
        }
        int added = add_queue(&listing, client, names->names[i], args->timeout_ms);
        code = added == EX_OK ? code : added;
    }
    if (listing.array)
        print_json(listing.array);
    else
        table_finish(listing.table, stdout);
    return code;
}

int list_main(const struct args *args)
{
    zklock_client *client = client_open(args);
    zklock_names *names = NULL;
    int code = conclude(zklock_list(client, args->operands[0], args->timeout_ms, &names));
    if (code == EX_OK)
        code = print_names(args, client, names);
    zklock_free(names);
    client_close(client);
    return code;
}
