/* zklock evict: removes one entry from a queue. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "zklock/queue.h"

static bool goes_by(const zklock_entry *entry, const char *word)
{
    char *end = NULL;
    int64_t token = strtoimax(word, &end, 10);
    bool has_token = !*end && token >= entry->token && token - entry->token < entry->claims;
    return has_token || strcmp(entry->id, word) == 0;
}

static int remove_entry(const struct args *args, zklock_client *client, const zklock_entry *entry)
{
    const char *name = args->operands[0];
    zklock_status status = zklock_evict(client, name, entry->id, args->timeout_ms);
    int code = conclude(status);
    if (status != ZKLOCK_OK)
        return status == ZKLOCK_INVALID ? EXIT_NO : code; /* it left by itself meanwhile */

    if (args->json) {
        json_t *object = named_object(name);
        put(object, "evicted", entry_json(entry));
        print_json(object);
        return EX_OK;
    }
    char *owner = entry_owner(entry);
    char *printable = text_printable(owner);
    printf("evicted %s, token %" PRId64 "\n", printable, entry->token);
    free(printable);
    free(owner);
    return EX_OK;
}

static int evict_named(const struct args *args, zklock_client *client, const zklock_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        if (goes_by(queue->entries[i], args->operands[1]))
            return remove_entry(args, client, queue->entries[i]);
    say("%s has no entry with the token or id '%s'", args->operands[0], args->operands[1]);
    return EXIT_NO;
}

static int evict_holder(const struct args *args, zklock_client *client, const zklock_queue *queue)
{
    size_t holders = queue_holders(queue);
    if (holders == 1)
        return remove_entry(args, client, queue->entries[0]);
    if (holders == 0) {
        say("nobody holds %s", args->operands[0]);
        return EXIT_NO;
    }
    say("%s has %zu holders: add the token of one, which zklock status shows", args->operands[0],
        holders);
    return EX_USAGE;
}

int evict_main(const struct args *args)
{
    zklock_client *client = client_open(args);
    zklock_queue *queue = NULL;
    int code = conclude(zklock_inspect(client, args->operands[0], args->timeout_ms, &queue));
    if (code == EX_OK)
        code = (args->operands[1] ? evict_named : evict_holder)(args, client, queue);
    zklock_free(queue);
    client_close(client);
    return code;
}
