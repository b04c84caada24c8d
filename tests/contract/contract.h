/* The contract suite: what zklock.h promises, tested alike on every store. */
#ifndef CONTRACT_H
#define CONTRACT_H

#include "support/support.h"

enum {
    SHORT_LEASE_MS = 2000, /* for tests that wait for a lease to run out */
    LONG_LEASE_MS = 45000, /* for those in which neither that nor a renewal may play a part */
};

#define SHARED OPTIONS(.mode = ZKLOCK_SHARED)

extern struct server *store;

/* Three clients, each with its own session. */
extern zklock_client *a, *b, *c;

/* A name that no other test uses. When a test ends, nothing may be queued at it or under it. */
extern char name[32];

/* Gives a name under `name`, in a textf() buffer. */
const char *name_of(const char *leaf);

/* A fourth client, which reaches the store through the proxy. A test opens it if it needs it. */
extern zklock_client *remote;
extern struct proxy *proxy;
void open_remote(int lease_ms);

/* False for a store that is a file, where there is no link to break. */
bool store_has_link(void);

/* Makes a test case whose tests start with a, b and c open. */
TCase *contract_case(const char *title);

/* For tests that start child processes first, and then call open_clients() themselves. */
TCase *contract_case_without_clients(const char *title);
void open_clients(void);

/* Evicts the entry at a place in a name's queue, through c. */
void evict_at(const char *lock, size_t place);

/* Reads the stock of `name`, through c. */
int64_t stock_left(void);

Suite *contract_suite(enum server_kind kind);

TCase *arguments_tests(void);
TCase *callbacks_tests(void);
TCase *closing_tests(void);
TCase *election_tests(void);
TCase *inspection_tests(void);
TCase *leaving_tests(void);
TCase *locks_tests(void);
TCase *loops_tests(void);
TCase *lost_messages_tests(void);
TCase *modes_tests(void);
TCase *names_tests(void);
TCase *outages_tests(void);
TCase *processes_tests(void);
TCase *scopes_tests(void);
TCase *sets_tests(void);
TCase *stock_tests(void);
TCase *values_tests(void);

#endif
