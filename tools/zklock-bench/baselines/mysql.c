/* The SQL baseline's connection to MySQL or MariaDB, which is a MYSQL. */
#include <mysql.h>
#include <mysqld_error.h>
#include <string.h>

#include "sql.h"
#include "store/fallback/url.h"

const char sql_insert[] = "INSERT IGNORE", sql_if_absent[] = "";

static const struct baseline_host *host;

struct connection *sql_connect(const struct baseline_host *given)
{
    host = given;
    struct zkl_url url;
    char message[ZKL_MESSAGE_SIZE];
    if (zkl_url_parse(&host->config, &url, message) != ZKLOCK_OK)
        host->fail(message);
    /* To ignore the rest would be to connect without the TLS that it asks for. */
    if (url.query && (url.query->next || strcmp(url.query->key, "socket") != 0))
        host->fail("the MySQL baseline takes no URL parameter but socket");
    const char *socket_path = url.query ? url.query->value : NULL;
    MYSQL *database = mysql_init(NULL);
    if (!database)
        host->fail("out of memory");
    if (!mysql_real_connect(database, url.host, url.user, url.password,
                            url.path ? url.path + 1 : NULL, (unsigned)url.port, socket_path, 0))
        host->fail(mysql_error(database));
    zkl_url_free(&url);
    return (struct connection *)database;
}

void sql_disconnect(struct connection *connection)
{
    mysql_close((MYSQL *)connection);
}

bool sql_execute(struct connection *connection, const char *statement)
{
    MYSQL *database = (MYSQL *)connection;
    /* Two inserts that both waited for a delete of their key deadlock in InnoDB. */
    while (mysql_query(database, statement) != 0)
        if (mysql_errno(database) != ER_LOCK_DEADLOCK)
            host->fail(mysql_error(database));
    return mysql_affected_rows(database) > 0;
}
