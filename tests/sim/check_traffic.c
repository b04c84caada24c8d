/* Checks what clients ask of the store, and what they leave in it. */
#include "sim.h"

/* One list may be on its way already, so news can take two. Without news, a list is polling. */
enum { LISTS_PER_CAUSE = 2 };

void allow_lists(struct client *client, const struct lock *lock)
{
    for (int i = 0; i < world.name_count; i++) {
        if (!lock || lock == &data.locks[i])
            client->lists_allowed[i] = LISTS_PER_CAUSE;
    }
}

void check_request(struct client *client, const struct message *message)
{
    enum zkl_op op = message->asked.op;
    EXPECT("contract", client->link.state == LINK_UP, "c%d sends without a connection",
           client->number);
    EXPECT("contract", op != ZKL_PROBE || !world.renews, "c%d probes a store that renews",
           client->number);
    EXPECT("contract", !message->record || message->record->session == message->session,
           "c%d touches an entry of another session", client->number);
    if (op == ZKL_APPEND)
        allow_lists(client, message->lock);
    if (op == ZKL_LIST || op == ZKL_SETTLE)
        EXPECT("herd", client->lists_allowed[message->lock - data.locks]-- > 0, "c%d polls %s",
               client->number, message->lock->name);
}

/* Whether the watched entry's leaving could admit the waiter: too few others stand between. */
static bool is_near(const struct record *watched, const struct record *waiter)
{
    int kind = waiter->item.kind;
    int between = 0;
    for (const struct record *record = watched->newer; record != waiter; record = record->newer)
        between += !record->deleted && record->session != waiter->session &&
                   (kind != ZKL_KIND_SHARED || record->item.kind != ZKL_KIND_SHARED);
    return between < (kind > 0 ? kind : 1);
}

void check_watch(const struct client *client, const struct record *watched)
{
    for (const struct record *waiter = watched->newer; waiter; waiter = waiter->newer) {
        if (record_is_of(waiter, client) && is_near(watched, waiter))
            return;
    }
    violated("herd", "c%d waits for %s, which is not next to any entry of its own", client->number,
             watched->key);
}

static void check_leftovers(const struct client *client, const struct lock *lock)
{
    int claims = 0;
    for (const struct ticket *ticket = tickets; ticket; ticket = ticket->next)
        claims += ticket->client == client && ticket->lock == lock &&
                  ticket->claim.state != ZKL_CLAIM_OVER;
    for (const struct record *record = lock->queue; record; record = record->next) {
        if (record->session == client->link.session)
            EXPECT("leftovers", claims-- > 0, "c%d has more entries on %s than claims",
                   client->number, lock->name);
    }
}

static void check_no_turn_is_missed(const struct client *client, const struct lock *lock)
{
    for (const struct record *record = lock->queue; record && !is_blocked(record, NULL);
         record = record->next) {
        const struct ticket *holder = NULL;
        DL_SEARCH_SCALAR(tickets, holder, record, record);
        EXPECT("progress", holder || record->session != client->link.session,
               "c%d sleeps through its turn at %s%s", client->number, lock->name, record->key);
    }
}

/* Up to date, with nothing under way. After a refusal it may wait for a sync to try again. */
static bool is_at_rest(const struct client *client)
{
    const struct link *link = &client->link;
    return !link->open && link->attached && !link->down.messages && !link->late.messages &&
           zkl_core_can_send(&client->core) && !client->was_refused && !link->session->closing &&
           link->session->server == link->server &&
           ensemble_applied(link->server) == data.committed;
}

void check_rest(const struct client *client)
{
    if (!is_at_rest(client))
        return;
    for (const struct lock *lock = data.locks; lock < data.locks + world.name_count; lock++) {
        check_leftovers(client, lock);
        /* It may be waiting for its lease, or behind an entry of its own that has been evicted. */
        if (!client->core.ready && !world_has(FAULT_EVICTION))
            check_no_turn_is_missed(client, lock);
    }
}
