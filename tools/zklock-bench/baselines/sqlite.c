/* The SQL baseline's connection to SQLite, which is a sqlite3. */
#include <sqlite3.h>
#include <string.h>

#include "sql.h"

#define BUSY_TIMEOUT_MS 60000

const char sql_insert[] = "INSERT OR IGNORE", sql_if_absent[] = "";

static const struct baseline_host *host;

/* The library has put the file in WAL mode, so both recipes pay the same for a commit. */
struct connection *sql_connect(const struct baseline_host *given)
{
    host = given;
    char *uri = sqlite3_mprintf("file%s", strchr(host->config.url, ':'));
    sqlite3 *database = NULL;
    if (!uri || sqlite3_open_v2(uri, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL))
        host->fail(sqlite3_errmsg(database));
    sqlite3_free(uri);
    sqlite3_busy_timeout(database, BUSY_TIMEOUT_MS);
    return (struct connection *)database;
}

void sql_disconnect(struct connection *connection)
{
    sqlite3_close((sqlite3 *)connection);
}

bool sql_execute(struct connection *connection, const char *statement)
{
    sqlite3 *database = (sqlite3 *)connection;
    if (sqlite3_exec(database, statement, NULL, NULL, NULL) != SQLITE_OK)
        host->fail(sqlite3_errmsg(database));
    return sqlite3_changes(database) > 0;
}
