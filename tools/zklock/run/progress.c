/* Tells a person who waits for a lock where they stand. It has a thread of its own, so that a slow
 * store or terminal delays no signal. */
#include "zklock/run/progress.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/text.h"
#include "zklock/queue.h"

#define GLANCE_MS 1000

bool progress_wanted(const struct args *args)
{
    if (args->quiet || args->verbose)
        return !args->quiet;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp());
}

/* The index of our entry, or the count if it is not there. */
static size_t our_place(const zklock_queue *queue)
{
    size_t place = 0;
    while (place < queue->count && !queue->entries[place]->mine)
        place++;
    return place;
}

static char *describe_holders(const zklock_queue *queue)
{
    const zklock_entry *first = queue->entries[0];
    char *owner = entry_owner(first);
    size_t holders = queue_holders(queue);
    char *text = holders > 1 ? formatted("held by %s and %zu more", owner, holders - 1)
                             : formatted("held by %s, which asked %s ago", owner,
                                         text_duration(first->age_ms).text);
    free(owner);
    return text;
}

/* Somebody joining behind us is no news. */
static bool is_news(const zklock_queue *known, const zklock_queue *queue)
{
    size_t place = our_place(queue);
    if (place == queue->count || queue->entries[place]->holds)
        return false;
    return !known || our_place(known) != place || place == known->count ||
           strcmp(known->entries[0]->id, queue->entries[0]->id) != 0;
}

static void show_place(const char *name, const zklock_queue *queue)
{
    char *holders = describe_holders(queue);
    say("waiting for %s: number %zu in line; %s", name, our_place(queue) - queue_holders(queue) + 1,
        holders);
    free(holders);
}

static void *follow_queue(void *data)
{
    const struct progress *progress = data;
    const char *name = progress->args->operands[0];
    zklock_queue *known = NULL;
    zklock_queue *queue = NULL;
    while (zklock_watch(progress->client, name, known, ZKLOCK_FOREVER, &queue) == ZKLOCK_OK) {
        if (is_news(known, queue) && progress_wanted(progress->args))
            show_place(name, queue);
        zklock_free(known);
        known = queue;
    }
    zklock_free(known);
    return NULL;
}

void progress_start(struct progress *progress)
{
    if (!progress->started)
        progress->started = pthread_create(&progress->thread, NULL, follow_queue, progress) == 0;
}

void progress_stop(struct progress *progress)
{
    if (progress->started) {
        zklock_shutdown(progress->client);
        pthread_join(progress->thread, NULL);
    }
}

void progress_explain_busy(const struct progress *progress, zklock_status status)
{
    const char *name = progress->args->operands[0];
    const char *what = status == ZKLOCK_BUSY ? "is busy" : "did not come free in time";
    zklock_queue *queue = NULL;
    if (zklock_inspect(progress->client, name, GLANCE_MS, &queue) == ZKLOCK_OK &&
        our_place(queue) > 0) {
        char *holders = describe_holders(queue);
        say("%s %s: %s", name, what, holders);
        free(holders);
    } else {
        say("%s %s, but no holder shows now: zklock doctor tells if the store withholds grants",
            name, what);
    }
    zklock_free(queue);
}
