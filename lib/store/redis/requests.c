/* Turns the core's requests into one batch for queues.lua, and its results into replies. */
#include <inttypes.h>
#include <string.h>

#include "store/redis/redis.h"
#include "util/cleanup.h"
#include "util/clock.h"

/* == Asking == */

static void add_request(struct zkl_redis *redis, const struct zkl_request *request)
{
    const char *name = request->name ? request->name : "";
    switch (request->op) {
    case ZKL_APPEND:
        zkl_redis_add(redis, "append", name,
                      zkl_redis_word(redis, "%d:%s", request->kind, request->id), request->data,
                      request->size);
        break;
    case ZKL_LIST:
    case ZKL_SETTLE:
        zkl_redis_add(redis, "list", name, "", NULL, 0);
        break;
    case ZKL_INSPECT:
        zkl_redis_add(redis, "inspect", name, "", NULL, 0);
        break;
    case ZKL_REMOVE:
        zkl_redis_add(redis, "remove", name, request->key, NULL, 0);
        break;
    case ZKL_GET:
        zkl_redis_add(redis, "get", name, "", NULL, 0);
        break;
    case ZKL_PUT:
        zkl_redis_add(redis, "put", name, zkl_redis_word(redis, "%" PRId64, request->version),
                      request->data, request->size);
        break;
    case ZKL_NAMES:
        zkl_redis_add(redis, "names", name, "", NULL, 0);
        break;
    case ZKL_SYNC:
    case ZKL_PROBE: /* these two never come to a driver */
    case ZKL_INIT:
        zkl_redis_add(redis, "renew", "", zkl_redis_word(redis, "%d", redis->link.lease_ms), NULL,
                      0);
        break;
    }
}

static bool has_setting(const redisReply *settings, const char *key, const char *value)
{
    for (size_t i = 0; i + 1 < settings->elements; i += 2) {
        const char *found = settings->element[i]->str, *found_value = settings->element[i + 1]->str;
        if (found && found_value && strcmp(found, key) == 0)
            return strcmp(found_value, value) == 0;
    }
    return false;
}

/* Sets *unfit to why this server cannot keep values, if it cannot. Scripts may not call CONFIG. */
static enum zkl_link_result check_durability(struct zkl_redis *redis, const char **unfit)
{
    enum zkl_link_result result =
        zkl_redis_ask(&redis->commands, REDIS_REPLY_ARRAY, "CONFIG GET *append*");
    const redisReply *settings = redis->commands.reply;
    if (result == ZKL_LINK_REFUSED)
        *unfit = "values need durable commits, and Redis will not show that it makes them: allow "
                 "CONFIG GET";
    else if (result != ZKL_LINK_OK)
        return result;
    else if (!has_setting(settings, "appendonly", "yes") ||
             !has_setting(settings, "appendfsync", "always") ||
             !has_setting(settings, "no-appendfsync-on-rewrite", "no"))
        *unfit = "values need durable commits: give Redis appendonly yes, appendfsync always and "
                 "no-appendfsync-on-rewrite no";
    return ZKL_LINK_OK;
}

/* == Answering == */

static bool read_number(char **text, int64_t *number)
{
    char *field = strsep(text, ":"), *end = NULL;
    if (field)
        *number = strtoll(field, &end, 10);
    return end != field && !*end;
}

/* Takes KEY:RANK:KIND:ID:SESSION[:SINCE:INFO] apart in place. */
static bool read_entry(char *text, struct zkl_item *item)
{
    int64_t kind = 0;
    item->key = text;
    if (!read_number(&text, &item->order) || !read_number(&text, &item->rank) ||
        !read_number(&text, &kind))
        return false;
    item->kind = (int)kind;
    const char *id = strsep(&text, ":");
    if (!strsep(&text, ":") || (text && !read_number(&text, &item->since_ms)))
        return false;
    strncat(item->id, id, ZKL_ID_LENGTH);
    item->info = text ? text : "";
    return true;
}

static enum zkl_link_result answer_items(struct zkl_link *link, enum zkl_op op,
                                         const redisReply *result)
{
    ZKL_AUTO_FREE struct zkl_item *items = calloc(result->elements + 1, sizeof *items);
    if (!items)
        return zkl_link_broken(link, "out of memory");
    for (size_t i = 0; i < result->elements; i++) {
        char *text = result->element[i]->str;
        items[i].key = text;
        if (!text || (op != ZKL_NAMES && !read_entry(text, &items[i])))
            return zkl_redis_garbled(link);
    }
    if (op == ZKL_APPEND && result->elements != 1)
        return zkl_redis_garbled(link);
    zkl_link_reply(link, &(struct zkl_reply){.items = items, .count = result->elements});
    return ZKL_LINK_OK;
}

static enum zkl_link_result refuse(struct zkl_link *link, zklock_status status, const char *why)
{
    zkl_link_reply(link,
                   &(struct zkl_reply){.outcome = ZKL_REFUSED, .status = status, .message = why});
    return ZKL_LINK_OK;
}

static enum zkl_link_result answer(struct zkl_link *link, enum zkl_op op, const redisReply *result)
{
    struct zkl_reply reply = {.outcome = ZKL_DONE};
    if (result->type == REDIS_REPLY_ERROR) {
        enum zkl_link_result meaning = zkl_redis_explain(link, result->str);
        return meaning == ZKL_LINK_REFUSED ? refuse(link, link->status, link->message) : meaning;
    }
    if (op == ZKL_GET) {
        if (result->elements != 2)
            return zkl_redis_garbled(link);
        reply.version = result->element[0]->integer;
        reply.data = result->element[1]->str;
        reply.size = result->element[1]->len;
    } else if (op != ZKL_SYNC && op != ZKL_PUT && op != ZKL_REMOVE) {
        return answer_items(link, op, result);
    } else if (result->integer == 0) {
        reply.outcome = op == ZKL_PUT ? ZKL_CONFLICT : ZKL_ABSENT;
    }
    zkl_link_reply(link, &reply);
    return ZKL_LINK_OK;
}

/* == The batch == */

static bool is_value(enum zkl_op op)
{
    return op == ZKL_GET || op == ZKL_PUT;
}

/* Another client's zklock_init() can end the hold-off, and only a new connection tells the core. */
static enum zkl_link_result notice_init(struct zkl_redis *redis)
{
    if (redis->hold_off_ms == 0 && redis->link.grants_from_ns > zkl_now_ns() + ZKL_SECOND)
        return zkl_link_broken(&redis->link, "connecting again, as the store has been prepared");
    return ZKL_LINK_OK;
}

struct needs {
    bool vetting, durability; /* these two take a command before the batch */
    bool replicas;
};

static struct needs needs_of(struct zkl_request *const *requests, size_t count)
{
    struct needs needs = {0};
    for (size_t i = 0; i < count; i++) {
        enum zkl_op op = requests[i]->op;
        needs.vetting |= op == ZKL_SYNC;
        needs.durability |= is_value(op);
        needs.replicas |= op == ZKL_SYNC || op == ZKL_APPEND || is_value(op);
    }
    return needs;
}

/* Requests for values are left out if the server is unfit for them. */
static void add_requests(struct zkl_redis *redis, struct zkl_request *const *requests, size_t count,
                         const char *unfit)
{
    for (size_t i = 0; i < count; i++)
        if (!unfit || !is_value(requests[i]->op))
            add_request(redis, requests[i]);
}

bool zkl_redis_start(struct zkl_link *link, struct zkl_request *const *requests, size_t count)
{
    struct needs needs = needs_of(requests, count);
    if (needs.vetting || needs.durability)
        return false;
    add_requests(zkl_redis_of(link), requests, count, NULL);
    return zkl_redis_send_batch(zkl_redis_of(link));
}

enum zkl_link_result zkl_redis_run(struct zkl_link *link, struct zkl_request *const *requests,
                                   size_t count)
{
    struct zkl_redis *redis = zkl_redis_of(link);
    struct needs needs = needs_of(requests, count);
    const char *unfit = NULL;
    enum zkl_link_result result = needs.vetting ? zkl_redis_vet(redis, false) : ZKL_LINK_OK;
    if (result == ZKL_LINK_OK && needs.durability)
        result = check_durability(redis, &unfit);
    if (result != ZKL_LINK_OK)
        return result;

    bool started = redis->operations > 0;
    if (!started)
        add_requests(redis, requests, count, unfit);
    result = zkl_redis_run_batch(redis, needs.replicas);

    redisReply **next = redis->results;
    for (size_t i = 0; i < count && result == ZKL_LINK_OK; i++) {
        enum zkl_op op = requests[i]->op;
        result =
            unfit && is_value(op) ? refuse(link, ZKLOCK_UNSAFE, unfit) : answer(link, op, *next++);
    }
    return result == ZKL_LINK_OK ? notice_init(redis) : result;
}
