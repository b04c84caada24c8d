/* Requests, as scripts.
 *
 * Requests share a script where they can: one transaction with all the writes, then the reads. A
 * read that came before the commit could miss an entry that committed while we waited for a row. */
#include <stdlib.h>

#include "store/sql/sql.h"
#include "util/cleanup.h"

enum { SCRIPT_DATA_MAX = 256 * 1024 }; /* stays far below what servers take in one message */

static bool writes(const struct zkl_request *request)
{
    return request->op == ZKL_APPEND || request->op == ZKL_REMOVE || request->op == ZKL_PUT;
}

static bool on_value(const struct zkl_request *request)
{
    return request->op == ZKL_GET || request->op == ZKL_PUT;
}

static void add_job(struct sql *sql, struct sql_job *job)
{
    const struct zkl_request *request = job->request;
    struct sql_value name = sql_string(request->name);
    struct sql_value data = sql_bytes(request->data, request->size);
    switch (request->op) {
    case ZKL_APPEND:
        job->drawn = SQL_ADD(sql, SQL_DRAW, name, sql_number(sql->rank_floor));
        job->step =
            SQL_ADD(sql, SQL_APPEND, name, sql_string(request->id), sql_number(request->kind), data,
                    sql_number(sql->session), sql_number(sql->link.generation));
        break;
    case ZKL_REMOVE:
        SQL_ADD(sql, SQL_BEFORE_REMOVE, name);
        job->step = SQL_ADD(sql, SQL_REMOVE, name, sql_number(sql_rank_of(request->key)));
        break;
    case ZKL_PUT:
        job->step = request->version
                        ? SQL_ADD(sql, SQL_PUT, name, data, sql_number(request->version))
                        : SQL_ADD(sql, SQL_PUT_FIRST, name, data);
        break;
    case ZKL_GET:
        job->step = SQL_ADD(sql, SQL_GET, name);
        break;
    case ZKL_INSPECT:
        job->step = SQL_ADD(sql, SQL_INSPECT, name);
        break;
    case ZKL_NAMES:
        job->step = SQL_ADD(sql, SQL_NAMES, name, sql_last_name(sql->last_name, request->name));
        break;
    case ZKL_LIST:
    case ZKL_SETTLE:
        job->step = SQL_ADD(sql, SQL_LIST, name);
        break;
    case ZKL_SYNC:
    case ZKL_PROBE:
    case ZKL_INIT:
        break;
    }
}

static struct zkl_item read_item(struct sql_cursor *cells, enum zkl_op op)
{
    struct zkl_item item = {.key = sql_next_bytes(cells, NULL)};
    if (op == ZKL_NAMES)
        return item;
    item.rank = item.order = sql_rank_of(item.key);
    if (op == ZKL_APPEND)
        return item;
    snprintf(item.id, sizeof item.id, "%s", sql_next_bytes(cells, NULL));
    item.kind = (int)sql_next_number(cells);
    if (op == ZKL_INSPECT) {
        item.since_ms = sql_next_number(cells) / 1000;
        item.info = sql_next_bytes(cells, NULL);
    }
    return item;
}

static enum zkl_link_result reply_items(struct sql *sql, const struct sql_step *step,
                                        enum zkl_op op)
{
    ZKL_AUTO_FREE struct zkl_item *items = calloc(step->rows + 1, sizeof *items);
    if (!items)
        return sql_no_memory(sql);
    struct sql_cursor cells = sql_cells(sql, step);
    for (size_t i = 0; i < step->rows; i++)
        items[i] = read_item(&cells, op);
    zkl_link_reply(&sql->link, &(struct zkl_reply){.items = items, .count = step->rows});
    return ZKL_LINK_OK;
}

static enum zkl_link_result reply_job(struct sql *sql, const struct sql_job *job)
{
    const struct zkl_request *request = job->request;
    struct zkl_reply reply = {.outcome = ZKL_DONE, .data = ""};
    if (request->op == ZKL_APPEND)
        return job->step->changed ? reply_items(sql, job->drawn, ZKL_APPEND) : ZKL_LINK_EXPIRED;
    if (request->op == ZKL_REMOVE) {
        reply.outcome = job->step->changed ? ZKL_DONE : ZKL_ABSENT;
    } else if (request->op == ZKL_PUT) {
        reply.outcome = job->step->changed ? ZKL_DONE : ZKL_CONFLICT;
    } else if (request->op != ZKL_GET) {
        return reply_items(sql, job->step, request->op);
    } else if (job->step->rows) {
        struct sql_cursor cells = sql_cells(sql, job->step);
        reply.version = sql_next_number(&cells);
        reply.data = sql_next_bytes(&cells, &reply.size);
    }
    zkl_link_reply(&sql->link, &reply);
    return ZKL_LINK_OK;
}

/* Every client locks names in this order, so none deadlock. One name's writes keep their order. */
static int by_name(const void *a, const void *b)
{
    const struct sql_job *first = *(struct sql_job *const *)a,
                         *second = *(struct sql_job *const *)b;
    int order = strcmp(first->request->name, second->request->name);
    return order ? order : (first > second) - (first < second);
}

static void plan_script(struct sql *sql, struct zkl_request *const *requests, size_t count)
{
    struct sql_job *jobs = sql->jobs, *writers[ZKL_BATCH_MAX];
    sql->count = 0;
    size_t writing = 0;
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (struct sql_job){.request = requests[i]};
        if (writes(requests[i]))
            writers[writing++] = &jobs[i];
    }
    qsort(writers, writing, sizeof *writers, by_name);

    bool transaction = writing && (count > 1 || requests[0]->op == ZKL_APPEND);
    if (transaction)
        sql_add_plain(sql, SQL_BEGIN);
    for (size_t i = 0; i < writing; i++)
        add_job(sql, writers[i]);
    if (transaction)
        sql_add_plain(sql, SQL_COMMIT);
    for (size_t i = 0; i < count; i++)
        if (!writes(requests[i]))
            add_job(sql, &jobs[i]);
}

static enum zkl_link_result run_script(struct sql *sql, struct zkl_request *const *requests,
                                       size_t count)
{
    if (!sql->sent)
        plan_script(sql, requests, count);
    enum zkl_link_result result = sql_execute(sql);
    for (size_t i = 0; i < count && result == ZKL_LINK_OK; i++)
        result = reply_job(sql, &sql->jobs[i]);
    return result;
}

/* Tells whether a request can join those before it. No write may overtake a read of its name. */
static bool joins(const struct sql *sql, struct zkl_request *const *requests, size_t index)
{
    const struct zkl_request *request = requests[index];
    if (request->op == ZKL_SYNC || (on_value(request) && sql->values_in_doubt))
        return false;
    size_t size = request->size;
    for (size_t i = 0; i < index; i++) {
        const struct zkl_request *earlier = requests[i];
        size += earlier->size;
        if (earlier->op == ZKL_NAMES ||
            (writes(request) && !writes(earlier) && strcmp(request->name, earlier->name) == 0))
            return false;
    }
    return size <= SCRIPT_DATA_MAX;
}

/* Counts the requests that make up the next script: none if the first is not of that kind. */
static size_t count_script(const struct sql *sql, struct zkl_request *const *requests, size_t count)
{
    size_t taken = 0;
    while (taken < count && joins(sql, requests, taken))
        taken++;
    return taken;
}

bool sql_start(struct sql *sql, struct zkl_request *const *requests, size_t count)
{
    size_t taken = sql->pooled ? 0 : count_script(sql, requests, count);
    if (taken)
        plan_script(sql, requests, taken);
    return taken && sql->dialect->send(sql);
}

static enum zkl_link_result run_sync(struct sql *sql)
{
    enum zkl_link_result result = sql_renew(sql);
    if (result != ZKL_LINK_OK)
        return result;
    zkl_link_reply(&sql->link, &(struct zkl_reply){.outcome = ZKL_DONE});
    return sql_reap(sql);
}

/* A renewal tells whether somebody has accepted the values meanwhile. */
static enum zkl_link_result run_doubtful(struct sql *sql, struct zkl_request *const *request)
{
    static const struct zkl_reply refusal = {
        .outcome = ZKL_REFUSED,
        .status = ZKLOCK_UNSAFE,
        .message = "the database has failed over or was emptied, and may have lost values: "
                   "check them, then run `zklock init`"};
    enum zkl_link_result result = sql_renew(sql);
    if (result != ZKL_LINK_OK)
        return result;
    if (!sql->values_in_doubt)
        return run_script(sql, request, 1);
    zkl_link_reply(&sql->link, &refusal);
    return ZKL_LINK_OK;
}

enum zkl_link_result sql_run(struct sql *sql, struct zkl_request *const *requests, size_t count)
{
    enum zkl_link_result result = ZKL_LINK_OK;
    while (count && result == ZKL_LINK_OK) {
        size_t taken = count_script(sql, requests, count);
        if (taken)
            result = run_script(sql, requests, taken);
        else
            result = requests[0]->op == ZKL_SYNC ? run_sync(sql) : run_doubtful(sql, requests);
        requests += taken ? taken : 1;
        count -= taken ? taken : 1;
    }
    return result == ZKL_LINK_OK ? sql_sweep(sql) : result;
}
