/* A store and its workers, with every way to hurt them. */
#include "faults/rig.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

int rig_draw(struct rig *rig, int bound)
{
    return (int)((int64_t)rand_r(&rig->seed) * bound / (RAND_MAX + INT64_C(1)));
}

/* == Faults of a worker == */

static void freeze_worker(struct rig *rig, int worker)
{
    if (rig->pids[worker])
        kill(rig->pids[worker], SIGSTOP);
}

static void kill_worker(struct rig *rig, int worker)
{
    if (!rig->pids[worker])
        return;
    kill(rig->pids[worker], SIGKILL);
    ck_assert_msg(child_wait(rig->pids[worker]) == 128 + SIGKILL, "worker %d failed", worker);
    rig->pids[worker] = 0;
}

/* == Faults of a link == */

static void stall_requests(struct proxy *proxy)
{
    proxy_stall(proxy, PROXY_REQUESTS);
}

static void stall_replies(struct proxy *proxy)
{
    proxy_stall(proxy, PROXY_REPLIES);
}

static void lose_request(struct proxy *proxy)
{
    proxy_lose(proxy, (struct proxy_loss){.flow = PROXY_REQUESTS});
}

static void lose_reply(struct proxy *proxy)
{
    proxy_lose(proxy, (struct proxy_loss){.flow = PROXY_REPLIES});
}

/* == Faults of a server == */

static void kill_server(struct rig *rig, int member)
{
    server_kill(rig->servers[member]);
    rig->store_died_ms = now_ms();
}

static void stop_server(struct rig *rig, int member)
{
    server_stop(rig->servers[member]);
}

static void freeze_server(struct rig *rig, int member)
{
    server_freeze(rig->servers[member]);
}

static void silence_server(struct rig *rig, int member)
{
    for (int worker = 0; worker < WORKERS; worker++)
        proxy_cut(rig->doors[worker][member]);
}

static void kill_every_server(struct rig *rig, int member)
{
    for (int i = 0; i < MEMBERS; i++)
        kill_server(rig, (member + i) % MEMBERS);
}

/* The faults that a store can have come first. */
enum target { WORKER, DOORS, SERVER, MEMBER, PEER_LINKS };

static const struct {
    const char *name;
    enum target target;
    void (*hurt)(struct rig *rig, int victim);
    void (*hurt_link)(struct proxy *proxy);
} faults[] = {
    {"client frozen", WORKER, freeze_worker, NULL},
    {"client killed", WORKER, kill_worker, NULL},
    {"client cut off", DOORS, NULL, proxy_cut},
    {"client's requests stalled", DOORS, NULL, stall_requests},
    {"client's replies stalled", DOORS, NULL, stall_replies},
    {"client refused", DOORS, NULL, proxy_refuse},
    {"request lost", DOORS, NULL, lose_request},
    {"reply lost", DOORS, NULL, lose_reply},
    {"server killed", SERVER, kill_server, NULL},
    {"server frozen", SERVER, freeze_server, NULL},
    {"server cut off from clients", SERVER, silence_server, NULL},
    {"server stopped", MEMBER, stop_server, NULL},
    {"all servers killed", MEMBER, kill_every_server, NULL},
    {"server cut off from peers", PEER_LINKS, NULL, proxy_cut},
    {"peer links stalled upstream", PEER_LINKS, NULL, stall_requests},
    {"peer links stalled downstream", PEER_LINKS, NULL, stall_replies},
    {"peer links broken at one end", PEER_LINKS, NULL, proxy_strand},
    {"peer links reset", PEER_LINKS, NULL, proxy_reset},
};

const char *rig_hurt(struct rig *rig)
{
    enum target last = rig->ensemble ? PEER_LINKS : rig->door_count ? SERVER : WORKER;
    int possible = 0;
    while (possible < COUNT(faults) && faults[possible].target <= last)
        possible++;
    int which = rig_draw(rig, possible), worker = rig_draw(rig, WORKERS);
    /* Half of a server's faults hit the leader. */
    int member = (rig->leader + rig_draw(rig, 4) % MEMBERS) % rig->server_count;
    switch (faults[which].target) {
    case WORKER:
        faults[which].hurt(rig, worker);
        break;
    case DOORS:
        for (int door = 0; door < rig->door_count; door++)
            faults[which].hurt_link(rig->doors[worker][door]);
        break;
    case SERVER:
    case MEMBER:
        faults[which].hurt(rig, member);
        break;
    case PEER_LINKS:
        ensemble_peer_links(rig->ensemble, member, faults[which].hurt_link);
        break;
    }
    return textf("%s: %d", faults[which].name, faults[which].target <= DOORS ? worker : member);
}

/* == Mending == */

static void mend_workers(struct rig *rig)
{
    for (int worker = 0; worker < WORKERS; worker++) {
        for (int door = 0; door < rig->door_count; door++)
            proxy_heal(rig->doors[worker][door]);
        rig->workers[worker].seed = (unsigned)rand_r(&rig->seed);
        if (rig->pids[worker])
            kill(rig->pids[worker], SIGCONT);
        else
            rig->pids[worker] = child_start(worker_main, &rig->workers[worker]);
    }
}

void rig_mend(struct rig *rig)
{
    mend_workers(rig);
    if (rig->ensemble) {
        rig->leader = ensemble_restore(rig->ensemble);
        return;
    }
    struct server *server = rig->servers[0];
    server_thaw(server);
    server_start(server);
    /* A Redis that has restarted waits out the longest possible lease, unless an operator who knows
     * the real ones says that they are over. */
    if (rig->store_died_ms && server->kind == SERVER_REDIS) {
        while (pause_before(rig->store_died_ms + LEASE_MS))
            continue;
        store_init_from_child(server);
    }
    rig->store_died_ms = 0;
}

static const char *url_for(struct rig *rig, int worker)
{
    struct proxy **doors = rig->doors[worker];
    for (int door = 0; door < rig->door_count; door++)
        doors[door] = proxy_new(rig->servers[door]->port);
    if (rig->ensemble)
        return ensemble_url_through(doors, MEMBERS);
    return server_url_at(rig->servers[0], rig->door_count ? proxy_port(doors[0]) : 0);
}

void rig_start(struct rig *rig, enum server_kind kind, struct arena *arena, unsigned seed)
{
    *rig = (struct rig){.seed = seed, .server_count = kind == SERVER_ZOOKEEPER ? MEMBERS : 1};
    rig->door_count = kind == SERVER_SQLITE ? 0 : rig->server_count;
    if (kind == SERVER_ZOOKEEPER) {
        rig->ensemble = ensemble_started();
        memcpy(rig->servers, rig->ensemble->servers, sizeof rig->servers);
    } else {
        rig->servers[0] = store_started(kind);
    }
    for (int i = 0; i < WORKERS; i++) {
        rig->workers[i] =
            (struct worker){.arena = arena, .index = i, .may_be_unsafe = kind == SERVER_REDIS};
        snprintf(rig->workers[i].url, URL_SIZE, "%s", url_for(rig, i));
    }
}

void rig_kill_workers(struct rig *rig)
{
    for (int worker = 0; worker < WORKERS; worker++)
        kill_worker(rig, worker);
}
