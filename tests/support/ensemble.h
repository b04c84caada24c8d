/* Three ZooKeeper servers, with a proxy on every link. */
#ifndef SUPPORT_ENSEMBLE_H
#define SUPPORT_ENSEMBLE_H

#include "support/proxy.h"
#include "support/server.h"

enum { MEMBERS = 3 };

/* A member that hears nothing from its peers goes on serving clients for this long. */
enum { ENSEMBLE_SYNC_LIMIT_MS = 6000 };

struct ensemble {
    struct server *servers[MEMBERS];
    struct proxy *doors[MEMBERS]; /* in front of each member's client port */
    /* [from][to][0] carries the quorum traffic that `from` dials, and [1] the elections. */
    struct proxy *links[MEMBERS][MEMBERS][2];
    int reservations[MEMBERS][2];
    char url[URL_SIZE]; /* through all three doors */
};

/* Starts an ensemble, and waits until every member serves. */
struct ensemble *ensemble_started(void);

void ensemble_free(struct ensemble *ensemble);

/* Gives a URL that lists these proxies, in a textf() buffer. */
const char *ensemble_url_through(struct proxy *const *doors, int count);

/* Applies proxy_cut(), proxy_heal() or the like to every link between a member and its peers.
 * Votes can still get through: a server that is asked to dial back does so directly. */
void ensemble_peer_links(struct ensemble *ensemble, int member, void (*apply)(struct proxy *));

/* Heals every link, thaws and starts every member, and waits until all serve and writes are
 * committed. Gives the leader's index. */
int ensemble_restore(struct ensemble *ensemble);

#endif
