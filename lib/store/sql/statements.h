/* The tables of the SQL store, and the names of its statements. docs/stores.md explains the former.
 *
 * In a statement, $1 and so on are a step's values; struct sql_dialect gives $t and $l. */
#ifndef ZKL_SQL_STATEMENTS_H
#define ZKL_SQL_STATEMENTS_H

enum { SQL_FORMAT = 1 };

enum sql_statement {
    /* Each dialect has its own. */
    SQL_SCHEMA,
    SQL_SERVER,  /* gives a text that changes with a failover, and not with a restart */
    SQL_HAZARDS, /* gives a row for each setting that could lose a lock, with its remedy */
    SQL_ATTEND,  /* leaves a mark outside the tables for as long as this connection lasts */
    SQL_WITNESS, /* gives a row if some connection has left that mark */
    SQL_DRAW,    /* locks name $1, and gives its next rank */

    /* statements.c has these. */
    SQL_BEGIN,
    SQL_COMMIT,
    SQL_ROLLBACK,
    SQL_META,
    SQL_META_RESTORE,
    SQL_META_LOCK,
    SQL_META_ADOPT,
    SQL_META_INIT,
    SQL_VOID_SESSIONS,
    SQL_VOID_ENTRIES,
    SQL_OPEN,
    SQL_RENEW,
    SQL_ALIVE,
    SQL_DEAD,
    SQL_END,
    SQL_REAP,
    SQL_END_ENTRIES,
    SQL_RAISE_FLOOR,
    SQL_SWEEP_BOUND,
    SQL_SWEEP,
    SQL_APPEND,
    SQL_BEFORE_REMOVE,
    SQL_REMOVE,
    SQL_LIST,
    SQL_INSPECT,
    SQL_AHEAD,
    SQL_COUNT,
    SQL_ROLL,
    SQL_NAMES,
    SQL_GET,
    SQL_PUT_FIRST,
    SQL_PUT,
    SQL_STATEMENTS
};

extern const char *const sql_statements[SQL_STATEMENTS];

/* Parts that dialects build their own statements from. */

/* A name's ranks start at the clock, above the floor $2, and go up by one until they are a second
 * behind it. So a rank also serves as an order: neighbours mostly have consecutive ones. */
#define SQL_NEXT_RANK(fresh)                                                                       \
    "CASE WHEN zklock_names.last_rank >= $2 AND zklock_names.last_rank > " fresh " - 1000000"      \
    " THEN zklock_names.last_rank + 1 ELSE " fresh " END"
#define SQL_UPSERT_NAME(greatest)                                                                  \
    "INSERT INTO zklock_names VALUES ($1, " greatest "($t, $2 + 1)) ON CONFLICT (name)"            \
    " DO UPDATE SET last_rank = " SQL_NEXT_RANK("excluded.last_rank") " RETURNING last_rank"
/* The lock on the session's row orders an append against a reaper, and against a reconnect. */
#define SQL_INSERT_ENTRY(rank)                                                                     \
    "INSERT INTO zklock_entries SELECT $1, " rank ", $2, id, $3, $t, $4 FROM zklock_sessions"      \
    " WHERE id = $5 AND generation = $6 $l"
#define SQL_DELETE_ENTRY "DELETE FROM zklock_entries WHERE name = $1 AND entry_rank = $2"
#define SQL_DELETE_ORPHANS                                                                         \
    "DELETE FROM zklock_entries WHERE session = $1"                                                \
    " AND NOT EXISTS (SELECT 1 FROM zklock_sessions WHERE id = $1)"
#define SQL_INSERT_VALUE "INTO zklock_values (name, version, data) VALUES ($1, 1, $2)"
#define SQL_INSERT_META(server, rest) "INTO zklock_meta VALUES (1, 1, " server ", 0, 0, 0)" rest

/* clang-format off */

/* KEY is the type of short bytes, DATA of long ones. INDEXED ends the table of entries and indexes
 * it by session. The table zklock_meta is left open, for the dialect to fill in the same step. */
#define SQL_TABLES(KEY, DATA, OPTIONS, INDEXED)            \
    "CREATE TABLE IF NOT EXISTS zklock_sessions (\n"       \
    "    id BIGINT NOT NULL PRIMARY KEY,\n"                \
    "    generation BIGINT NOT NULL,\n"                    \
    "    expires_us BIGINT NOT NULL\n"                     \
    ")" OPTIONS ";\n"                                      \
    "CREATE TABLE IF NOT EXISTS zklock_names (\n"          \
    "    name " KEY " NOT NULL PRIMARY KEY,\n"             \
    "    last_rank BIGINT NOT NULL\n"                      \
    ")" OPTIONS ";\n"                                      \
    "CREATE TABLE IF NOT EXISTS zklock_entries (\n"        \
    "    name " KEY " NOT NULL,\n"                         \
    "    entry_rank BIGINT NOT NULL,\n"                    \
    "    id " KEY " NOT NULL,\n"                           \
    "    session BIGINT NOT NULL,\n"                       \
    "    kind INTEGER NOT NULL,\n"                         \
    "    since_us BIGINT NOT NULL,\n"                      \
    "    info " DATA " NOT NULL,\n"                        \
    "    PRIMARY KEY (name, entry_rank)" INDEXED ";\n"     \
    "CREATE TABLE IF NOT EXISTS zklock_values (\n"         \
    "    name " KEY " NOT NULL PRIMARY KEY,\n"             \
    "    version BIGINT NOT NULL,\n"                       \
    "    data " DATA " NOT NULL\n"                         \
    ")" OPTIONS ";\n"                                      \
    "CREATE TABLE IF NOT EXISTS zklock_meta (\n"           \
    "    id INTEGER NOT NULL PRIMARY KEY,\n"               \
    "    format INTEGER NOT NULL,\n"                       \
    "    server " KEY " NOT NULL,\n"                       \
    "    grants_from_us BIGINT NOT NULL,\n"                \
    "    values_in_doubt INTEGER NOT NULL,\n"              \
    "    rank_floor BIGINT NOT NULL\n"                     \
    ")" OPTIONS

/* The whole schema, where tables can be made inside a transaction. */
#define SQL_SCHEMA_IN(BEGIN, BYTES, OPTIONS)                                                       \
    BEGIN ";\n"                                                                                    \
    SQL_TABLES(BYTES, BYTES, OPTIONS, "\n)" OPTIONS ";\n"                                          \
        "CREATE INDEX IF NOT EXISTS zklock_entries_session ON zklock_entries (session)") ";\n"     \
    "INSERT " SQL_INSERT_META("CAST('' AS " BYTES ")", " ON CONFLICT DO NOTHING;\n")               \
    "COMMIT;\n"

/* clang-format on */

#endif
