/* The faults that strike at some moment, and other libraries' entries. Each ends by itself. */
#include "sim.h"

struct foreigner {
    struct timer timer;
    struct record *record;
};

static struct timer timer;
static struct foreigner foreigners[3];
static struct client *victim;
static int64_t calm_until;

/* Often long enough to end a session. */
static int64_t some_time(void)
{
    return one_in(2) ? below(world.lease * 3 / 2) : any_span(world.lease);
}

static void disconnect(struct link *link)
{
    link_cut(link);
}

static void silence(struct link *link)
{
    int64_t span = some_time();
    int64_t ways = 1 + below(3);
    pipe_stall(&link->up, ways & 1 ? span : 0);
    pipe_stall(&link->down, ways & 2 ? span : 0);
    if (one_in(2))
        link->unreachable_until = world.now + span;
}

static void outage(struct link *link)
{
    link->unreachable_until = world.now + some_time();
    link_cut(link);
}

/* A client that has just woken is the hardest case for a lease, so the next fault may come then. */
static void pause_client(struct link *link)
{
    link->client->paused_until = zkl_later(link->client->paused_until, world.now + some_time());
    if (one_in(2))
        timer_set(&timer, link->client->paused_until + below(16 * world.latency));
}

/* The client may be on the same side of the cut as its server, with no other within reach. */
static void cut_follower(struct link *link)
{
    int64_t span = some_time();
    int64_t ways = below(4);
    if (ways == 0)
        ensemble_restart_follower(link->server);
    ensemble_stall_follower(link->server, ways & 1 ? span : 0, ways & 2 ? span : 0);
    if (!one_in(4))
        link->unreachable_until = world.now + span;
}

static void depose_leader(struct link *link)
{
    int64_t span = some_time();
    ensemble_depose_leader(any_span(world.lease), span);
    if (one_in(2))
        link->unreachable_until = world.now + span;
}

static void evict(struct link *link)
{
    (void)link;
    struct record *record = data.locks[below(world.name_count)].queue;
    while (record && record->next && one_in(3))
        record = record->next;
    if (!record)
        return;
    record_delete(record, FATE_EVICTED);
    ensemble_publish();
}

/* A fallback store restarts empty, and holds off until every lease that it forgot has run out. */
static void forget_sessions(struct link *link)
{
    (void)link;
    if (!world.renews)
        return;
    for (int i = 0; i < world.client_count; i++)
        link_cut(&clients[i].link);
    while (data.sessions)
        session_end(data.sessions, FATE_FORGOTTEN);
    data.grants_from = world.now + world.lease;
    ensemble_publish();
}

static void close_client(struct link *link)
{
    if (one_in(3))
        client_crash(link->client);
    else
        client_close(link->client);
}

static void foreigner_leaves(void *data)
{
    struct foreigner *foreigner = data;
    if (!foreigner->record->deleted)
        record_delete(foreigner->record, FATE_REMOVED);
    foreigner->record = NULL;
    ensemble_publish();
}

static void foreigner_joins(const char *mismatch)
{
    struct foreigner *foreigner = &foreigners[below(3)];
    struct lock *lock = &data.locks[below(world.name_count)];
    if (foreigner->record)
        return;
    foreigner->record = record_append(lock, NULL, one_in(4) ? ZKL_KIND_EXCLUSIVE : lock->kinds[1]);
    foreigner->record->item.mismatch = mismatch;
    timer_set(&foreigner->timer, world.now + any_span(world.lease));
    ensemble_publish();
}

static void friendly_entry(struct link *link)
{
    (void)link;
    foreigner_joins(NULL);
}

static void mismatching_entry(struct link *link)
{
    (void)link;
    foreigner_joins("its owner would walk past our entries");
}

static const struct {
    const char *name;
    void (*strike)(struct link *link);
} timed_faults[FAULT_TIMED_COUNT] = {
    [FAULT_DISCONNECT] = {"disconnect", disconnect},
    [FAULT_SILENCE] = {"silent link", silence},
    [FAULT_OUTAGE] = {"outage", outage},
    [FAULT_PAUSE] = {"pause", pause_client},
    [FAULT_FOLLOWER] = {"follower cut off", cut_follower},
    [FAULT_ELECTION] = {"leader cut off", depose_leader},
    [FAULT_EVICTION] = {"eviction", evict},
    [FAULT_AMNESIA] = {"store restart", forget_sessions},
    [FAULT_CLOSE] = {"close", close_client},
    [FAULT_FOREIGNER] = {"foreign entry", friendly_entry},
    [FAULT_MISMATCH] = {"mismatching entry", mismatching_entry},
};

/* What must cost no hold: a short outage or election, or one server going silent. */
static void strike_gently(struct link *link)
{
    int64_t span = below(world.lease / 3);
    int64_t choice = below(4);
    TRACE("FAULT at c%d: gentle %" PRId64, link->client->number, choice);
    if (choice == 0) {
        link->unreachable_until = world.now + span;
        link_cut(link);
    } else if (choice == 1) {
        pipe_stall(&link->down, world.lease);
    } else if (choice == 2) {
        ensemble_stall_follower(link->server, world.lease, world.lease);
    } else {
        ensemble_depose_leader(span, 0);
    }
    tally.faults++;
    world.untroubled = false;
    calm_until = world.now + 2 * world.lease;
    timer_set(&timer, calm_until + below(world.lease));
}

static void strike(void *unused)
{
    (void)unused;
    if (world.now >= world.heals_at)
        return;
    struct link *link = &victim->link;
    if (one_in(2))
        victim = &clients[below(world.client_count)];
    if (world.gentle) {
        strike_gently(link);
        return;
    }
    timer_set(&timer, world.now + below(world.lease));
    if (world.faults % (1U << FAULT_TIMED_COUNT) == 0)
        return;
    enum fault fault = 0;
    do
        fault = (enum fault)below(FAULT_TIMED_COUNT);
    while (!world_has(fault));
    TRACE("FAULT at c%d: %s", link->client->number, timed_faults[fault].name);
    tally.faults++;
    timed_faults[fault].strike(link);
}

void faults_tempt(struct client *client)
{
    /* A gentle world has few faults, and saves them for when a lease has run low. */
    bool low = client->core.lease.deadline - client->core.now < world.lease / 3;
    if (world.gentle ? !low || world.now < calm_until : !one_in(world.fault_odds))
        return;
    victim = client;
    timer_hasten(&timer, world.now + below(4 * world.latency));
}

void faults_start(void)
{
    victim = clients;
    calm_until = 0;
    timer_init(&timer, strike, NULL, NULL);
    timer_set(&timer, world.now + below(world.gentle ? 3 * world.lease : world.lease));
    for (int i = 0; i < 3; i++) {
        foreigners[i].record = NULL;
        timer_init(&foreigners[i].timer, foreigner_leaves, &foreigners[i], NULL);
    }
}
