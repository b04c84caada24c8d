/* One ZooKeeper server for a program's tests, and an operator's own session on it. */
#ifndef ZOOKEEPER_OPERATOR_H
#define ZOOKEEPER_OPERATOR_H

#include <zookeeper/zookeeper.h>

#include "support/support.h"

enum { LONGEST_LEASE_MS = 60000 };

extern struct server *server;

/* A plain libzookeeper handle, and two clients of the library with the longest lease. */
extern zhandle_t *zk;
extern zklock_client *a, *b;

/* A third client, which reaches the server through the proxy. A test opens it if it needs it. */
extern zklock_client *remote;
extern struct proxy *proxy;
void open_remote(int lease_ms);
void close_remote(void);

/* Makes a suite of one test case, whose tests start with zk, a and b open on `server`. */
Suite *operator_suite(const char *title, TCase **tests);

/* Makes a node, and its missing ancestors, open to all. */
void node_make(const char *path, int mode);

bool node_exists(const char *path);

/* Gives the path of a node's child, in a textf() buffer. It must have just one. */
const char *only_child(const char *path);

/* Waits until the server gives a figure of its "mntr". */
long metric(const char *name);

#endif
