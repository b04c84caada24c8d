/* The SQL baseline's connection to PostgreSQL, which is a PGconn. */
#include <libpq-fe.h>
#include <string.h>

#include "sql.h"

const char sql_insert[] = "INSERT", sql_if_absent[] = "ON CONFLICT DO NOTHING";

static const struct baseline_host *host;

struct connection *sql_connect(const struct baseline_host *given)
{
    host = given;
    PGconn *database = PQconnectdb(host->config.url);
    if (PQstatus(database) != CONNECTION_OK)
        host->fail(PQerrorMessage(database));
    sql_execute((struct connection *)database, "SET client_min_messages = warning");
    return (struct connection *)database;
}

void sql_disconnect(struct connection *connection)
{
    PQfinish((PGconn *)connection);
}

bool sql_execute(struct connection *connection, const char *statement)
{
    PGconn *database = (PGconn *)connection;
    PGresult *result = PQexec(database, statement);
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        host->fail(PQerrorMessage(database));
    bool changed = strcmp(PQcmdTuples(result), "1") == 0;
    PQclear(result);
    return changed;
}
