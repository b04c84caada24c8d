/* The dialect of MySQL and MariaDB, on the non-blocking calls of libmariadb. */
#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/sql/mysql_address.h"
#include "store/sql/sql.h"
#include "util/cleanup.h"
#include "util/containers.h"
#include "util/units.h"

enum { ER_MYSQL_NEEDS_TLS = 3159, ER_MYSQL_ACCOUNT_LOCKED = 3118, SHORT_SCRIPT = 4096 };

struct client {
    struct sql sql;
    struct mysql_address address;
    MYSQL *connection;
    bool given_up; /* the call under way is being made to fail */
};

static struct client *client_of(struct sql *sql)
{
    return ZKL_CONTAINER_OF(sql, struct client, sql);
}

/* Waits for what a suspended call needs. Such a call must run to its end, or it leaks: to abandon
 * it, we break its socket and say that its time is up. */
static int await(struct client *client, int needs)
{
    int fd = mysql_get_socket(client->connection);
    short events =
        (short)((needs & MYSQL_WAIT_READ ? POLLIN : 0) | (needs & MYSQL_WAIT_WRITE ? POLLOUT : 0));
    if (!client->given_up && zkl_link_wait(&client->sql.link, fd, events, ZKL_NEVER) > 0)
        return needs & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
    client->given_up = true;
    shutdown(fd, SHUT_RDWR);
    return MYSQL_WAIT_TIMEOUT;
}

/* Runs one of libmariadb's calls in its two halves. The first argument is the connection. */
#define CALL(client, function, result, ...)                                                        \
    for (int needs = function##_start(result, __VA_ARGS__); needs;)                                \
    needs = function##_cont(result, (client)->connection, await(client, needs))

static enum zkl_link_result fail(struct client *client)
{
    struct zkl_link *link = &client->sql.link;
    if (client->given_up)
        return ZKL_LINK_BROKEN;
    zkl_link_broken(link, "MySQL: %s", mysql_error(client->connection));
    switch (mysql_errno(client->connection)) {
    case ER_NO_SUCH_TABLE:
        client->sql.missing = true;
        return ZKL_LINK_BROKEN;
    case CR_SSL_CONNECTION_ERROR:
        /* A connection that breaks has the same code, but that is no refusal. */
        if (!strcasestr(link->message, "certificate") && !strstr(link->message, "not support"))
            return ZKL_LINK_BROKEN;
        /* fall through */
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
    case ER_MUST_CHANGE_PASSWORD:
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
    case ER_ACCOUNT_HAS_BEEN_LOCKED:
    case ER_MYSQL_ACCOUNT_LOCKED:
    case ER_MYSQL_NEEDS_TLS:
    case ER_BAD_DB_ERROR:
        return zkl_link_refuse(link, ZKLOCK_DENIED, "%s", link->message);
    case ER_OPTION_PREVENTS_STATEMENT:
        return zkl_link_refuse(link, ZKLOCK_UNSAFE, "%s: connect to the primary", link->message);
    default:
        return ZKL_LINK_BROKEN;
    }
}

static void take_rows(struct sql *sql, MYSQL_RES *rows, struct sql_step *step)
{
    for (MYSQL_ROW row; (row = mysql_fetch_row(rows));) {
        const unsigned long *sizes = mysql_fetch_lengths(rows);
        sql_put_row(sql, step);
        for (unsigned i = 0; i < mysql_num_fields(rows); i++)
            sql_put_cell(sql, row[i], sizes[i]);
    }
}

static void take_step(struct client *client, MYSQL_RES *rows)
{
    struct sql_step *step = sql_answered_step(&client->sql);
    if (rows) {
        take_rows(&client->sql, rows, step);
    } else if (step->statement == SQL_DRAW) {
        char rank[24];
        int size = snprintf(rank, sizeof rank, "%llu", mysql_insert_id(client->connection));
        sql_put_row(&client->sql, step);
        sql_put_cell(&client->sql, rank, (size_t)size);
    } else {
        step->changed = (int64_t)mysql_affected_rows(client->connection);
    }
}

/* Passes each answer to the query that was sent to take: its rows, or NULL if not of that kind. */
static enum zkl_link_result read_answers(struct client *client,
                                         void (*take)(struct client *, MYSQL_RES *))
{
    MYSQL *connection = client->connection;
    my_bool failed = true;
    if (!client->given_up)
        CALL(client, mysql_read_query_result, &failed, connection);
    int error = failed != 0;
    while (!error) {
        MYSQL_RES *rows = NULL;
        if (mysql_field_count(connection)) {
            CALL(client, mysql_store_result, &rows, connection);
            if (!rows)
                break;
        }
        take(client, rows);
        mysql_free_result(rows);
        if (!mysql_more_results(connection))
            return ZKL_LINK_OK;
        CALL(client, mysql_next_result, &error, connection);
    }
    return fail(client);
}

static bool send_text(struct client *client, const char *text)
{
    int error = 0;
    CALL(client, mysql_send_query, &error, client->connection, text, strlen(text));
    return !error;
}

static void write_value(const struct sql_value *value, FILE *out)
{
    sql_write_literal(value, "X'", "'", out);
}

static void write_script(void *data, FILE *out)
{
    const struct sql *sql = data;
    for (size_t i = 0; i < sql->count; i++) {
        if (i)
            fputc(';', out);
        sql_write(sql, &sql->steps[i], out, write_value);
    }
}

/* An idle socket has room for a short script. If it has not, the connection is given up. */
static bool send_script(struct sql *sql)
{
    struct client *client = client_of(sql);
    ZKL_AUTO_FREE char *text = sql_capture(write_script, sql);
    if (!text || strlen(text) > SHORT_SCRIPT)
        return false;
    sql->sent = client->given_up = true;
    if (send_text(client, text))
        client->given_up = false;
    else
        zkl_link_broken(&sql->link, "MySQL: %s", mysql_error(client->connection));
    return !client->given_up;
}

static enum zkl_link_result execute(struct sql *sql)
{
    struct client *client = client_of(sql);
    ZKL_AUTO_FREE char *text = sql->sent ? NULL : sql_capture(write_script, sql);
    if (!sql->sent && !text)
        return sql_no_memory(sql);
    return sql->sent || send_text(client, text) ? read_answers(client, take_step) : fail(client);
}

static bool configure(MYSQL *connection, const struct mysql_address *address, bool verify)
{
    const size_t stack_size = 256 * 1024; /* name resolution and TLS run on it */
    const unsigned no = 0, protocol = address->tcp ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    const bool tls = address->tls != MYSQL_TLS_OFF;
    if (tls)
        mysql_ssl_set(connection, address->key, address->cert, address->ca, NULL, NULL);
    return mysql_options(connection, MYSQL_OPT_NONBLOCK, &stack_size) == 0 &&
           mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &no) == 0 &&
           mysql_options(connection, MYSQL_OPT_PROTOCOL, &protocol) == 0 &&
           mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &tls) == 0 &&
           mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify) == 0;
}

static enum zkl_link_result dial(struct client *client, bool verify)
{
    client->given_up = false;
    const struct mysql_address *address = &client->address;
    const char *const files[] = {address->ca, address->cert, address->key};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (files[i] && access(files[i], R_OK) != 0)
            return zkl_link_refuse(&client->sql.link, ZKLOCK_DENIED,
                                   "cannot read the TLS file %s: %m", files[i]);
    MYSQL *connection = client->connection = mysql_init(NULL), *connected = NULL;
    if (!connection || !configure(connection, address, verify))
        return sql_no_memory(&client->sql);
    int needs = mysql_real_connect_start(
        &connected, connection, address->url.host, address->url.user, address->url.password,
        address->database, (unsigned)address->url.port, address->socket,
        CLIENT_MULTI_STATEMENTS | CLIENT_FOUND_ROWS);
    while (needs) {
        fcntl(mysql_get_socket(connection), F_SETFD, FD_CLOEXEC); /* anew for each address tried */
        needs = mysql_real_connect_cont(&connected, connection, await(client, needs));
    }
    if (!connected)
        return fail(client);
    fcntl(mysql_get_socket(connection), F_SETFD, FD_CLOEXEC);
    if (address->tls != MYSQL_TLS_OFF && !mysql_get_ssl_cipher(connection))
        return zkl_link_refuse(&client->sql.link, ZKLOCK_DENIED,
                               "the URL asks for TLS, which this server does not offer");
    return ZKL_LINK_OK;
}

static void disconnect(struct sql *sql)
{
    struct client *client = client_of(sql);
    MYSQL *connection = client->connection;
    client->given_up = true;
    for (int needs = connection ? mysql_close_start(connection) : 0; needs;)
        needs = mysql_close_cont(connection, await(client, needs));
    client->connection = NULL;
}

/* Unless it is verifying, libmariadb logs in without TLS where the server offers none. So we always
 * verify first, and go without only once the server has proved to have TLS. */
static enum zkl_link_result dial_safely(struct client *client)
{
    enum zkl_link_result result = dial(client, client->address.tls != MYSQL_TLS_OFF);
    if (result == ZKL_LINK_OK || client->address.tls != MYSQL_TLS_REQUIRED || client->given_up ||
        !client->connection || mysql_errno(client->connection) != CR_SSL_CONNECTION_ERROR ||
        !(client->connection->server_capabilities & CLIENT_SSL))
        return result;
    disconnect(&client->sql);
    return dial(client, false);
}

/* A proxy makes up the connection id that it gives its client. */
static void take_id(struct client *client, MYSQL_RES *rows)
{
    MYSQL_ROW row = rows ? mysql_fetch_row(rows) : NULL;
    if (row && row[0])
        client->sql.pooled = strtoul(row[0], NULL, 10) != mysql_thread_id(client->connection);
}

/* The timeouts free the rows of a transaction that failed just as its client was cut off. */
static enum zkl_link_result connect_server(struct sql *sql)
{
    struct client *client = client_of(sql);
    enum zkl_link_result result = dial_safely(client);
    char text[512];
    snprintf(text, sizeof text,
             "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;"
             "SET autocommit = 1, completion_type = 0, sql_safe_updates = 0,"
             " sql_select_limit = 18446744073709551615,"
             " sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',"
             " innodb_lock_wait_timeout = 5, lock_wait_timeout = 5, wait_timeout = %d;"
             "SELECT CONNECTION_ID() + 0",
             sql->link.lease_ms / 1000 + 1);
    if (result != ZKL_LINK_OK)
        return result;
    /* TLS could raise SIGPIPE on a submitter's thread. */
    if (client->address.tls == MYSQL_TLS_OFF)
        sql->link.replies = mysql_get_socket(client->connection);
    return send_text(client, text) ? read_answers(client, take_id) : fail(client);
}

static void free_client(struct sql *sql)
{
    zkl_url_free(&client_of(sql)->address.url);
    free(client_of(sql));
}

/* The last table comes into being together with its row: one without it has been emptied. */
#define SCHEMA                                                                                     \
    SQL_TABLES("VARBINARY(1024)", "MEDIUMBLOB", " ENGINE=InnoDB ROW_FORMAT=DYNAMIC",               \
               ",\n    INDEX (session)\n) ENGINE=InnoDB ROW_FORMAT=DYNAMIC")                       \
    "\n    SELECT 1 AS id, 1 AS format, '' AS server, 0 AS grants_from_us,"                        \
    " 0 AS values_in_doubt,\n    0 AS rank_floor;\n"

/* A user lock that names these tables. One client at a time has it, and nobody waits for it. */
#define MARK "CONCAT('zklock.', CRC32(DATABASE()))"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const struct sql_dialect dialect = {
    .clock = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
    .row_lock = "FOR UPDATE",
    .statements =
        {
            [SQL_SCHEMA] = SCHEMA,
            /* Replication needs distinct ids. Only MySQL reads the comment. */
            [SQL_SERVER] = "SELECT CONCAT(@@server_id /*!50700 , ':', @@server_uuid */)",
            /* Only MariaDB reads the comment. */
            [SQL_HAZARDS] =
                "SELECT 'the server is read_only: connect to the primary' FROM DUAL"
                " WHERE @@read_only NOT IN ('0', 'OFF')"
                " UNION ALL SELECT 'the server could lose commits:"
                " set innodb_flush_log_at_trx_commit = 1' FROM DUAL"
                " WHERE @@innodb_flush_log_at_trx_commit NOT IN (1, 3)"
                " UNION ALL SELECT 'the server could lose commits: set sync_binlog = 1' FROM DUAL"
                " WHERE @@log_bin AND @@sync_binlog <> 1"
                " UNION ALL SELECT 'the server cannot log these transactions:"
                " set binlog_format = ROW' FROM DUAL"
                " WHERE @@log_bin AND @@binlog_format = 'STATEMENT'"
                " UNION ALL SELECT CONCAT('a table has no transactions: run ALTER TABLE ',"
                " table_name, ' ENGINE=InnoDB') FROM information_schema.tables"
                " WHERE table_schema = DATABASE() AND engine <> 'InnoDB' AND table_name IN"
                " ('zklock_sessions', 'zklock_names', 'zklock_entries', 'zklock_values',"
                " 'zklock_meta')"
                " /*M! UNION ALL SELECT 'the server is a replica or a Galera node:"
                " connect to a sole primary' FROM information_schema.global_status"
                " WHERE variable_name IN ('slaves_running', 'wsrep_cluster_size')"
                " AND variable_value <> '0' */",
            [SQL_ATTEND] = "DO IF(IS_FREE_LOCK(" MARK "), GET_LOCK(" MARK ", 0), 0)",
            [SQL_WITNESS] = "SELECT 1 FROM DUAL WHERE NOT IS_FREE_LOCK(" MARK ")",
            /* LAST_INSERT_ID carries the rank to us and to the append, which saves two reads. */
            [SQL_DRAW] =
                "INSERT INTO zklock_names VALUES ($1, LAST_INSERT_ID(GREATEST($t, $2 + 1)))"
                " ON DUPLICATE KEY UPDATE"
                " last_rank = LAST_INSERT_ID(" SQL_NEXT_RANK("VALUES(last_rank)") ")",
            [SQL_APPEND] = SQL_INSERT_ENTRY("LAST_INSERT_ID()"),
            [SQL_META_RESTORE] = "INSERT IGNORE " SQL_INSERT_META("$1", ""),
            [SQL_PUT_FIRST] = "INSERT IGNORE " SQL_INSERT_VALUE,
        },
    .connect = connect_server,
    .send = send_script,
    .execute = execute,
    .disconnect = disconnect,
    .free = free_client,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

/* libmariadb starts by ignoring SIGPIPE for the whole process. Our thread blocks it instead. */
static void start_library(void)
{
    struct sigaction action;
    sigaction(SIGPIPE, NULL, &action);
    mysql_library_init(0, NULL, NULL);
    sigaction(SIGPIPE, &action, NULL);
}

static zklock_status open_store(const struct zkl_store_config *config, struct zkl_host *host,
                                struct zkl_store **store, char message[ZKL_MESSAGE_SIZE])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        return zkl_no_memory(message);
    client->sql.dialect = &dialect;
    zklock_status status = mysql_address_parse(config, &client->address, message);
    if (status == ZKLOCK_OK)
        return sql_open(&client->sql, config, host, store, message);
    free_client(&client->sql);
    return status;
}

const struct zkl_store_type zklock_store_module = {ZKL_FALLBACK_CALLS, .schema = SCHEMA,
                                                   .open = open_store};
