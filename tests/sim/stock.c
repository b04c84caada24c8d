/* Takes and gives stock through the fenced value, and checks each outcome against the store. */
#include "core/value.h"
#include "sim.h"

struct change {
    struct zkl_update update;
    struct ticket *ticket; /* until it is over */
    int64_t token;
    int64_t amount;
    int64_t deadline;
    const struct version *first_version;
    struct errand *errand; /* the open request */
    int writes;            /* that the store has accepted */
    bool was_in_doubt;
    bool excused; /* it was timed out, closed or denied */
    bool failed;  /* it said that nothing was written */
};

/* A request outlives a change that gives up on it. */
struct errand {
    struct zkl_call call;
    struct change *change;
};

static struct stock stock_in(const void *bytes, size_t size)
{
    struct stock stock = {0};
    if (size >= sizeof stock)
        memcpy(&stock, (const char *)bytes + size - sizeof stock, sizeof stock);
    return stock;
}

void check_write(struct lock *lock, const struct version *version)
{
    struct stock stock;
    memcpy(&stock, (const char *)version->data + version->size - sizeof stock, sizeof stock);
    struct change *change = stock.change;
    TRACE("store: the stock of %s is %" PRId64, lock->name, stock.count);
    EXPECT("stock", ++change->writes == 1, "a change of %s was written twice", lock->name);
    EXPECT("stock", !change->failed, "a change of %s was written after it failed", lock->name);
    EXPECT("stock", stock.count == lock->stock + change->amount && stock.count >= 0,
           "%s went from %" PRId64 " to %" PRId64 " by a change of %" PRId64, lock->name,
           lock->stock, stock.count, change->amount);
    EXPECT("stock", !version->older || version->older->transaction > 1,
           "a value of %s in another format was overwritten", lock->name);
    EXPECT("fence", change->token >= lock->writer_token, "a superseded holder wrote %s",
           lock->name);
    lock->stock = stock.count;
    lock->writer_token = change->token;
    tally.writes++;
}

static bool was_ever_short(const struct change *change)
{
    for (const struct version *version = change->ticket->lock->value; version;
         version = version->older) {
        if (stock_in(version->data, version->size).count + change->amount < 0)
            return true;
        if (version == change->first_version)
            return false;
    }
    return true;
}

static void finish(struct change *change)
{
    const struct ticket *ticket = change->ticket;
    zklock_status status = change->update.status;
    bool deposed = ticket->record->deleted || ticket->claim.state == ZKL_CLAIM_OVER;
    TRACE("u%d's change of %" PRId64 " ends with status %d", ticket->number, change->amount,
          status);
    if (status == ZKLOCK_UNKNOWN)
        EXPECT("unknown", change->excused || deposed, "u%d got UNKNOWN with its entry in place: %s",
               ticket->number, change->update.why);
    else
        EXPECT("stock", change->writes == (status == ZKLOCK_OK),
               "u%d got status %d after %d writes", ticket->number, status, change->writes);
    EXPECT("stock", status != ZKLOCK_SOLD_OUT || deposed || was_ever_short(change),
           "u%d got SOLD_OUT with enough in stock", ticket->number);
    change->failed = status != ZKLOCK_OK && status != ZKLOCK_UNKNOWN;
    tally.unknown += status == ZKLOCK_UNKNOWN;
    tally.settled += change->was_in_doubt && status != ZKLOCK_UNKNOWN;
    zkl_update_finish(&change->update);
    change->ticket = NULL;
}

static void answered(struct zkl_core *core, struct zkl_call *call, const struct zkl_reply *reply)
{
    (void)core;
    struct change *change = ZKL_CONTAINER_OF(call, struct errand, call)->change;
    if (!change->ticket)
        return;
    change->errand = NULL;
    change->excused |= reply->outcome == ZKL_REFUSED && reply->status != ZKLOCK_NOMEM;
    zkl_update_answer(&change->update, reply);
    change->was_in_doubt |= change->update.in_doubt;
    user_wake(change->ticket->user);
}

static void ask(struct zkl_core *core, struct change *change)
{
    struct errand *errand = NEW(struct errand);
    if (!zkl_update_request(core, &change->update, &errand->call.request))
        return;
    errand->change = change;
    errand->call.done = answered;
    errand->call.request.name = change->ticket->lock->name;
    change->errand = errand;
    zkl_core_send(core, &errand->call);
}

static void decide(struct zkl_core *core, struct change *change)
{
    const struct zkl_value *value = change->update.current;
    struct stock stock = stock_in(value->bytes + value->header, value->size - value->header);
    stock = (struct stock){stock.count + change->amount, change};
    if (stock.count < 0)
        zkl_update_keep(&change->update, ZKLOCK_SOLD_OUT, "sold out");
    else
        zkl_update_write(core, &change->update, &stock, sizeof stock);
}

static void give_up(struct change *change, zklock_status status)
{
    if (change->update.step == ZKL_UPDATE_DONE)
        return;
    if (change->errand)
        zkl_update_answer(&change->update, &(struct zkl_reply){.outcome = ZKL_IN_DOUBT});
    change->excused = true;
    zkl_update_fail(&change->update, status, "given up");
}

struct change *change_start(struct ticket *ticket)
{
    struct change *change = NEW(struct change);
    change->ticket = ticket;
    change->token = ticket->claim.token;
    change->amount = below(7) - 3;
    change->deadline = one_in(4) ? world.now + any_span(world.lease) : ZKL_NEVER;
    change->first_version = ticket->lock->value;
    zkl_update_start(client_enter(ticket->client), &change->update, &ticket->claim, one_in(4));
    return change;
}

int64_t change_step(struct change *change)
{
    struct zkl_core *core = client_enter(change->ticket->client);
    if (world.now >= change->deadline)
        give_up(change, ZKLOCK_TIMEOUT);
    if (change->update.step == ZKL_UPDATE_CHANGE)
        decide(core, change);
    if (change->update.step == ZKL_UPDATE_ASK && !change->errand && zkl_core_can_send(core))
        ask(core, change);
    if (change->update.step == ZKL_UPDATE_DONE) {
        finish(change);
        return 0;
    }
    return zkl_earlier(change->deadline, change->errand ? ZKL_NEVER : world.now + world.lease / 16);
}

void change_abandon(struct change *change)
{
    give_up(change, ZKLOCK_CANCELLED);
    finish(change);
}
