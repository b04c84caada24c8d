/* The statements that the dialects have in common. */
#include "store/sql/statements.h"

#define OF_OLD_SERVER " WHERE EXISTS (SELECT 1 FROM zklock_meta WHERE server = $1)"
#define QUEUE " FROM zklock_entries WHERE name = $1 ORDER BY entry_rank"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
const char *const sql_statements[SQL_STATEMENTS] = {
    [SQL_BEGIN] = "BEGIN",
    [SQL_COMMIT] = "COMMIT",
    [SQL_ROLLBACK] = "ROLLBACK",

    /* Every later format must keep these columns, so that this release can refuse it. */
    [SQL_META] = "SELECT format, server, grants_from_us, values_in_doubt, rank_floor, $t"
                 " FROM zklock_meta",
    [SQL_META_RESTORE] = "INSERT " SQL_INSERT_META("$1", " ON CONFLICT DO NOTHING"),
    [SQL_META_LOCK] = "SELECT id FROM zklock_meta $l",
    [SQL_META_ADOPT] = "UPDATE zklock_meta SET server = $2, grants_from_us = $3,"
                       " values_in_doubt = $4 WHERE server = $1",
    [SQL_META_INIT] = "UPDATE zklock_meta SET grants_from_us = 0, values_in_doubt = 0",
    [SQL_VOID_SESSIONS] = "DELETE FROM zklock_sessions" OF_OLD_SERVER,
    [SQL_VOID_ENTRIES] = "DELETE FROM zklock_entries" OF_OLD_SERVER,

    [SQL_OPEN] = "INSERT INTO zklock_sessions (id, generation, expires_us)"
                 " VALUES ($1, $2, $t + $3)",
    [SQL_RENEW] = "UPDATE zklock_sessions SET generation = $2, expires_us = $t + $3"
                  " WHERE id = $1 AND generation <= $2 AND expires_us > $t",
    [SQL_ALIVE] = "SELECT 1 FROM zklock_sessions WHERE id = $1",
    [SQL_DEAD] = "SELECT id FROM zklock_sessions WHERE expires_us <= $t ORDER BY id LIMIT $1",
    [SQL_END] = "DELETE FROM zklock_sessions WHERE id = $1",
    /* This waits for a renewal that is under way, and then deletes nothing. */
    [SQL_REAP] = "DELETE FROM zklock_sessions WHERE id = $1 AND expires_us <= $t",
    [SQL_END_ENTRIES] = SQL_DELETE_ORPHANS,

    [SQL_RAISE_FLOOR] = "UPDATE zklock_meta SET rank_floor = $1"
                        " WHERE rank_floor = $2 AND rank_floor < $1",
    [SQL_SWEEP_BOUND] = "SELECT name FROM zklock_names WHERE name > $1"
                        " ORDER BY name LIMIT 1 OFFSET 500",
    [SQL_SWEEP] = "DELETE FROM zklock_names WHERE name > $1 AND name <= $2"
                  " AND last_rank <= $3 AND NOT EXISTS"
                  " (SELECT 1 FROM zklock_entries e WHERE e.name = zklock_names.name)",

    [SQL_APPEND] = SQL_INSERT_ENTRY("(SELECT last_rank FROM zklock_names WHERE name = $1)"),
    [SQL_BEFORE_REMOVE] = "",
    [SQL_REMOVE] = SQL_DELETE_ENTRY,
    [SQL_LIST] = "SELECT entry_rank, id, kind" QUEUE,
    [SQL_INSPECT] = "SELECT entry_rank, id, kind, since_us, info" QUEUE,
    [SQL_AHEAD] = "SELECT entry_rank FROM zklock_entries WHERE name = $1 AND entry_rank <= $2"
                  " ORDER BY entry_rank DESC LIMIT $3",
    [SQL_COUNT] = "SELECT count(*) FROM zklock_entries WHERE session = $1",
    [SQL_ROLL] = "SELECT name, entry_rank FROM zklock_entries WHERE session = $1",
    [SQL_NAMES] = "SELECT DISTINCT name FROM zklock_entries WHERE name >= $1 AND name <= $2",

    [SQL_GET] = "SELECT version, data FROM zklock_values WHERE name = $1",
    [SQL_PUT_FIRST] = "INSERT " SQL_INSERT_VALUE " ON CONFLICT DO NOTHING",
    [SQL_PUT] = "UPDATE zklock_values SET version = version + 1, data = $2"
                " WHERE name = $1 AND version = $3",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
