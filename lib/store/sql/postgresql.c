/* The PostgreSQL dialect, on libpq.
 *
 * A direct connection prepares its statements and listens for notifications. Behind a pooler
 * nothing may outlast a transaction, so statements go as text and waiters poll. */
#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdlib.h>

#include "store/sql/postgresql_address.h"
#include "store/sql/sql.h"
#include "util/cleanup.h"
#include "util/containers.h"
#include "util/units.h"

enum { BYTEA_OID = 17 };

struct postgresql {
    struct sql sql;
    struct postgresql_address address;
    PGconn *connection;
    bool prepared[SQL_STATEMENTS];
};

/* The tables are small and mostly dead rows, which misleads the planner into scanning them. */
#define SETTINGS(SET, ISOLATION)                                                                   \
    SET ISOLATION " = 'read committed';" SET "synchronous_commit = on;" SET                        \
                  "lock_timeout = '5s';" SET "enable_seqscan = off;" SET                           \
                  "enable_bitmapscan = off;" SET "jit = off;"
#define POOLED_SETTINGS SETTINGS("SET LOCAL ", "transaction_isolation")
#define DIRECT_SETTINGS                                                                            \
    SETTINGS("SET ", "default_transaction_isolation") "SET plan_cache_mode = force_generic_plan;"

#define READ_ONLY                                                                                  \
    "PostgreSQL is a replica or read-only: connect to the primary, with "                          \
    "default_transaction_read_only = off"

static struct postgresql *postgresql_of(struct sql *sql)
{
    return ZKL_CONTAINER_OF(sql, struct postgresql, sql);
}

/* Sorts an error by its SQLSTATE, and keeps the first line of its text. */
static enum zkl_link_result fail(struct postgresql *pg, const char *state, const char *text)
{
    struct zkl_link *link = &pg->sql.link;
    zkl_link_broken(link, "PostgreSQL: %.*s", (int)strcspn(text, "\n"), text);
    if (strstr(state, "42P01"))
        pg->sql.missing = true;
    if (strstr(state, "25006"))
        return zkl_link_refuse(link, ZKLOCK_UNSAFE, READ_ONLY);
    static const char *const denials[] = {"28000", "28P01", "3D000", "3F000", "42501"};
    for (size_t i = 0; i < sizeof denials / sizeof *denials; i++)
        if (strstr(state, denials[i]))
            return zkl_link_refuse(link, ZKLOCK_DENIED, "%s", link->message);
    return ZKL_LINK_BROKEN;
}

static enum zkl_link_result fail_connection(struct postgresql *pg)
{
    return fail(pg, "", PQerrorMessage(pg->connection));
}

static enum zkl_link_result take_rows(struct sql *sql, PGresult *answer, struct sql_step *step)
{
    step->changed = strtoll(PQcmdTuples(answer), NULL, 10);
    for (int row = 0; row < PQntuples(answer); row++) {
        sql_put_row(sql, step);
        for (int column = 0; column < PQnfields(answer); column++) {
            const char *text = PQgetvalue(answer, row, column);
            size_t size = strlen(text);
            bool escaped = PQftype(answer, column) == BYTEA_OID;
            void *bytes = escaped ? PQunescapeBytea((const unsigned char *)text, &size) : NULL;
            if (escaped && !bytes)
                return sql_no_memory(sql);
            sql_put_cell(sql, escaped ? bytes : text, size);
            PQfreemem(bytes);
        }
    }
    return ZKL_LINK_OK;
}

/* Waits for the next answer to the query that was sent, or NULL after the last. */
static enum zkl_link_result next_answer(struct postgresql *pg, PGresult **answer)
{
    PGconn *connection = pg->connection;
    for (int unsent; (unsent = PQflush(connection)) || PQisBusy(connection);) {
        if (unsent < 0)
            return fail_connection(pg);
        short events = unsent ? POLLIN | POLLOUT : POLLIN;
        if (zkl_link_wait(&pg->sql.link, PQsocket(connection), events, ZKL_NEVER) < 0)
            return ZKL_LINK_BROKEN;
        if (!PQconsumeInput(connection))
            return fail_connection(pg);
    }
    *answer = PQgetResult(connection);
    return ZKL_LINK_OK;
}

/* Sends text, and passes each answer to take. After an error it reads on, so that the connection
 * stays usable. */
static enum zkl_link_result query(struct postgresql *pg, const char *text,
                                  enum zkl_link_result (*take)(struct postgresql *, PGresult *))
{
    if (!PQsendQuery(pg->connection, text))
        return fail_connection(pg);
    enum zkl_link_result result = ZKL_LINK_OK;
    for (;;) {
        PGresult *answer = NULL;
        enum zkl_link_result waited = next_answer(pg, &answer);
        if (!answer)
            return result == ZKL_LINK_OK ? waited : result;
        const char *state = PQresultErrorField(answer, PG_DIAG_SQLSTATE);
        if (result == ZKL_LINK_OK && PQresultStatus(answer) == PGRES_FATAL_ERROR)
            result = fail(pg, state ? state : "", PQresultErrorMessage(answer));
        else if (result == ZKL_LINK_OK)
            result = take(pg, answer);
        PQclear(answer);
    }
}

static void write_value(const struct sql_value *value, FILE *out)
{
    sql_write_literal(value, "E'\\\\x", "'::bytea", out);
}

static void write_type(const struct sql_value *value, FILE *out)
{
    fputs(value->bytes ? "bytea" : "bigint", out);
}

static void write_call(const char *verb, const struct sql_step *step, FILE *out,
                       void (*write)(const struct sql_value *, FILE *))
{
    fprintf(out, "%s zklock_%d", verb, step->statement);
    for (size_t i = 0; i < step->count; i++) {
        fputc(i ? ',' : '(', out);
        write(&step->values[i], out);
    }
    fputs(step->count ? ")" : "", out);
}

/* Steps without values are rare, or cannot be prepared. */
static void write_step(struct postgresql *pg, const struct sql_step *step, FILE *out)
{
    if (pg->sql.pooled || !step->count) {
        sql_write(&pg->sql, step, out, write_value);
        return;
    }
    if (!pg->prepared[step->statement]) {
        pg->prepared[step->statement] = true;
        write_call("PREPARE", step, out, write_type);
        fputs(" AS ", out);
        sql_write(&pg->sql, step, out, NULL);
        fputc(';', out);
    }
    write_call("EXECUTE", step, out, write_value);
}

static enum zkl_link_result take_step(struct postgresql *pg, PGresult *answer)
{
    const char *command = PQcmdStatus(answer);
    if (strcmp(command, "SET") == 0 || strcmp(command, "PREPARE") == 0)
        return ZKL_LINK_OK;
    return take_rows(&pg->sql, answer, sql_answered_step(&pg->sql));
}

static void write_script(void *data, FILE *out)
{
    struct sql *sql = data;
    for (size_t i = 0; i < sql->count; i++) {
        if (sql->pooled && (i == 0 || sql->steps[i - 1].statement == SQL_COMMIT))
            fputs(POOLED_SETTINGS, out);
        write_step(postgresql_of(sql), &sql->steps[i], out);
        fputc(';', out);
    }
}

static enum zkl_link_result execute(struct sql *sql)
{
    ZKL_AUTO_FREE char *text = sql_capture(write_script, sql);
    return text ? query(postgresql_of(sql), text, take_step) : sql_no_memory(sql);
}

/* A notification is the rank of the entry that left, a space, and its name. */
static enum zkl_link_result receive(struct sql *sql)
{
    PGconn *connection = postgresql_of(sql)->connection;
    if (!PQconsumeInput(connection))
        return fail_connection(postgresql_of(sql));
    for (PGnotify *notice; (notice = PQnotifies(connection)); PQfreemem(notice)) {
        char *escaped = notice->extra;
        const char *key = strsep(&escaped, " ");
        size_t size = 0;
        void *bytes = escaped ? PQunescapeBytea((unsigned char *)escaped, &size) : NULL;
        ZKL_AUTO_FREE char *name = bytes ? strndup(bytes, size) : NULL;
        PQfreemem(bytes);
        if (name)
            zkl_link_gone(&sql->link, name, key, false);
    }
    return ZKL_LINK_OK;
}

static void ignore_notice(void *data, const char *text)
{
    (void)data, (void)text;
}

/* libpq has no code for why a connection failed, but a verbose message holds the server's. */
static enum zkl_link_result fail_to_connect(struct postgresql *pg)
{
    struct zkl_link *link = &pg->sql.link;
    const char *text = PQerrorMessage(pg->connection);
    const char *coded = strstr(text, ":  ");
    char state[6];
    snprintf(state, sizeof state, "%s", coded ? coded + 3 : "");
    enum zkl_link_result result = fail(pg, state, text);
    if (strncmp(text, "invalid ", 8) == 0)
        return zkl_link_refuse(link, ZKLOCK_INVALID, "%s", link->message);
    if (PQconnectionNeedsPassword(pg->connection) || strstr(text, "SSL was required") ||
        strstr(text, "certificate") || strstr(text, "authentication failed"))
        return zkl_link_refuse(link, ZKLOCK_DENIED, "%s", link->message);
    return result;
}

/* libpq drops a demand for TLS on a unix socket without a word. */
static enum zkl_link_result insist_on_tls(struct postgresql *pg)
{
    PQconninfoOption *options = PQconninfo(pg->connection);
    if (!options)
        return sql_no_memory(&pg->sql);
    const char *mode = postgresql_option(options, "sslmode");
    bool demanded = strcmp(mode, "require") == 0 || strncmp(mode, "verify", 6) == 0;
    PQconninfoFree(options);
    if (!demanded || PQsslInUse(pg->connection) || PQgssEncInUse(pg->connection))
        return ZKL_LINK_OK;
    return zkl_link_refuse(&pg->sql.link, ZKLOCK_DENIED,
                           "sslmode asks for TLS, which PostgreSQL lacks on a unix socket");
}

/* Settings ahead of the URL are defaults, and those after it override it. Of several hosts, libpq
 * leaves a silent one only when the kernel gives up on it. */
static enum zkl_link_result dial(struct postgresql *pg)
{
    char patience_ms[16];
    snprintf(patience_ms, sizeof patience_ms, "%d", pg->sql.link.lease_ms / 6);
    const char *const keys[] = {"fallback_application_name",
                                "target_session_attrs",
                                "tcp_user_timeout",
                                "dbname",
                                "user",
                                "password",
                                NULL};
    const char *const values[] = {"zklock",
                                  pg->address.several_hosts ? "read-write" : NULL,
                                  pg->address.several_hosts ? patience_ms : NULL,
                                  pg->address.url,
                                  pg->address.user,
                                  pg->address.password,
                                  NULL};
    PGconn *connection = pg->connection = PQconnectStartParams(keys, values, true);
    if (!connection)
        return sql_no_memory(&pg->sql);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    PostgresPollingStatusType state = PGRES_POLLING_WRITING;
    while (state != PGRES_POLLING_OK) {
        if (PQstatus(connection) == CONNECTION_BAD)
            return fail_to_connect(pg);
        short events = state == PGRES_POLLING_READING ? POLLIN : POLLOUT;
        if (zkl_link_wait(&pg->sql.link, PQsocket(connection), events, ZKL_NEVER) < 0)
            return ZKL_LINK_BROKEN;
        state = PQconnectPoll(connection);
    }
    PQsetErrorVerbosity(connection, PQERRORS_TERSE);
    return PQsetnonblocking(connection, true) == 0 ? insist_on_tls(pg) : fail_connection(pg);
}

/* A pooler makes up the process id that it gives its client. */
static enum zkl_link_result take_pid(struct postgresql *pg, PGresult *answer)
{
    if (PQntuples(answer))
        pg->sql.pooled = strtol(PQgetvalue(answer, 0, 0), NULL, 10) != PQbackendPID(pg->connection);
    return ZKL_LINK_OK;
}

static enum zkl_link_result connect_server(struct sql *sql)
{
    struct postgresql *pg = postgresql_of(sql);
    memset(pg->prepared, 0, sizeof pg->prepared);
    enum zkl_link_result result = dial(pg);
    if (result == ZKL_LINK_OK)
        result = query(pg, "SELECT pg_backend_pid()", take_pid);
    if (result != ZKL_LINK_OK || sql->pooled)
        return result;
    char text[sizeof DIRECT_SETTINGS + 64];
    snprintf(text, sizeof text, DIRECT_SETTINGS "LISTEN zklock_%" PRId64, sql->session);
    sql->link.notices = PQsocket(pg->connection);
    return query(pg, text, take_pid);
}

static void disconnect(struct sql *sql)
{
    PQfinish(postgresql_of(sql)->connection);
    postgresql_of(sql)->connection = NULL;
}

static void free_postgresql(struct sql *sql)
{
    struct postgresql *pg = postgresql_of(sql);
    postgresql_address_free(&pg->address);
    free(pg);
}

#define SCHEMA SQL_SCHEMA_IN("BEGIN", "BYTEA", "")

/* Tells the sessions that may be watching a deleted entry: the one behind a reader, `limit` behind
 * a semaphore's, and behind an exclusive one all up to the next. Any other is left to the safety
 * poll. Notifying commits share a lock across the server, so nobody waiting means no notification.
 */
#define NOTIFYING                                                                                  \
    " RETURNING (SELECT count(pg_notify('zklock_' || b.session,"                                   \
    " zklock_entries.entry_rank || ' ' || encode(zklock_entries.name, 'escape')))"                 \
    " FROM (SELECT session FROM zklock_entries b" BEHIND " AND b.entry_rank <= coalesce("          \
    "(SELECT b.entry_rank FROM zklock_entries b" BEHIND " AND zklock_entries.kind = 0"             \
    " AND b.kind = 0 ORDER BY b.entry_rank LIMIT 1), 9223372036854775807)"                         \
    " ORDER BY b.entry_rank LIMIT nullif(abs(zklock_entries.kind), 0)) b)"
#define BEHIND " WHERE b.name = zklock_entries.name AND b.entry_rank > zklock_entries.entry_rank"

/* An advisory lock that names these tables. It is only ever shared, and blocks nobody. */
#define MARK_CLASS "2053860459"
#define MARK_OBJECT "(SELECT relnamespace FROM pg_class WHERE oid = 'zklock_meta'::regclass)"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const struct sql_dialect dialect = {
    .clock = "(date_part('epoch', clock_timestamp()) * 1000000)::bigint",
    .row_lock = "FOR UPDATE",
    .statements =
        {
            [SQL_SCHEMA] = SCHEMA,
            /* A promotion starts a new timeline, and a restored dump is in another cluster. */
            [SQL_SERVER] = "SELECT system_identifier || ':' || CASE WHEN pg_is_in_recovery()"
                           " THEN '' ELSE left(pg_walfile_name(pg_current_wal_lsn()), 8) END"
                           " FROM pg_control_system()",
            [SQL_HAZARDS] =
                "SELECT '" READ_ONLY "'"
                " WHERE current_setting('transaction_read_only')::boolean"
                " UNION ALL SELECT 'PostgreSQL could lose commits: set fsync = on'"
                " WHERE NOT current_setting('fsync')::boolean"
                " UNION ALL SELECT 'a crash would empty an unlogged table: run ALTER TABLE '"
                " || relname || ' SET LOGGED' FROM pg_class WHERE relpersistence <> 'p' AND oid IN"
                " (to_regclass('zklock_sessions'), to_regclass('zklock_names'),"
                " to_regclass('zklock_entries'), to_regclass('zklock_values'),"
                " to_regclass('zklock_meta'))",
            [SQL_ATTEND] = "SELECT pg_try_advisory_lock_shared(" MARK_CLASS ", " MARK_OBJECT
                           "::bigint::bit(32)::int)",
            [SQL_WITNESS] = "SELECT 1 FROM pg_locks l, pg_database d WHERE locktype = 'advisory'"
                            " AND l.database = d.oid AND datname = current_database()"
                            " AND classid = " MARK_CLASS " AND objid = " MARK_OBJECT " LIMIT 1",
            [SQL_DRAW] = SQL_UPSERT_NAME("greatest"),
            /* Without the lock, an append and this removal could each miss the other. */
            [SQL_BEFORE_REMOVE] = "SELECT FROM zklock_names WHERE name = $1 FOR UPDATE",
            [SQL_REMOVE] = SQL_DELETE_ENTRY NOTIFYING,
            [SQL_END_ENTRIES] = SQL_DELETE_ORPHANS NOTIFYING,
        },
    .connect = connect_server,
    .execute = execute,
    .receive = receive,
    .disconnect = disconnect,
    .free = free_postgresql,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static zklock_status open_store(const struct zkl_store_config *config, struct zkl_host *host,
                                struct zkl_store **store, char message[ZKL_MESSAGE_SIZE])
{
    struct postgresql *pg = calloc(1, sizeof *pg);
    if (!pg)
        return zkl_no_memory(message);
    pg->sql.dialect = &dialect;
    zklock_status status = postgresql_address_parse(config, &pg->address, message);
    if (status == ZKLOCK_OK)
        return sql_open(&pg->sql, config, host, store, message);
    free_postgresql(&pg->sql);
    return status;
}

const struct zkl_store_type zklock_store_module = {ZKL_FALLBACK_CALLS, .schema = SCHEMA,
                                                   .open = open_store};
