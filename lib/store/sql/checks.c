/* Finding out which entries have left: those that we wait for, and our own. */
#include "store/sql/sql.h"
#include "util/clock.h"

#define REAP_NS (250 * ZKL_MS) /* how often a waiter looks for dead sessions, at most */

enum { AHEAD_MAX = 32 }; /* a poll need not know of more */

/* Runs the script, whose answer counts only if the session outlasts it: an entry that went with
 * everything else, ours included, must not admit us. */
static enum zkl_link_result execute_in_session(struct sql *sql)
{
    const struct sql_step *alive = SQL_ADD(sql, SQL_ALIVE, sql_number(sql->session));
    enum zkl_link_result result = sql_execute(sql);
    return result == ZKL_LINK_OK && !alive->rows ? ZKL_LINK_EXPIRED : result;
}

enum zkl_link_result sql_check(struct sql *sql, struct zkl_watched *entries, size_t count)
{
    enum zkl_link_result result =
        zkl_now_ns() - sql->reaped_ns > REAP_NS ? sql_reap(sql) : ZKL_LINK_OK;
    if (result != ZKL_LINK_OK)
        return result;
    const struct sql_step *steps[ZKL_BATCH_MAX];
    struct sql_value limit = sql_number(sql->link.notices < 0 ? AHEAD_MAX : 1);
    for (size_t i = 0; i < count; i++)
        steps[i] = SQL_ADD(sql, SQL_AHEAD, sql_string(entries[i].name),
                           sql_number(sql_rank_of(entries[i].key)), limit);
    result = execute_in_session(sql);
    for (size_t i = 0; i < count && result == ZKL_LINK_OK; i++) {
        struct sql_cursor cells = sql_cells(sql, steps[i]);
        entries[i].gone = !steps[i]->rows || sql_next_number(&cells) != sql_rank_of(entries[i].key);
        entries[i].ahead = (int64_t)steps[i]->rows - 1;
    }
    return result;
}

enum zkl_link_result sql_count(struct sql *sql, int64_t *count)
{
    const struct sql_step *step = SQL_ADD(sql, SQL_COUNT, sql_number(sql->session));
    enum zkl_link_result result = execute_in_session(sql);
    if (result == ZKL_LINK_OK && step->rows) {
        struct sql_cursor cells = sql_cells(sql, step);
        *count = sql_next_number(&cells);
    }
    return result;
}

enum zkl_link_result sql_call_roll(struct sql *sql)
{
    const struct sql_step *step = SQL_ADD(sql, SQL_ROLL, sql_number(sql->session));
    enum zkl_link_result result = execute_in_session(sql);
    if (result != ZKL_LINK_OK)
        return result;
    struct sql_cursor cells = sql_cells(sql, step);
    for (size_t i = 0; i < step->rows; i++) {
        const char *name = sql_next_bytes(&cells, NULL);
        zkl_link_present(&sql->link, name, sql_next_bytes(&cells, NULL));
    }
    return ZKL_LINK_OK;
}
