/* A lock's queue, shown as a table, as JSON or in a sentence. */
#ifndef CLI_QUEUE_H
#define CLI_QUEUE_H

#include "zklock/cli.h"
#include "zklock/json.h"

/* Holders come first, so this is also the index of the first waiter. */
size_t queue_holders(const zklock_queue *queue);

/* Prints the entries as a table, or "NAME" and if_empty. */
void queue_print(const char *name, const zklock_queue *queue, const char *if_empty);

json_t *queue_json(const char *name, const zklock_queue *queue);
json_t *entry_json(const zklock_entry *entry);

/* Says whose an entry is: "backup (pid 812 on db1)". The caller frees the text. */
char *entry_owner(const zklock_entry *entry);

struct time_text {
    char text[32];
};

/* Writes a Unix time as the local date and time. */
struct time_text local_time(int64_t unix_ms);

#endif
