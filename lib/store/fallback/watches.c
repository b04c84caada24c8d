/* The watched entries of one client, and when to ask the store about them. */
#include <stdlib.h>
#include <string.h>

#include "store/fallback/worker.h"
#include "util/clock.h"
#include "util/containers.h"

#define SWEEP_NS (500 * ZKL_MS)    /* between checks of every entry */
#define POLL_MAX_NS (100 * ZKL_MS) /* the most that polling adds to a hand-over */
#define POLL_STEP_NS (ZKL_MS / 2)  /* hardly any entry leaves the head sooner */

enum { KEY_MAX = 128, LABEL_MAX = ZKLOCK_NAME_MAX + KEY_MAX + 2 };

struct zkl_watch {
    UT_hash_handle hh;
    struct zkl_watch *prev, *next; /* among the eager; prev is NULL outside that list */
    bool awaited;
    int64_t due_ns;   /* of an eager one's next check */
    int64_t ahead;    /* at the last check */
    int64_t moved_ns; /* when that last changed */
    const char *key;
    char label[]; /* the name and the key, each with its NUL */
};

/* Gives the label's size, or 0 if no entry can have it. */
static size_t make_label(char label[LABEL_MAX], const char *name, const char *key)
{
    if (strlen(name) + strlen(key) + 2 > LABEL_MAX)
        return 0;
    return (size_t)(stpcpy(stpcpy(label, name) + 1, key) + 1 - label);
}

static struct zkl_watch *find(struct zkl_fallback *fallback, const char *label, size_t size)
{
    struct zkl_watch *watch = NULL;
    HASH_FIND(hh, fallback->watches, label, size, watch);
    return watch;
}

static struct zkl_watch *add(struct zkl_fallback *fallback, const char *label, size_t size)
{
    struct zkl_watch *watch = size ? calloc(1, sizeof *watch + size) : NULL;
    if (!watch)
        return NULL;
    memcpy(watch->label, label, size);
    watch->key = strchr(watch->label, '\0') + 1;
    if (!fallback->watches)
        fallback->sweep_ns = zkl_now_ns() + SWEEP_NS;
    HASH_ADD(hh, fallback->watches, label, size, watch);
    if (ZKL_HASHED(watch))
        return watch;
    free(watch);
    return NULL;
}

static void set_due(struct zkl_fallback *fallback, struct zkl_watch *watch, int64_t due_ns)
{
    watch->due_ns = due_ns;
    if (due_ns != ZKL_NEVER && !watch->prev) {
        DL_APPEND(fallback->eager, watch); /* NOLINT(*NullDereference): misreads utlist */
    } else if (due_ns == ZKL_NEVER && watch->prev) {
        DL_DELETE(fallback->eager, watch); /* NOLINT(*NullDereference) */
        watch->prev = NULL;
    }
}

bool zkl_fallback_watch(struct zkl_store *store, const char *name, const char *key, bool awaited)
{
    struct zkl_fallback *fallback = ZKL_CONTAINER_OF(store, struct zkl_fallback, store);
    char label[LABEL_MAX];
    size_t size = make_label(label, name, key);
    struct zkl_watch *watch = find(fallback, label, size);
    if (!watch)
        watch = add(fallback, label, size);
    if (!watch)
        return false;
    if (awaited && !watch->awaited) {
        watch->awaited = true;
        watch->moved_ns = zkl_now_ns();
        set_due(fallback, watch, 0);
    }
    zkl_fallback_wake(fallback);
    return true;
}

static void unlist(struct zkl_fallback *fallback, struct zkl_watch *watch)
{
    set_due(fallback, watch, ZKL_NEVER);
    HASH_DEL(fallback->watches, watch);
}

static void fire(struct zkl_fallback *fallback, struct zkl_watch *watch)
{
    unlist(fallback, watch);
    struct zkl_event event = {.type = ZKL_GONE, .name = watch->label, .key = watch->key};
    fallback->host->event(fallback->host, &event);
    free(watch);
}

void zkl_watches_fire(struct zkl_fallback *fallback, const char *name, const char *key)
{
    char label[LABEL_MAX];
    struct zkl_watch *watch = find(fallback, label, make_label(label, name, key));
    if (watch)
        fire(fallback, watch);
}

void zkl_watches_clear(struct zkl_fallback *fallback)
{
    struct zkl_watch *watch = fallback->watches;
    HASH_CLEAR(hh, fallback->watches);
    fallback->eager = NULL;
    while (watch) {
        struct zkl_watch *next = watch->hh.next;
        free(watch);
        watch = next;
    }
}

int64_t zkl_watches_due_ns(const struct zkl_fallback *fallback)
{
    int64_t due_ns = fallback->watches ? fallback->sweep_ns : ZKL_NEVER;
    for (const struct zkl_watch *watch = fallback->eager; watch; watch = watch->next)
        due_ns = zkl_earlier(due_ns, watch->due_ns);
    return due_ns;
}

/* Polls often only near the head of a queue that moves, so that a long or a stuck queue costs the
 * store little. */
static int64_t next_poll_ns(struct zkl_watch *watch, int64_t ahead)
{
    int64_t now = zkl_now_ns();
    if (ahead != watch->ahead)
        watch->moved_ns = now;
    watch->ahead = ahead;
    return now + zkl_earlier((ahead + 1) * POLL_STEP_NS + (now - watch->moved_ns) / 4, POLL_MAX_NS);
}

static enum zkl_link_result check_batch(struct zkl_fallback *fallback,
                                        struct zkl_watch *const *watches, size_t count)
{
    struct zkl_watched entries[ZKL_BATCH_MAX];
    for (size_t i = 0; i < count; i++)
        entries[i] = (struct zkl_watched){
            .name = watches[i]->label, .key = watches[i]->key, .awaited = watches[i]->awaited};
    fallback->host->leave(fallback->host);
    enum zkl_link_result result = fallback->driver->check(fallback->link, entries, count);
    fallback->host->enter(fallback->host);
    for (size_t i = 0; i < count && result == ZKL_LINK_OK; i++) {
        struct zkl_watch *watch = watches[i];
        bool polled = watch->awaited && fallback->link->notices < 0;
        if (entries[i].gone)
            fire(fallback, watch);
        else if (entries[i].awaited == watch->awaited)
            set_due(fallback, watch, polled ? next_poll_ns(watch, entries[i].ahead) : ZKL_NEVER);
    }
    return result;
}

/* One batch at a time, so that requests get their turn during a long sweep. */
enum zkl_link_result zkl_watches_check(struct zkl_fallback *fallback)
{
    int64_t now = zkl_now_ns();
    if (now >= fallback->sweep_ns) {
        fallback->sweep_ns = now + SWEEP_NS;
        for (struct zkl_watch *watch = fallback->watches; watch; watch = watch->hh.next)
            if (!watch->prev)
                set_due(fallback, watch, now);
    }
    struct zkl_watch *batch[ZKL_BATCH_MAX];
    size_t count = 0;
    for (struct zkl_watch *watch = fallback->eager; watch && count < ZKL_BATCH_MAX;
         watch = watch->next) {
        /* One that is nearly due rides along, so that a client's waiters share their polls. */
        if (watch->due_ns - now <= (now - watch->moved_ns) / 8 || watch->due_ns <= now)
            batch[count++] = watch;
    }
    /* Those checked go to the back of the list, so that none is starved. */
    for (size_t i = 0; i < count; i++) {
        set_due(fallback, batch[i], ZKL_NEVER);
        set_due(fallback, batch[i], now);
    }
    return count ? check_batch(fallback, batch, count) : ZKL_LINK_OK;
}
