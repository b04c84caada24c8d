/* The threads that take locks, work under them and let them go. */
#include "sim.h"

struct user {
    struct client *client;
    struct timer timer;
    enum { USER_IDLE, USER_ACQUIRING, USER_WORKING, USER_RELEASING, USER_DONE } state;
    int rounds;  /* left before the faults heal */
    int64_t due; /* when it moves on, whatever happens */
    int next_name, names_left;
    struct ticket *tickets[NAMES_MAX];
    int ticket_count;
    bool final; /* this round comes after the faults, and waits for as long as it takes */
    struct change *change;
};

/* What the users of this world do now and then. Each is the odds against it, or 0 for never. */
struct habits {
    int try, timeout, cancel, max_hold, note, several, stock, long_hold;
};

struct ticket *tickets;
static struct user users[USERS_MAX];
static struct habits habits;
static int users_left;
static uint64_t claims_started;

static bool indulges(const struct user *user, int odds)
{
    return !user->final && odds && one_in(odds);
}

void user_wake(struct user *user)
{
    timer_hasten(&user->timer, world.now + any_span(world.latency));
}

static void start_claim(struct user *user)
{
    struct client *client = user->client;
    struct zkl_core *core = client_enter(client);
    struct ticket *ticket = real_calloc(1, sizeof *ticket);
    struct zkl_claim *claim = &ticket->claim;
    ticket->user = user;
    ticket->client = client;
    ticket->lock = &data.locks[user->next_name++];
    ticket->number = (int)(user - users);
    ticket->started = ++claims_started;
    ticket->started_step = world.step;
    ticket->told = ZKLOCK_PENDING;
    claim->kind = ticket->lock->kinds[below(3)];
    claim->is_try = indulges(user, habits.try);
    claim->due = indulges(user, habits.timeout) ? core->now + 1 + any_span(world.lease) : ZKL_NEVER;
    claim->max_hold = indulges(user, habits.max_hold) ? 1 + any_span(world.lease) : 0;
    claim->note = indulges(user, habits.note) ? "a note" : NULL;
    claim->thread = (uint64_t)below(3);
    ticket->wait_ends = claim->due;
    DL_APPEND(tickets, ticket);
    user->tickets[user->ticket_count++] = ticket;
    user->names_left--;
    user->state = USER_ACQUIRING;
    user->due = indulges(user, habits.cancel) ? world.now + any_span(world.lease) : ZKL_NEVER;

    TRACE("u%d of c%d asks for %s, kind %d%s", ticket->number, client->number, ticket->lock->name,
          claim->kind, claim->is_try ? ", a try" : "");
    zkl_claim_start(core, claim, ticket->lock->name);
    if (claim->state == ZKL_CLAIM_OVER) {
        check_news(ticket);
        user_wake(user);
    }
}

static void start_round(struct user *user)
{
    user->final = world.now >= world.heals_at;
    user->next_name = (int)below(world.name_count);
    user->names_left = indulges(user, habits.several) ? world.name_count - user->next_name : 1;
    start_claim(user);
}

static void release(struct user *user)
{
    for (int i = 0; i < user->ticket_count; i++) {
        struct ticket *ticket = user->tickets[i];
        if (!ticket->released)
            TRACE("u%d releases %s", ticket->number, ticket->lock->name);
        zkl_claim_release(client_enter(user->client), &ticket->claim);
        ticket->released = true;
    }
    user->state = USER_RELEASING;
    user->due = one_in(2) ? world.now : world.now + any_span(world.lease);
}

/* Users tend to come in rushes, since little goes wrong without contention. */
static int64_t next_visit(const struct user *user)
{
    int64_t rush = world.lease / 2;
    if (user->rounds <= 0)
        return zkl_later(world.heals_at, world.now) + any_span(rush);
    if (one_in(3))
        return world.now - world.now % rush + rush + any_span(4 * world.latency);
    return one_in(2) ? world.now : world.now + any_span(rush);
}

static void end_round(struct user *user)
{
    bool served = user->final && (user->tickets[0]->claim.token ||
                                  user->tickets[0]->claim.status == ZKLOCK_MISMATCH);
    while (user->ticket_count > 0) {
        struct ticket *ticket = user->tickets[--user->ticket_count];
        zkl_claim_forget(&ticket->claim);
        DL_DELETE(tickets, ticket);
        real_free(ticket);
    }
    user->rounds--;
    user->state = served ? USER_DONE : USER_IDLE;
    user->due = served ? ZKL_NEVER : next_visit(user);
    users_left -= served;
    /* A long queue can take many leases to get through its planned rounds, which are finite. */
    if (served || user->rounds >= 0)
        world.progress_at = zkl_later(world.progress_at, world.now);
}

static void acquire(struct user *user)
{
    struct ticket *ticket = user->tickets[user->ticket_count - 1];
    if (world.now >= user->due) {
        ticket->cancelled = true;
        zkl_claim_cancel(client_enter(user->client), &ticket->claim, ZKLOCK_CANCELLED, "cancelled");
    }
    if (ticket->claim.status == ZKLOCK_PENDING)
        return;
    check_threads(ticket);
    if (ticket->claim.status != ZKLOCK_OK) {
        release(user);
    } else if (user->names_left > 0) {
        start_claim(user);
    } else {
        bool lingers = world.now < world.heals_at && indulges(user, habits.long_hold);
        user->state = USER_WORKING;
        user->due = world.now + (lingers ? below(2 * world.lease) : any_span(8 * world.latency));
    }
}

/* A holder need not notice that it is lost, so it works on regardless. */
static void work(struct user *user)
{
    struct ticket *ticket = user->tickets[0];
    if (user->change) {
        user->due = change_step(user->change);
        if (user->due)
            return;
        user->change = NULL;
        user->due = world.now + any_span(world.latency);
    } else if (world.now < user->due) {
        return;
    } else if (ticket->claim.kind == ZKL_KIND_EXCLUSIVE && habits.stock && !user->final &&
               one_in(2)) {
        user->change = change_start(ticket);
    } else {
        release(user);
    }
}

static void act_once(struct user *user)
{
    switch (user->state) {
    case USER_IDLE:
        if (user->client->state == CLIENT_CLOSED)
            user->due = world.now + world.lease / 4;
        else if (world.now >= user->due)
            start_round(user);
        break;
    case USER_ACQUIRING:
        acquire(user);
        break;
    case USER_WORKING:
        work(user);
        break;
    case USER_RELEASING:
        if (world.now >= user->due || user->tickets[0]->claim.removal != ZKLOCK_PENDING)
            end_round(user);
        break;
    case USER_DONE:
        break;
    }
}

/* Sometimes makes several calls before the core next runs. */
static void act(void *data)
{
    struct user *user = data;
    do
        act_once(user);
    while (user->due <= world.now && !one_in(4));
    timer_hasten(&user->timer, user->due);
}

void users_abandon(const struct client *client)
{
    for (struct user *user = users; user < users + world.user_count; user++) {
        if (user->client != client || user->ticket_count == 0)
            continue;
        if (user->change)
            change_abandon(user->change);
        user->change = NULL;
        release(user);
        end_round(user);
        timer_set(&user->timer, user->due);
    }
}

bool users_are_done(void)
{
    return users_left == 0;
}

static int some_odds(void)
{
    return one_in(2) ? 0 : 2 + (int)below(6);
}

static void choose_kinds(struct lock *lock)
{
    enum { X = ZKL_KIND_EXCLUSIVE, S = ZKL_KIND_SHARED };
    static const int mixes[][3] = {{X, X, X}, {X, X, X}, {X, X, X}, {X, S, S}, {X, X, S},
                                   {1, 1, 1}, {2, 2, 2}, {3, 3, 3}, {2, 2, 3}, {2, S, X}};
    memcpy(lock->kinds, mixes[below(sizeof mixes / sizeof *mixes)], sizeof lock->kinds);
}

void users_start(void)
{
    bool crowd = world.user_count == USERS_MAX;
    int *odds[] = {&habits.try,  &habits.timeout, &habits.cancel, &habits.max_hold,
                   &habits.note, &habits.several, &habits.stock,  &habits.long_hold};
    for (size_t i = 0; i < sizeof odds / sizeof *odds; i++)
        *odds[i] = crowd ? 0 : some_odds();
    for (int i = 0; i < world.name_count; i++)
        choose_kinds(&data.locks[i]);
    tickets = NULL;
    users_left = world.user_count;
    for (struct user *user = users; user < users + world.user_count; user++) {
        *user = (struct user){.client = &clients[below(world.client_count)]};
        user->rounds = crowd ? 1 : 2 + (int)below(16);
        timer_init(&user->timer, act, user, &user->client->paused_until);
        timer_set(&user->timer, world.now + (crowd ? 0 : any_span(world.lease / 8)));
    }
}
