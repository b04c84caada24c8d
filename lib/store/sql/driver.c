/* The SQL store as a fallback driver. */
#include <stdlib.h>

#include "store/sql/sql.h"
#include "util/containers.h"

static struct sql *sql_of(struct zkl_link *link)
{
    return ZKL_CONTAINER_OF(link, struct sql, link);
}

static enum zkl_link_result connect_link(struct zkl_link *link)
{
    return sql_connect(sql_of(link));
}

static enum zkl_link_result run(struct zkl_link *link, struct zkl_request *const *requests,
                                size_t count)
{
    return sql_after(sql_of(link), sql_run(sql_of(link), requests, count));
}

static bool start(struct zkl_link *link, struct zkl_request *const *requests, size_t count)
{
    return sql_start(sql_of(link), requests, count);
}

static enum zkl_link_result check(struct zkl_link *link, struct zkl_watched *entries, size_t count)
{
    return sql_after(sql_of(link), sql_check(sql_of(link), entries, count));
}

static enum zkl_link_result count_entries(struct zkl_link *link, int64_t *count)
{
    return sql_after(sql_of(link), sql_count(sql_of(link), count));
}

static enum zkl_link_result call_roll(struct zkl_link *link)
{
    return sql_after(sql_of(link), sql_call_roll(sql_of(link)));
}

static enum zkl_link_result receive(struct zkl_link *link)
{
    return sql_of(link)->dialect->receive(sql_of(link));
}

static void end(struct zkl_link *link)
{
    sql_end(sql_of(link));
}

static void disconnect(struct zkl_link *link)
{
    sql_of(link)->dialect->disconnect(sql_of(link));
}

static void free_link(struct zkl_link *link)
{
    struct sql *sql = sql_of(link);
    free(sql->results);
    sql->dialect->free(sql);
}

zklock_status sql_open(struct sql *sql, const struct zkl_store_config *config,
                       struct zkl_host *host, struct zkl_store **store,
                       char message[ZKL_MESSAGE_SIZE])
{
    static const struct zkl_driver driver = {.connect = connect_link,
                                             .run = run,
                                             .start = start,
                                             .check = check,
                                             .count = count_entries,
                                             .call_roll = call_roll,
                                             .receive = receive,
                                             .end = end,
                                             .disconnect = disconnect,
                                             .free = free_link};
    return zkl_fallback_open(&driver, &sql->link, config, host, store, message);
}
