/* Three ZooKeeper servers, with a proxy on every link. */
#include "support/ensemble.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/port.h"
#include "support/wait.h"

enum { TICK_MS = 200 };

/* Each member has its own list of peers, in which the others are proxies. */
static void configure(struct ensemble *ensemble, int member, int ports[MEMBERS][2])
{
    struct server *server = ensemble->servers[member];
    server_set(server, "myid=%d", member + 1);
    server_set(server, "tickTime=%d", TICK_MS);
    server_set(server, "initLimit=%d", ENSEMBLE_SYNC_LIMIT_MS / TICK_MS);
    server_set(server, "syncLimit=%d", ENSEMBLE_SYNC_LIMIT_MS / TICK_MS);
    server_set(server, "-Dzookeeper.fastleader.maxNotificationInterval=1000");
    for (int peer = 0; peer < MEMBERS; peer++) {
        int dialled[2] = {ports[peer][0], ports[peer][1]};
        for (int use = 0; use < 2 && peer != member; use++) {
            ensemble->links[member][peer][use] = proxy_new(ports[peer][use]);
            dialled[use] = proxy_port(ensemble->links[member][peer][use]);
        }
        /* A follower dials again if its leader is not listening yet, but gives up after a reset. */
        if (peer != member)
            proxy_wait_for_target(ensemble->links[member][peer][0], 500);
        server_set(server, "server.%d=127.0.0.1:%d:%d", peer + 1, dialled[0], dialled[1]);
    }
}

const char *ensemble_url_through(struct proxy *const *doors, int count)
{
    const char *url = "zk://";
    for (int i = 0; i < count; i++)
        url = textf("%s127.0.0.1:%d%s", url, proxy_port(doors[i]), i + 1 < count ? "," : "/zklock");
    return url;
}

struct ensemble *ensemble_started(void)
{
    struct ensemble *ensemble = shared_memory(sizeof *ensemble);
    int ports[MEMBERS][2];
    for (int member = 0; member < MEMBERS; member++) {
        ensemble->servers[member] = server_new(SERVER_ZOOKEEPER);
        ensemble->doors[member] = proxy_new(ensemble->servers[member]->port);
        for (int use = 0; use < 2; use++)
            ensemble->reservations[member][use] = port_reserve(&ports[member][use]);
    }
    for (int member = 0; member < MEMBERS; member++)
        configure(ensemble, member, ports);
    snprintf(ensemble->url, URL_SIZE, "%s", ensemble_url_through(ensemble->doors, MEMBERS));
    ensemble_restore(ensemble);
    return ensemble;
}

void ensemble_free(struct ensemble *ensemble)
{
    for (int member = 0; member < MEMBERS; member++) {
        server_free(ensemble->servers[member]);
        proxy_free(ensemble->doors[member]);
        for (int use = 0; use < 2; use++) {
            close(ensemble->reservations[member][use]);
            for (int peer = 0; peer < MEMBERS; peer++)
                proxy_free(ensemble->links[member][peer][use]);
        }
    }
    munmap(ensemble, sizeof *ensemble);
}

static bool leads(const struct ensemble *ensemble, int member)
{
    return strstr(server_word(ensemble->servers[member], "srvr"), "Mode: leader");
}

static int find_leader(const struct ensemble *ensemble)
{
    int64_t deadline = now_ms() + PATIENCE_MS;
    do {
        for (int member = 0; member < MEMBERS; member++)
            if (leads(ensemble, member))
                return member;
        sleep_ms(50);
    } while (now_ms() < deadline);
    die("the ensemble has no leader");
}

void ensemble_peer_links(struct ensemble *ensemble, int member, void (*apply)(struct proxy *))
{
    for (int peer = 0; peer < MEMBERS; peer++) {
        for (int use = 0; use < 2 && peer != member; use++) {
            apply(ensemble->links[member][peer][use]);
            apply(ensemble->links[peer][member][use]);
        }
    }
}

static void start_members(struct ensemble *ensemble)
{
    for (int member = 0; member < MEMBERS; member++)
        server_launch(ensemble->servers[member]);
    for (int member = 0; member < MEMBERS; member++)
        server_start(ensemble->servers[member]);
}

/* ZooKeeper 3.8.0 can jam while every member says that it serves. A follower that rejoins may
 * acknowledge an open proposal before it acknowledges its leader, and the leader takes the one for
 * the other. If both followers do so, nothing is committed again until there is a new leader. */
int ensemble_restore(struct ensemble *ensemble)
{
    for (int member = 0; member < MEMBERS; member++) {
        proxy_heal(ensemble->doors[member]);
        ensemble_peer_links(ensemble, member, proxy_heal);
        server_thaw(ensemble->servers[member]);
    }
    for (int attempt = 0; attempt < 5; attempt++) {
        start_members(ensemble);
        int leader = find_leader(ensemble);
        if (server_commits(ensemble->servers[leader]))
            return leader;
        if (leads(ensemble, leader)) {
            dprintf(STDOUT_FILENO, "server %d leads but commits nothing: restarting it\n", leader);
            server_kill(ensemble->servers[leader]);
        }
    }
    die("the ensemble commits nothing");
}
