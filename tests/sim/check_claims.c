/* Checks what claims say, after every step and at every change, against the store's truth.
 *
 * A claim whose entry was evicted is excused from exclusion, order and tokens. No other is. */
#include "sim.h"

#define SLACK ZKL_MS

/* The rule is written out again here, so that a mistake in the core's cannot hide itself. */
static bool kinds_conflict(int kind, int other)
{
    return kind != other || kind == ZKL_KIND_EXCLUSIVE;
}

bool is_blocked(const struct record *record, const struct session *but)
{
    int kind = record->item.kind;
    int ahead = 0;
    for (const struct record *other = record->lock->queue; other != record; other = other->next) {
        if ((!but || other->session != but) &&
            (kinds_conflict(kind, other->item.kind) || ++ahead == kind))
            return true;
    }
    return false;
}

static int64_t clock_of(const struct ticket *ticket)
{
    return client_clock(ticket->client, world.now);
}

static int64_t remaining(const struct ticket *ticket)
{
    return zkl_claim_remaining(&ticket->client->core, &ticket->claim, clock_of(ticket));
}

static bool is_evicted(const struct ticket *ticket)
{
    return ticket->record->fate == FATE_EVICTED;
}

static bool has_outlasted_max_hold(const struct ticket *ticket)
{
    int64_t max_hold = ticket->claim.max_hold;
    return ticket->record && max_hold &&
           clock_of(ticket) >= client_clock(ticket->client, ticket->granted_at) + max_hold;
}

/* A holder may still be working after LOST, so its client must not give its turn away. */
static bool keeps_turn(const struct ticket *ticket)
{
    return ticket->record && !ticket->released && !has_outlasted_max_hold(ticket) &&
           ticket->client->state != CLIENT_CLOSING;
}

/* == After every step == */

static void check_exclusion(const struct ticket *holder)
{
    int kind = holder->claim.kind;
    int holders = 1;
    for (const struct ticket *other = holder->next; other; other = other->next) {
        if (other->lock != holder->lock || !other->record || is_evicted(other) || !remaining(other))
            continue;
        EXPECT("exclusion", !kinds_conflict(kind, other->claim.kind) && holders++ != kind,
               "u%d and u%d both hold %s", holder->number, other->number, holder->lock->name);
    }
}

/* What remains is a promise, so it must hold even if the leader never hears of the client again. */
static void check_lease(const struct ticket *holder, int64_t left)
{
    const struct record *record = holder->record;
    EXPECT("lease", !record->deleted || record->fate == FATE_FORGOTTEN,
           "u%d still holds %s, whose entry is gone", holder->number, holder->lock->name);
    int64_t sure = client_clock(holder->client, record->session->expires) - clock_of(holder);
    EXPECT("lease", left <= sure, "u%d counts on %" PRId64 " us more than its session has",
           holder->number, (left - sure) / 1000);
}

static void check_eviction_is_noticed(const struct ticket *holder)
{
    const struct client *client = holder->client;
    int64_t since =
        zkl_later(holder->granted_at, zkl_later(client->paused_until, client->short_of_memory_at));
    EXPECT("eviction", !holder->record->told, "u%d holds on after its eviction", holder->number);
    EXPECT("eviction",
           holder->record->watched || world.now < since + ZKL_OWN_WATCH_AFTER_MS * ZKL_MS + SLACK,
           "u%d does not watch its own entry", holder->number);
}

/* A client that is not paused must have been woken for whatever has run out of time. */
static void check_punctuality(const struct ticket *ticket)
{
    int64_t a_moment_ago = clock_of(ticket) - SLACK;
    if (ticket->released || world.now < ticket->client->paused_until + SLACK)
        return;
    if (ticket->told == ZKLOCK_PENDING)
        EXPECT("timeout", a_moment_ago < ticket->wait_ends, "u%d waits too long", ticket->number);
    else if (ticket->told == ZKLOCK_OK)
        EXPECT("timeout", zkl_claim_remaining(&ticket->client->core, &ticket->claim, a_moment_ago),
               "u%d has not been told that its hold is over", ticket->number);
}

static void check_holder(struct ticket *ticket)
{
    int64_t left = remaining(ticket);
    EXPECT("turn", ticket->record->fate != FATE_REMOVED || !keeps_turn(ticket),
           "u%d's entry was removed before its release", ticket->number);
    if (left == 0) {
        ticket->seen_over = true;
        return;
    }
    int64_t held = clock_of(ticket) - client_clock(ticket->client, ticket->granted_at);
    EXPECT("final", !ticket->seen_over && ticket->told == ZKLOCK_OK && !ticket->released,
           "u%d holds again", ticket->number);
    EXPECT("timeout", !ticket->claim.max_hold || held + left <= ticket->claim.max_hold,
           "u%d may outlast max_hold", ticket->number);
    check_eviction_is_noticed(ticket);
    if (!is_evicted(ticket)) {
        check_exclusion(ticket);
        check_lease(ticket, left);
    }
}

void check_claims(void)
{
    for (struct ticket *ticket = tickets; ticket; ticket = ticket->next) {
        if (ticket->record)
            check_holder(ticket);
        check_punctuality(ticket);
    }
}

/* == At a grant == */

/* Only an eviction may send a claim behind a younger one of its own client. */
static void check_local_order(const struct ticket *ticket)
{
    for (const struct ticket *older = tickets; older != ticket; older = older->next) {
        if (older->client != ticket->client || older->lock != ticket->lock || older->released)
            continue;
        bool conflict = kinds_conflict(older->claim.kind, ticket->claim.kind);
        EXPECT("order", older->told != ZKLOCK_PENDING || !conflict || world_has(FAULT_EVICTION),
               "u%d is granted %s before u%d", ticket->number, ticket->lock->name, older->number);
        EXPECT("turn", !keeps_turn(older) || !conflict || older->record->deleted,
               "u%d is granted %s while u%d may still be working", ticket->number,
               ticket->lock->name, older->number);
    }
}

static void check_group(const struct ticket *ticket)
{
    struct record *record = ticket->record;
    int place = (int)(ticket->claim.token % ZKL_GROUP_MAX);
    EXPECT("order", ticket->started_step <= record->sent_step && place < record->claims,
           "u%d joined %s after it was sent", ticket->number, record->key);
    EXPECT("order", ticket->started > record->last_started, "u%d's turn in %s is out of order",
           ticket->number, record->key);
    record->last_started = ticket->started;
    tally.grouped += place > 0;
}

static void check_token(const struct ticket *ticket)
{
    struct lock *lock = ticket->lock;
    int64_t token = ticket->claim.token;
    bool exclusive = ticket->claim.kind == ZKL_KIND_EXCLUSIVE;
    EXPECT("tokens", token > (exclusive ? lock->top_token : lock->top_exclusive_token),
           "u%d's token for %s is no larger than an earlier one", ticket->number, lock->name);
    lock->top_token = zkl_later(lock->top_token, token);
    if (exclusive)
        lock->top_exclusive_token = token;
}

static void check_grant(struct ticket *ticket)
{
    struct record *record = ticket->lock->history;
    while (record && record->item.rank != ticket->claim.token / ZKL_GROUP_MAX)
        record = record->newer;
    if (!record || !record_is_of(record, ticket->client)) {
        violated("tokens", "u%d's token is not from an entry of its client", ticket->number);
        return;
    }
    ticket->record = record;
    ticket->granted_at = world.now;
    tally.grants++;
    EXPECT("verdict", !record->condemned || world_has(FAULT_MEMORY),
           "u%d is granted despite a mismatch", ticket->number);
    /* Where nothing has gone wrong, a hold must start with enough for an outage of a third. */
    int64_t least = ticket->client->core.lease.length / (world.untroubled ? 3 : 6);
    EXPECT("lease", remaining(ticket) >= least || remaining(ticket) == ticket->claim.max_hold,
           "u%d is granted with little of its lease left", ticket->number);
    check_group(ticket);
    if (is_evicted(ticket))
        return;
    check_token(ticket);
    check_local_order(ticket);
    /* The client's own entries ahead may be on their way out. If one is not, tokens will show. */
    EXPECT("order", record->deleted || !is_blocked(record, record->session),
           "u%d is granted %s past others", ticket->number, ticket->lock->name);
}

/* == At any other change == */

/* Whether the entry could be the one that was sent for the claim. */
static bool may_be_for(const struct record *record, const struct ticket *ticket)
{
    return record_is_of(record, ticket->client) && record->item.kind == ticket->claim.kind &&
           record->sent_step >= ticket->started_step;
}

static bool was_busy(const struct ticket *ticket)
{
    for (const struct record *record = ticket->lock->history; record; record = record->newer) {
        if (may_be_for(record, ticket) && record->born_blocked)
            return true;
    }
    return world.now <= data.grants_from;
}

static bool met_mismatch(const struct ticket *ticket)
{
    for (const struct record *record = ticket->lock->history; record; record = record->newer) {
        if (record->item.mismatch &&
            (!record->deleted || record->deleted_step >= ticket->started_step))
            return true;
        if (may_be_for(record, ticket) && ticket->claim.kind > 0 && record->born_mixed)
            return true;
    }
    return false;
}

static bool may_be_lost(const struct ticket *ticket)
{
    if (ticket->record)
        return !world.gentle || has_outlasted_max_hold(ticket);
    for (const struct record *record = ticket->lock->history; record; record = record->newer) {
        if (may_be_for(record, ticket) && record->deleted && record->fate != FATE_REMOVED)
            return true;
    }
    return false;
}

static bool is_true(const struct ticket *ticket, zklock_status status)
{
    const struct client *client = ticket->client;
    bool refused = client->refused_step >= ticket->started_step;
    switch (status) {
    case ZKLOCK_BUSY:
        return ticket->claim.is_try && was_busy(ticket);
    case ZKLOCK_MISMATCH:
        return met_mismatch(ticket);
    case ZKLOCK_TIMEOUT:
    case ZKLOCK_UNAVAILABLE:
        return clock_of(ticket) >= ticket->wait_ends &&
               (status == ZKLOCK_TIMEOUT) == (client->link.state == LINK_UP);
    case ZKLOCK_CANCELLED:
        return ticket->cancelled || client->state != CLIENT_OPEN;
    case ZKLOCK_LOST:
        return client->state == CLIENT_CLOSING || may_be_lost(ticket);
    case ZKLOCK_DENIED:
        return refused || (client->refused_step && client->link.state != LINK_UP);
    case ZKLOCK_UNSAFE:
        return refused;
    case ZKLOCK_NOMEM:
        return refused || client->short_of_memory_at == world.now;
    default:
        return false;
    }
}

void check_news(struct ticket *ticket)
{
    zklock_status status = ticket->claim.status;
    TRACE("u%d on %s: status %d, %s", ticket->number, ticket->lock->name, status,
          ticket->claim.why);
    EXPECT("final",
           !ticket->released && (ticket->told == ZKLOCK_PENDING ||
                                 (ticket->told == ZKLOCK_OK && status == ZKLOCK_LOST)),
           "u%d is told status %d after %d", ticket->number, status, ticket->told);
    ticket->told = status;
    tally.losses += status == ZKLOCK_LOST;
    allow_lists(ticket->client, ticket->lock);
    if (status == ZKLOCK_OK)
        check_grant(ticket);
    else
        EXPECT("verdict", is_true(ticket, status), "u%d is told status %d without cause: %s",
               ticket->number, status, ticket->claim.why);
}

/* Reentrancy and deadlock detection rest on finding the claims whose turn a thread has. */
void check_threads(const struct ticket *ticket)
{
    int expected = 0;
    int count = 0;
    for (const struct ticket *other = tickets; other; other = other->next)
        expected += other->client == ticket->client && other->lock == ticket->lock &&
                    other->claim.thread == 1 && other->record &&
                    other->claim.state != ZKL_CLAIM_OVER;
    const struct zkl_claim *found =
        zkl_claim_of_thread(&ticket->client->core, ticket->lock->name, 1, &count);
    EXPECT("threads",
           found ? found->thread == 1 && strcmp(zkl_claim_name(found), ticket->lock->name) == 0 &&
                       (found->kind <= 0 || count == expected)
                 : expected == 0,
           "a thread has %d turns on %s, not %d", expected, ticket->lock->name, count);
}
