/* A service of which one copy runs at a time. Start several, and kill the leader.
 *
 *     ZKLOCK_URL=zk://localhost:2181 ./singleton host-a:8080
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zklock.h>

#define ELECTION "services/scheduler"

static void show_leader(zklock_client *client)
{
    zklock_queue *leader = NULL;
    if (zklock_leader(client, ELECTION, NULL, 5000, &leader) == ZKLOCK_OK && leader->count > 0)
        printf("standing by for %s\n", leader->entries[0]->note);
    zklock_free(leader);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: singleton ADDRESS");
    const char *address = argv[1];
    setlinebuf(stdout);

    /* The lease is how long the service is down after its leader dies. */
    zklock_config config = ZKLOCK_CONFIG_INIT;
    config.lease_ms = 4000;
    zklock_client *client = NULL;
    if (zklock_open(NULL, &config, &client) != ZKLOCK_OK)
        errx(1, "%s", zklock_last_error());

    for (;;) {
        show_leader(client);
        zklock_claim *claim = NULL;
        if (zklock_campaign(client, ELECTION, address, ZKLOCK_FOREVER, &claim) != ZKLOCK_OK)
            errx(1, "%s", zklock_last_error());
        printf("%s leads in term %" PRId64 "\n", address, zklock_token(claim));

        /* A leader that is cut off learns it here, before anyone else can be elected. */
        while (zklock_is_held(claim))
            usleep(100000); /* one round of the leader's work */
        printf("%s no longer leads\n", address);
        zklock_resign(claim, 0);
    }
}
