/* The baseline on ZooKeeper: one ephemeral node, which every waiter watches. */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zookeeper/zookeeper.h>

#include "module.h"
#include "store/zookeeper/config.h"
#include "util/containers.h"

struct connection {
    sem_t released;
    struct connection *next;
};

/* The threads of a process share one session. */
static const struct baseline_host *host;
static zhandle_t *session;
static struct zk_config config;
static int users;
static struct connection *connections; /* kept until the session closes, for late watch events */

struct path {
    char text[ZK_ROOT_MAX + 64];
};

static struct path path_of(int lock)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/zklock-bench-baseline-%d", config.root, lock);
    return path;
}

/* True for ZOK, false for the one expected error. */
static bool succeeded(int result, int expected)
{
    if (result != ZOK && result != expected)
        host->fail(zerror(result));
    return result == ZOK;
}

static void on_event(zhandle_t *handle, int type, int state, const char *path, void *context)
{
    (void)handle, (void)type, (void)state, (void)path;
    struct connection *connection = context;
    if (connection)
        sem_post(&connection->released);
}

static void open_session(void)
{
    char message[ZKL_MESSAGE_SIZE];
    if (zk_config_parse(&config, &host->config, message) != ZKLOCK_OK)
        host->fail(message);
    zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
    session = zookeeper_init(config.hosts, on_event, config.lease_ms, NULL, NULL, 0);
    if (!session)
        host->fail("cannot open a ZooKeeper session");
    const char *login = config.credentials;
    if (login)
        succeeded(zoo_add_auth(session, "digest", login, (int)strlen(login), NULL, NULL), ZOK);
    succeeded(zoo_exists(session, "/", 0, NULL), ZOK);
}

static struct connection *connect_to(const struct baseline_host *given)
{
    host = given;
    if (users++ == 0)
        open_session();
    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        host->fail("out of memory");
    sem_init(&connection->released, 0, 0);
    LL_PREPEND(connections, connection);
    return connection;
}

static void disconnect(struct connection *connection)
{
    if (--users > 0)
        return;
    zookeeper_close(session);
    struct connection *next = NULL;
    LL_FOREACH_SAFE (connections, connection, next)
        free(connection);
    connections = NULL;
    zk_config_clear(&config);
}

static int create(const char *path, int mode)
{
    return zoo_create(session, path, NULL, -1, &config.acl, mode, NULL, 0);
}

static void create_parents(struct path path)
{
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        succeeded(create(path.text, ZOO_PERSISTENT), ZNODEEXISTS);
        *slash = '/';
    }
}

static bool try_lock(struct connection *connection, int lock)
{
    (void)connection;
    int result = ZOK;
    while ((result = create(path_of(lock).text, ZOO_EPHEMERAL)) == ZNONODE)
        create_parents(path_of(lock));
    return succeeded(result, ZNODEEXISTS);
}

static void unlock(struct connection *connection, int lock)
{
    (void)connection;
    succeeded(zoo_delete(session, path_of(lock).text, -1), ZOK);
}

static void await_release(struct connection *connection, int lock)
{
    char data = 0;
    int size = sizeof data;
    int result = zoo_wget(session, path_of(lock).text, on_event, connection, &data, &size, NULL);
    if (succeeded(result, ZNONODE))
        sem_wait(&connection->released);
}

const struct baseline_module zklock_baseline_module = {
    .connect = connect_to,
    .disconnect = disconnect,
    .try_lock = try_lock,
    .unlock = unlock,
    .await_release = await_release,
};
