/* The store's committed queues, sessions and values, with their whole history. */
#include <stdio.h>
#include <stdlib.h>

#include "core/info.h"
#include "sim.h"

struct data data;

static void start_numbering(struct lock *lock)
{
    if (lock->numbering)
        lock->numbering->deleted = ++data.committed;
    lock->numbering = NEW(struct record);
    lock->numbering->lock = lock;
    lock->last_order = 0;
}

void data_start(void)
{
    data = (struct data){.committed = 1, .restarts_order = (int)below(4)};
    for (int i = 0; i < NAMES_MAX; i++) {
        data.locks[i].name[0] = (char)('a' + i);
        start_numbering(&data.locks[i]);
    }

    static const char later_format[] = "zklock 2 from a later release";
    static struct version unreadable = {1, 1, later_format, sizeof later_format, NULL};
    if (one_in(50))
        data.locks[0].value = &unreadable;
}

struct lock *lock_named(const char *name)
{
    return &data.locks[*name - 'a'];
}

struct record *record_keyed(struct lock *lock, const char *key)
{
    int64_t rank = strtoll(key + 1, NULL, 10);
    struct record *record = lock->history;
    while (record && record->item.rank != rank)
        record = record->newer;
    EXPECT("contract", record, "the queue of %s never had an entry '%s'", lock->name, key);
    return record;
}

bool record_shows(const struct record *record, int64_t as_of)
{
    return record->item.rank <= as_of && (!record->deleted || record->deleted > as_of);
}

bool record_is_of(const struct record *record, const struct client *client)
{
    return record->session && record->session->client == client;
}

struct record *record_append(struct lock *lock, struct session *session, int kind)
{
    if (!lock->queue && data.restarts_order && one_in(data.restarts_order))
        start_numbering(lock);
    int step = one_in(16) ? 2 : 1; /* a child that is no contender takes a number too */
    lock->last_order += step;
    data.committed += step;

    struct record *record = NEW(struct record);
    snprintf(record->key, sizeof record->key, "#%" PRId64, data.committed);
    record->item = (struct zkl_item){
        .key = record->key, .kind = kind, .order = lock->last_order, .rank = data.committed};
    record->lock = lock;
    record->session = session;
    DL_APPEND(lock->queue, record);
    record->born_blocked = is_blocked(record, NULL);
    for (const struct record *other = lock->queue; other; other = other->next)
        record->born_mixed |= kind != other->item.kind;
    *(lock->newest ? &lock->newest->newer : &lock->history) = record;
    lock->newest = record;
    TRACE("store: %s%s of c%d arrives, kind %d, order %" PRId64, lock->name, record->key,
          session ? session->client->number : -1, kind, lock->last_order);
    return record;
}

void record_delete(struct record *record, enum fate fate)
{
    static const char *const fates[] = {"alive", "removed", "expired", "evicted", "forgotten"};
    TRACE("store: %s%s is %s", record->lock->name, record->key, fates[fate]);
    record->deleted = ++data.committed;
    record->deleted_step = world.step;
    record->fate = fate;
    DL_DELETE(record->lock->queue, record);
}

void session_end(struct session *session, enum fate fate)
{
    if (session->ended)
        return;
    TRACE("store: the session of c%d ends", session->client->number);
    tally.expiries += fate == FATE_EXPIRED;
    session->closing = true;
    session->ended = ++data.committed;
    DL_DELETE(data.sessions, session);
    for (int i = 0; i < world.name_count; i++) {
        struct record *record = NULL;
        struct record *next = NULL;
        DL_FOREACH_SAFE (data.locks[i].queue, record, next) {
            if (record->session == session)
                record_delete(record, fate);
        }
    }
}

static void append(struct message *message)
{
    zklock_entry owner;
    zkl_info_parse((char *)message->asked.data, &owner);
    struct record *record = record_append(message->lock, message->session, message->asked.kind);
    memcpy(record->item.id, message->asked.id, ZKL_ID_LENGTH);
    record->sent_step = message->sent_step;
    record->claims = owner.claims;
    message->record = record;
}

static enum zkl_outcome put(struct lock *lock, const struct zkl_request *request)
{
    if (request->version != (lock->value ? lock->value->number : 0))
        return ZKL_CONFLICT;
    struct version *version = NEW(struct version);
    *version = (struct version){request->version + 1, ++data.committed, request->data,
                                request->size, lock->value};
    lock->value = version;
    check_write(lock, version);
    return ZKL_DONE;
}

void data_write(struct message *message)
{
    if (message->asked.op == ZKL_APPEND)
        append(message);
    else if (message->asked.op == ZKL_PUT)
        message->outcome = put(message->lock, &message->asked);
    else if (message->record->deleted)
        message->outcome = ZKL_ABSENT;
    else if (message->asked.op == ZKL_REMOVE)
        record_delete(message->record, FATE_REMOVED);
}
