/* Short ways through the public API, for steps that a test needs but is not about. Each fails the
 * test if its step fails. */
#ifndef SUPPORT_CLIENTS_H
#define SUPPORT_CLIENTS_H

#include <zklock.h>

#include "support/server.h"

/* Options in place: OPTIONS(.mode = ZKLOCK_SHARED). */
#define OPTIONS(...) (&(zklock_options){.size = sizeof(zklock_options), __VA_ARGS__})

/* Settings in place: CONFIG(.lease_ms = 2000). */
#define CONFIG(...) (&(zklock_config){.size = sizeof(zklock_config), __VA_ARGS__})

/* Opens a client and waits until it is connected. A lease of 0 is the default. With TEST_LOG set,
 * the client's log goes to stderr. */
zklock_client *client_open(const char *url, int lease_ms);

/* The same, without the wait. */
zklock_client *client_begin(const char *url, int lease_ms);

/* Closes a client and waits for the store to confirm. */
void client_close(zklock_client *client);

/* Fails unless a new client is turned away with this status, and with an error that has this text
 * and not the word "secret". */
void assert_turned_away(const char *url, zklock_status status, const char *text);

zklock_stats client_stats(zklock_client *client);

/* Calls zklock_init(), after which a fallback store that has just started grants at once. */
void store_init(const char *url);

/* The same, leaving no thread in this process. */
void store_init_from_child(struct server *server);

/* Starts a server that is ready to grant locks. */
struct server *store_started(enum server_kind kind);

/* Acquires a lock. options may be NULL. */
zklock_claim *hold(zklock_client *client, const char *name, const zklock_options *options);

/* Requests a lock, and waits until the store shows one more claim in its queue. Nobody else may
 * join or leave meanwhile. */
zklock_claim *enqueue(zklock_client *client, const char *name, const zklock_options *options);

/* Releases a claim that was not lost, and waits for the store to confirm. */
void release(zklock_claim *claim);

/* Checks that successor waits while holder holds, releases holder, and checks that successor is
 * granted with a larger token. */
void pass_on(zklock_claim *holder, zklock_claim *successor);

/* Waits for successor's grant, and checks that holder, which is out of touch, knew first and
 * was never promised more. */
void await_takeover(zklock_claim *holder, zklock_claim *successor);

/* Tries for a lock, and releases it if that worked. */
zklock_status try_once(zklock_client *client, const char *name, const zklock_options *options);

/* Counts the claims that the entries of a name's queue were made for. */
int claims_queued(zklock_client *client, const char *name);

/* Counts the entries in a name's queue. */
int queue_length(zklock_client *client, const char *name);

#endif
