/* Removing what others left behind: dead sessions, and the rows of idle names. */
#include "store/sql/sql.h"
#include "util/clock.h"

#define FLOOR_US INT64_C(60000000) /* between raises: longer than any lease */
#define SWEEP_NS (20 * ZKL_MS)     /* at a stretch, so that requests are not kept waiting */

/* Entries go only together with their session's row, never because they look expired. */
static enum zkl_link_result end_sessions(struct sql *sql, struct sql_cursor ids, size_t count)
{
    sql_add_plain(sql, SQL_BEGIN);
    for (size_t i = 0; i < count; i++) {
        struct sql_value id = sql_number(sql_next_number(&ids));
        SQL_ADD(sql, SQL_REAP, id);
        SQL_ADD(sql, SQL_END_ENTRIES, id);
    }
    sql_add_plain(sql, SQL_COMMIT);
    return sql_execute(sql);
}

enum zkl_link_result sql_reap(struct sql *sql)
{
    sql->reaped_ns = zkl_now_ns();
    enum zkl_link_result result = ZKL_LINK_OK;
    for (size_t count = ZKL_BATCH_MAX; result == ZKL_LINK_OK && count == ZKL_BATCH_MAX;) {
        struct sql_step *dead = SQL_ADD(sql, SQL_DEAD, sql_number(ZKL_BATCH_MAX));
        result = sql_execute(sql);
        count = dead->rows;
        if (result == ZKL_LINK_OK && count)
            result = end_sessions(sql, sql_cells(sql, dead), count);
    }
    return result;
}

struct sql_value sql_last_name(char name[ZKLOCK_NAME_MAX], const char *prefix)
{
    memset(name, 0xff, ZKLOCK_NAME_MAX);
    memcpy(name, prefix, strnlen(prefix, ZKLOCK_NAME_MAX));
    return sql_bytes(name, ZKLOCK_NAME_MAX);
}

/* Every live client has renewed since the old floor was set, and so starts new rows above it. Rows
 * below it can therefore go, and tokens grow even if the clock is set back. */
enum zkl_link_result sql_raise_floor(struct sql *sql, int64_t now_us)
{
    if (now_us - sql->rank_floor < FLOOR_US)
        return ZKL_LINK_OK;
    struct sql_step *raised =
        SQL_ADD(sql, SQL_RAISE_FLOOR, sql_number(now_us), sql_number(sql->rank_floor));
    enum zkl_link_result result = sql_execute(sql);
    if (result == ZKL_LINK_OK && raised->changed)
        sql->sweep_rank = sql->rank_floor;
    return result;
}

static enum zkl_link_result sweep_some(struct sql *sql)
{
    struct sql_step *bound = SQL_ADD(sql, SQL_SWEEP_BOUND, sql_string(sql->swept));
    enum zkl_link_result result = sql_execute(sql);
    if (result != ZKL_LINK_OK)
        return result;
    char last[ZKLOCK_NAME_MAX + 1] = "";
    struct sql_cursor cells = sql_cells(sql, bound);
    bool more = bound->rows > 0;
    if (more)
        snprintf(last, sizeof last, "%s", sql_next_bytes(&cells, NULL));
    else
        sql_last_name(last, "");
    SQL_ADD(sql, SQL_SWEEP, sql_string(sql->swept), sql_string(last), sql_number(sql->sweep_rank));
    result = sql_execute(sql);
    snprintf(sql->swept, sizeof sql->swept, "%s", more ? last : "");
    if (!more)
        sql->sweep_rank = 0;
    return result;
}

enum zkl_link_result sql_sweep(struct sql *sql)
{
    int64_t until_ns = zkl_now_ns() + SWEEP_NS;
    enum zkl_link_result result = ZKL_LINK_OK;
    while (result == ZKL_LINK_OK && sql->sweep_rank && zkl_now_ns() < until_ns)
        result = sweep_some(sql);
    return result;
}
