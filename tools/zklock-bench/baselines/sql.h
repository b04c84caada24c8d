/* What the SQL baseline needs of each database. */
#ifndef BENCH_SQL_H
#define BENCH_SQL_H

#include "module.h"

#define TABLE "zklock_bench_baseline"

/* Followed by a VALUES clause and sql_if_absent, it skips a row whose key is taken. */
extern const char sql_insert[], sql_if_absent[];

struct connection *sql_connect(const struct baseline_host *given);
void sql_disconnect(struct connection *connection);

/* Runs one statement in a transaction of its own, and tells whether it changed a row. */
bool sql_execute(struct connection *connection, const char *statement);

#endif
