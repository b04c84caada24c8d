/* The SQL baseline's connection to MySQL or MariaDB, which is a MYSQL. */
#include <mysql.h>
#include <mysqld_error.h>

#include "sql.h"
#include "store/sql/mysql_address.h"

const char sql_insert[] = "INSERT IGNORE", sql_if_absent[] = "";

static const struct baseline_host *host;

struct connection *sql_connect(const struct baseline_host *given)
{
    host = given;
    struct mysql_address address = {0};
    char message[ZKL_MESSAGE_SIZE];
    if (mysql_address_parse(&host->config, &address, message) != ZKLOCK_OK)
        host->fail(message);
    if (address.tls != MYSQL_TLS_OFF)
        host->fail("the MySQL baseline has no TLS");
    const struct zkl_url *url = &address.url;
    unsigned protocol = address.tcp ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    MYSQL *database = mysql_init(NULL);
    if (!database || mysql_options(database, MYSQL_OPT_PROTOCOL, &protocol) != 0)
        host->fail("out of memory");
    if (!mysql_real_connect(database, url->host, url->user, url->password, address.database,
                            (unsigned)url->port, address.socket, 0))
        host->fail(mysql_error(database));
    zkl_url_free(&address.url);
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
