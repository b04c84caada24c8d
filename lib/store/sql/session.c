/* Opening and renewing a session, and deciding whether the database can be trusted with it. */
#include <stdlib.h>

#include "store/sql/sql.h"
#include "util/clock.h"

#define HOLD_OFF_US (ZKL_HOLD_OFF_MS * INT64_C(1000))

/* Who the tables belong to while nobody has used them, and after they were emptied. */
#define NO_SERVER ""
#define LOST_SERVER "lost"

struct meta {
    bool found;
    char server[SQL_SERVER_SIZE];
    int64_t grants_from_us, now_us;
};

static enum zkl_link_result take_meta(struct sql *sql, const struct sql_step *step,
                                      struct meta *meta)
{
    *meta = (struct meta){.found = step->rows > 0};
    if (!meta->found)
        return ZKL_LINK_OK;
    struct sql_cursor cells = sql_cells(sql, step);
    long long format = sql_next_number(&cells);
    if (format != SQL_FORMAT)
        return zkl_link_refuse(&sql->link, ZKLOCK_MISMATCH,
                               "the zklock tables have format %lld, and this release knows only "
                               "format %d: upgrade libzklock",
                               format, SQL_FORMAT);
    snprintf(meta->server, sizeof meta->server, "%s", sql_next_bytes(&cells, NULL));
    meta->grants_from_us = sql_next_number(&cells);
    sql->values_in_doubt = sql_next_number(&cells) != 0;
    sql->rank_floor = sql_next_number(&cells);
    meta->now_us = sql_next_number(&cells);
    return ZKL_LINK_OK;
}

/* Runs the steps added so far, and then reads the one row of zklock_meta. */
static enum zkl_link_result read_meta(struct sql *sql, struct meta *meta)
{
    struct sql_step *step = sql_add_plain(sql, SQL_META);
    enum zkl_link_result result = sql_execute(sql);
    return result == ZKL_LINK_OK ? take_meta(sql, step, meta) : result;
}

static enum zkl_link_result refuse_hazard(struct sql *sql, const struct sql_step *hazards)
{
    struct sql_cursor cells = sql_cells(sql, hazards);
    return zkl_link_refuse(&sql->link, ZKLOCK_UNSAFE, "%s", sql_next_bytes(&cells, NULL));
}

static enum zkl_link_result vet_server(struct sql *sql)
{
    struct sql_step *hazards = sql_add_plain(sql, SQL_HAZARDS);
    struct sql_step *server = sql_add_plain(sql, SQL_SERVER);
    enum zkl_link_result result = sql_execute(sql);
    if (result != ZKL_LINK_OK)
        return result;
    if (hazards->rows)
        return refuse_hazard(sql, hazards);
    if (!server->rows)
        return zkl_link_broken(&sql->link, "the server does not say who it is");
    struct sql_cursor cells = sql_cells(sql, server);
    snprintf(sql->server, sizeof sql->server, "%s", sql_next_bytes(&cells, NULL));
    return ZKL_LINK_OK;
}

static enum zkl_link_result create_tables(struct sql *sql)
{
    sql_add_plain(sql, SQL_SCHEMA);
    enum zkl_link_result result = sql_execute(sql);
    if (result == ZKL_LINK_REFUSED && sql->link.status == ZKLOCK_DENIED)
        return zkl_link_refuse(&sql->link, ZKLOCK_DENIED,
                               "cannot create the zklock tables: have an administrator run what "
                               "`zklock schema` prints (%s)",
                               sql->link.message);
    return result;
}

/* Reads zklock_meta, making the tables and its row if need be. Only a missing table is created,
 * because asking takes a right that ordinary use does not. */
static enum zkl_link_result find_meta(struct sql *sql, struct meta *meta)
{
    enum zkl_link_result result = sql->missing ? ZKL_LINK_OK : read_meta(sql, meta);
    if (sql->missing) {
        sql->dropped = sql->dropped || sql->acquainted;
        sql->missing = false;
        result = create_tables(sql);
        if (result == ZKL_LINK_OK)
            result = read_meta(sql, meta);
    }
    if (result != ZKL_LINK_OK || meta->found)
        return result;
    SQL_ADD(sql, SQL_META_RESTORE, sql_string(LOST_SERVER));
    return read_meta(sql, meta);
}

/* Makes the tables this server's, unless another client is quicker. After a loss every session
 * ends, since it may lack entries or have some that it removed. Ranks jump ahead by the hold-off,
 * which keeps tokens growing even if this server's clock is that far behind the last one's. */
static enum zkl_link_result adopt(struct sql *sql, struct meta *meta, bool lost)
{
    struct sql_value old = sql_string(meta->server);
    int64_t grants_from_us = lost ? meta->now_us + HOLD_OFF_US : 0;
    sql_add_plain(sql, SQL_BEGIN);
    sql_add_plain(sql, SQL_META_LOCK);
    SQL_ADD(sql, SQL_VOID_SESSIONS, old);
    SQL_ADD(sql, SQL_VOID_ENTRIES, old);
    SQL_ADD(sql, SQL_META_ADOPT, old, sql_string(sql->server), sql_number(grants_from_us),
            sql_number(lost));
    SQL_ADD(sql, SQL_RAISE_FLOOR, sql_number(grants_from_us), sql_number(sql->rank_floor));
    sql_add_plain(sql, SQL_COMMIT);
    return read_meta(sql, meta);
}

/* Unused tables are a first use, unless we or a client that is still connected used their
 * predecessors. The witness is sought first: one who came later would have adopted them. */
static enum zkl_link_result take_over(struct sql *sql, struct meta *meta)
{
    struct sql_step *witness = sql_add_plain(sql, SQL_WITNESS);
    enum zkl_link_result result = read_meta(sql, meta);
    if (result != ZKL_LINK_OK || (!sql->dropped && strcmp(meta->server, sql->server) == 0))
        return result;
    bool unused = strcmp(meta->server, NO_SERVER) == 0 && !sql->acquainted && !witness->rows;
    return adopt(sql, meta, !unused);
}

static enum zkl_link_result prepare_tables(struct sql *sql, struct meta *meta)
{
    enum zkl_link_result result = find_meta(sql, meta);
    if (result == ZKL_LINK_OK && (sql->dropped || strcmp(meta->server, sql->server) != 0))
        result = take_over(sql, meta);
    if (result == ZKL_LINK_OK)
        sql->dropped = false;
    return result;
}

/* The hold-off is recorded before we hang up, since our mark goes with the connection. */
enum zkl_link_result sql_after(struct sql *sql, enum zkl_link_result result)
{
    if (result != ZKL_LINK_BROKEN || !sql->missing)
        return result;
    struct meta meta;
    sql_add_plain(sql, SQL_ROLLBACK);
    if (sql_execute(sql) == ZKL_LINK_OK)
        prepare_tables(sql, &meta);
    return zkl_link_broken(&sql->link, "a zklock table has been dropped");
}

/* Opens or renews the session, and looks again at all that may change under a connection. */
static enum zkl_link_result keep(struct sql *sql, enum sql_statement statement)
{
    struct zkl_link *link = &sql->link;
    struct sql_step *kept =
        SQL_ADD(sql, statement, sql_number(sql->session), sql_number(link->generation),
                sql_number(link->lease_ms * INT64_C(1000)));
    struct sql_step *hazards = sql_add_plain(sql, SQL_HAZARDS);
    if (!sql->pooled)
        sql_add_plain(sql, SQL_ATTEND);
    struct meta meta;
    enum zkl_link_result result = read_meta(sql, &meta);
    if (result != ZKL_LINK_OK)
        return result;
    if (hazards->rows)
        return refuse_hazard(sql, hazards);
    if (!kept->changed) {
        result = sql_reap(sql); /* so that our entries are really gone when the host hears */
        return result == ZKL_LINK_OK ? ZKL_LINK_EXPIRED : result;
    }
    if (strcmp(meta.server, sql->server) != 0 || meta.grants_from_us != sql->grants_from_us)
        return zkl_link_broken(link, "the tables have been prepared anew");
    return sql_raise_floor(sql, meta.now_us);
}

enum zkl_link_result sql_renew(struct sql *sql)
{
    return keep(sql, SQL_RENEW);
}

/* No reaper finds the entries of a session whose row was deleted by hand. By now the host knows
 * that it has ended. */
static enum zkl_link_result end_last_session(struct sql *sql)
{
    enum zkl_link_result result = ZKL_LINK_OK;
    if (sql->last_session && sql->last_session != sql->session) {
        SQL_ADD(sql, SQL_END_ENTRIES, sql_number(sql->last_session));
        result = sql_execute(sql);
    }
    if (result == ZKL_LINK_OK)
        sql->last_session = sql->session;
    return result;
}

enum zkl_link_result sql_connect(struct sql *sql)
{
    enum { DIGITS = 15 }; /* as many as fit a positive BIGINT */
    struct zkl_link *link = &sql->link;
    sql->session = strtoll(link->session + ZKL_ID_LENGTH - DIGITS, NULL, 16);
    sql->server[0] = '\0';
    struct meta meta = {0};
    enum zkl_link_result result = sql->dialect->connect(sql);
    if (result == ZKL_LINK_OK)
        result = vet_server(sql);
    if (result == ZKL_LINK_OK)
        result = prepare_tables(sql, &meta);
    if (result == ZKL_LINK_OK && link->init) {
        sql_add_plain(sql, SQL_META_INIT);
        result = read_meta(sql, &meta);
    }
    if (result != ZKL_LINK_OK)
        return result;

    sql->acquainted = true;
    sql->grants_from_us = meta.grants_from_us;
    int64_t wait_us = zkl_earlier(meta.grants_from_us - meta.now_us, HOLD_OFF_US);
    if (wait_us > 0)
        link->grants_from_ns = zkl_now_ns() + wait_us * 1000;
    result = keep(sql, link->resume ? SQL_RENEW : SQL_OPEN);
    if (result == ZKL_LINK_OK)
        result = end_last_session(sql);
    return result == ZKL_LINK_OK ? sql_reap(sql) : result;
}

void sql_end(struct sql *sql)
{
    sql_add_plain(sql, SQL_BEGIN);
    SQL_ADD(sql, SQL_END, sql_number(sql->session));
    SQL_ADD(sql, SQL_END_ENTRIES, sql_number(sql->session));
    sql_add_plain(sql, SQL_COMMIT);
    sql_execute(sql);
}
