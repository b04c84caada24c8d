/* What the Redis tests share. Each test has a server of its own, since most of them spoil it. */
#ifndef REDIS_RIG_H
#define REDIS_RIG_H

#include <string.h>

#include "support/support.h"

enum { LEASE_MS = 2000, HOLD_OFF_MS = 55000 };

/* Long enough for a grant that was going to come. */
enum { GLANCE_MS = 300 };

/* Started, and prepared with zklock_init(), before each test of a case from case_with_server(). */
extern struct server *redis;

TCase *case_with_server(const char *name);

/* Runs a command, whose words are split at spaces, as the default user in database 0. Fails the
 * test on an error. Gives the reply as text, with a space between an array's elements; it lasts
 * until the next call. */
const char *ask(const struct server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Runs one of the store's Lua files, with arguments that no client would give it. Gives the reply
 * as ask() does, or an error after a '-'. */
const char *run_script(const char *name, const char *arguments);

/* Gives the number after a label, such as "uptime_in_seconds:", in a section of INFO; else 0. */
long info_number(const struct server *server, const char *section, const char *label);

/* Counts how often `redis` has run a command, in scripts too. */
long calls_of(const char *command);

/* Starts a replica, and waits until it follows its primary through the given port. */
struct server *replica_of(const struct server *primary, int port);

/* Fails unless the client is connected and yet is not granted a free lock. */
void assert_withheld(zklock_client *client);

/* Waits until a held claim with a lease of LEASE_MS has had that lease prolonged. */
void await_renewal(const zklock_claim *claim);

TCase *address_cases(void);
TCase *login_cases(void);
TCase *refusal_cases(void);
TCase *loss_cases(void);
TCase *replica_cases(void);
TCase *session_cases(void);
TCase *watching_cases(void);
TCase *hold_off_cases(void);

#endif
