/* The baseline on SQL: whoever inserts the primary key has the lock. */
#include "sql.h"

#include <stdio.h>

static void clear(struct connection *connection)
{
    sql_execute(connection, "DROP TABLE IF EXISTS " TABLE);
}

/* A run that was killed leaves its rows behind, and this recipe has no lease to end them. */
static void prepare(struct connection *connection)
{
    clear(connection);
    sql_execute(connection, "CREATE TABLE " TABLE " (id INTEGER PRIMARY KEY)");
}

static bool try_lock(struct connection *connection, int lock)
{
    char statement[128];
    snprintf(statement, sizeof statement, "%s INTO " TABLE " VALUES (%d) %s", sql_insert, lock,
             sql_if_absent);
    return sql_execute(connection, statement);
}

static void unlock(struct connection *connection, int lock)
{
    char statement[128];
    snprintf(statement, sizeof statement, "DELETE FROM " TABLE " WHERE id = %d", lock);
    sql_execute(connection, statement);
}

const struct baseline_module zklock_baseline_module = {
    .connect = sql_connect,
    .disconnect = sql_disconnect,
    .try_lock = try_lock,
    .unlock = unlock,
    .prepare = prepare,
    .clear = clear,
};
