/* Private servers, run by tools/serve.
 *
 * Make a server in an unchecked fixture to share it among tests, or inside one test. Any test may
 * stop, freeze or start it. It is killed, and its directory removed, by server_free() or when the
 * process that made it and that process's children are gone, however they end. */
#ifndef SUPPORT_SERVER_H
#define SUPPORT_SERVER_H

#include <stdbool.h>

#include "support/agent.h"
#include "support/process.h"

enum server_kind {
    SERVER_ZOOKEEPER, /* grants leases from 0.4 to 60 s, and sweeps empty parents within 0.5 s */
    SERVER_REDIS,     /* with appendfsync always; grants nothing at first without store_init() */
    SERVER_POSTGRESQL,
    SERVER_PGBOUNCER, /* in transaction mode; needs the setting backend=PORT */
    SERVER_MARIADB,
    SERVER_MYSQL,  /* from $MYSQL_PREFIX */
    SERVER_SQLITE, /* a directory and a URL, with no process and no port */
};

enum { SERVER_SETTINGS_MAX = 24, URL_SIZE = 320 };

/* Tests may read the first four fields. */
struct server {
    enum server_kind kind;
    int port;
    char directory[256]; /* has "log", "data" and, for Redis and MySQL, the unix "socket" */
    char url[URL_SIZE];
    char settings[SERVER_SETTINGS_MAX][URL_SIZE];
    int setting_count;
    int reservation;
    bool kept;
    struct agent keeper;
};

/* Gives the kind's name in tools/serve. */
const char *server_kind_name(enum server_kind kind);

/* Finds a kind by that name. */
enum server_kind server_kind_named(const char *name);

/* Makes a server that is not yet running. */
struct server *server_new(enum server_kind kind);

/* Adds a KEY=VALUE setting for every later start. Of two for one key, the later counts. */
void server_set(struct server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Starts a server unless it is running, with the data that it had, and waits until it answers. */
void server_start(struct server *server);

/* Starts it without waiting. */
void server_launch(struct server *server);

/* Makes a server and starts it. */
struct server *server_started(enum server_kind kind);

/* Shuts it down in good order, and waits until it is gone. */
void server_stop(struct server *server);

/* Kills all its processes, and waits until they are gone. */
void server_kill(struct server *server);

/* Kills it and starts it. */
void server_restart(struct server *server);

/* Stops all its processes with SIGSTOP, and lets them go on. */
void server_freeze(struct server *server);
void server_thaw(struct server *server);

/* For the process that made the server. NULL is allowed. */
void server_free(struct server *server);

/* After a failure: prints the server's state, and keeps its directory when it ends. */
void server_post_mortem(struct server *server);

/* Gives the server's URL with another port, such as a proxy's, in a textf() buffer. */
const char *server_url_at(const struct server *server, int port);

/* Sends ZooKeeper a four-letter word. The reply lasts until this thread's next call, and is empty
 * if the server does not answer within two seconds. */
const char *server_word(const struct server *server, const char *word);

/* Tells whether ZooKeeper commits a write within five seconds. */
bool server_commits(const struct server *server);

/* Gives a figure from ZooKeeper's "mntr", such as zk_watch_count, or -1 if there is none. */
long server_metric(const struct server *server, const char *name);

#endif
