/* What the tests of the SQL store share: a server, a database of each test's own, and a way to look
 * at it as an administrator. Each dialect's program defines `rig`. */
#ifndef SQL_RIG_H
#define SQL_RIG_H

#include "support/support.h"

enum { SHORT_LEASE_MS = 2000 };

struct rig {
    enum server_kind kind;
    const char *scheme, *administrator;
    void (*configure)(struct server *server); /* before the shared server starts; may be NULL */
};

extern struct rig rig;
extern struct server *server;
extern char database[32];
extern char url[URL_SIZE]; /* of that database, as the administrator */

/* Adds a case whose tests each get a new database on the shared server. */
TCase *rig_case(Suite *suite, const char *name);

/* Gives the URL of this test's database at a port, in a textf() buffer. */
const char *url_at(int port);

/* Runs SQL in this test's database with the server's own shell, and gives what that prints, without
 * the last newline. The text lasts until the next call. */
const char *admin(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *admin_on(const struct server *other, const char *sql);

long rows_in(const char *table);

/* Runs a shell command in the server's directory, and fails the test if it fails. */
void shell_in(const struct server *other, const char *command);

/* Makes NAME.crt and NAME.key there: a self-signed certificate for 127.0.0.1. */
void make_certificate(const struct server *other, const char *name);

/* Fails unless a client can take a lock. */
void assert_usable(const char *address, const zklock_config *config);

/* Holds the locks n0, n1 and so on. */
void hold_many(zklock_client *client, zklock_claim **claims, int count);

struct bad_url {
    const char *url, *text;
};

/* Fails unless opening is INVALID, with an error that has the text and not the word "secret". */
void assert_bad_url(const struct bad_url *bad);

/* Fails unless a newcomer is kept from a lock that the store has forgotten for as long as holder
 * believes in it, and until zklock_init(). The name's value is refused until then too. */
void assert_held_off(const char *address, const char *name, zklock_claim *holder);

void add_table_tests(Suite *suite);  /* for every dialect */
void add_server_tests(Suite *suite); /* for those with a server */

#endif
