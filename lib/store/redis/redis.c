/* The Redis store: opens sessions, and hears when watched entries leave. */
#include "store/redis/redis.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"

/* == Connecting == */

static enum zkl_link_result check_standalone(struct zkl_redis *redis)
{
    enum zkl_link_result result =
        zkl_redis_ask(&redis->commands, REDIS_REPLY_STRING, "INFO server");
    if (result != ZKL_LINK_OK)
        return result;
    if (strstr(redis->commands.reply->str, "_mode:sentinel"))
        return zkl_link_refuse(&redis->link, ZKLOCK_UNSAFE,
                               "this is a Redis Sentinel, which is not supported: give the "
                               "primary's address");
    if (strstr(redis->commands.reply->str, "_mode:cluster"))
        return zkl_link_refuse(&redis->link, ZKLOCK_UNSAFE,
                               "this is a Redis Cluster, which is not supported: use a Redis with "
                               "cluster-enabled no");
    return ZKL_LINK_OK;
}

static enum zkl_link_result select_database(struct zkl_redis *redis)
{
    int database = redis->address.database;
    return database ? zkl_redis_ask(&redis->commands, REDIS_REPLY_STATUS, "SELECT %d", database)
                    : ZKL_LINK_OK;
}

static enum zkl_link_result open_session(struct zkl_redis *redis)
{
    struct zkl_link *link = &redis->link;
    enum zkl_link_result result = zkl_redis_vet(redis, link->init);
    if (result != ZKL_LINK_OK)
        return result;
    zkl_redis_add(redis, link->resume ? "renew" : "open", "",
                  zkl_redis_word(redis, "%d", link->lease_ms), NULL, 0);
    result = zkl_redis_run_batch(redis, true);
    if (result != ZKL_LINK_OK)
        return result;
    if (redis->hold_off_ms > 0)
        link->grants_from_ns = zkl_now_ns() + redis->hold_off_ms * ZKL_MS;
    return ZKL_LINK_OK;
}

/* Comes after the session is open, so that server.lua can take a channel as a sign of earlier use.
 * A user who may not subscribe, as is the default for a new one, polls instead. */
static enum zkl_link_result subscribe(struct zkl_redis *redis)
{
    enum zkl_link_result result = zkl_redis_connect(&redis->notices, &redis->link, &redis->address);
    if (result != ZKL_LINK_OK)
        return result;
    result = zkl_redis_ask(&redis->notices, REDIS_REPLY_ARRAY, "SUBSCRIBE %s%s", redis->channels,
                           redis->link.session);
    if (result == ZKL_LINK_OK)
        redis->link.notices = redis->notices.fd;
    else
        zkl_redis_close(&redis->notices);
    return result == ZKL_LINK_REFUSED ? ZKL_LINK_OK : result;
}

static enum zkl_link_result connect_link(struct zkl_link *link)
{
    static enum zkl_link_result (*const steps[])(struct zkl_redis *) = {
        check_standalone, select_database, zkl_redis_load_scripts, open_session, subscribe};
    struct zkl_redis *redis = zkl_redis_of(link);
    enum zkl_link_result result = zkl_redis_connect(&redis->commands, link, &redis->address);
    for (size_t i = 0; i < sizeof steps / sizeof *steps && result == ZKL_LINK_OK; i++)
        result = steps[i](redis);
    link->replies = redis->commands.fd;
    return result;
}

static void end_session(struct zkl_link *link)
{
    zkl_redis_add(zkl_redis_of(link), "close", "", "", NULL, 0);
    zkl_redis_run_batch(zkl_redis_of(link), false);
}

static void disconnect(struct zkl_link *link)
{
    zkl_redis_close(&zkl_redis_of(link)->commands);
    zkl_redis_close(&zkl_redis_of(link)->notices);
}

/* == Watching == */

static enum zkl_link_result check(struct zkl_link *link, struct zkl_watched *entries, size_t count)
{
    struct zkl_redis *redis = zkl_redis_of(link);
    for (size_t i = 0; i < count; i++)
        zkl_redis_add(redis, "watch", entries[i].name, entries[i].key, NULL, 0);
    enum zkl_link_result result = zkl_redis_run_batch(redis, false);
    for (size_t i = 0; i < count && result == ZKL_LINK_OK; i++)
        entries[i].gone = redis->results[i]->integer == 0;
    return result;
}

static enum zkl_link_result count_entries(struct zkl_link *link, int64_t *count)
{
    struct zkl_redis *redis = zkl_redis_of(link);
    zkl_redis_add(redis, "count", "", zkl_redis_word(redis, "%lld", redis->patrol), NULL, 0);
    enum zkl_link_result result = zkl_redis_run_batch(redis, false);
    if (result != ZKL_LINK_OK)
        return result;
    if (redis->results[0]->elements != 2)
        return zkl_redis_garbled(link);
    *count = redis->results[0]->element[0]->integer;
    redis->patrol = redis->results[0]->element[1]->integer;
    return ZKL_LINK_OK;
}

/* Takes KEY:NAME apart in place, which leaves the key. Gives the name, or NULL. */
static const char *split_label(const redisReply *label)
{
    char *name = label->str;
    strsep(&name, ":");
    return name;
}

static enum zkl_link_result call_roll(struct zkl_link *link)
{
    struct zkl_redis *redis = zkl_redis_of(link);
    zkl_redis_add(redis, "roll", "", "", NULL, 0);
    enum zkl_link_result result = zkl_redis_run_batch(redis, false);
    for (size_t i = 0; result == ZKL_LINK_OK && i < redis->results[0]->elements; i++) {
        const redisReply *label = redis->results[0]->element[i];
        const char *name = split_label(label);
        if (name)
            zkl_link_present(link, name, label->str);
    }
    return result;
}

/* A notice is "message", the channel and a label. See wake_watchers() in queues.lua. */
static void take_notice(struct zkl_link *link, const redisReply *notice)
{
    const redisReply *label = notice->elements == 3 ? notice->element[2] : NULL;
    const char *name = label ? split_label(label) : NULL;
    if (name)
        zkl_link_gone(link, name, label->str, name + strlen(name) < label->str + label->len);
}

static enum zkl_link_result receive(struct zkl_link *link)
{
    struct zkl_redis_connection *notices = &zkl_redis_of(link)->notices;
    enum zkl_link_result result = zkl_redis_take(notices);
    for (; result == ZKL_LINK_OK && notices->reply; result = zkl_redis_take(notices))
        take_notice(link, notices->reply);
    return result;
}

/* == The module == */

static void free_link(struct zkl_link *link)
{
    struct zkl_redis *redis = zkl_redis_of(link);
    freeReplyObject(redis->answer);
    zkl_url_free(&redis->address.url);
    free(redis);
}

static const struct zkl_driver driver = {
    .connect = connect_link,
    .start = zkl_redis_start,
    .run = zkl_redis_run,
    .check = check,
    .count = count_entries,
    .call_roll = call_roll,
    .receive = receive,
    .end = end_session,
    .disconnect = disconnect,
    .free = free_link,
};

static zklock_status open_store(const struct zkl_store_config *config, struct zkl_host *host,
                                struct zkl_store **store, char message[ZKL_MESSAGE_SIZE])
{
    struct zkl_redis *redis = calloc(1, sizeof *redis);
    if (!redis)
        return zkl_no_memory(message);
    zklock_status status = zkl_redis_address_parse(config, &redis->address, message);
    if (status != ZKLOCK_OK) {
        free_link(&redis->link);
        return status;
    }
    /* Channels belong to the whole server, not to a database. */
    (void)snprintf(redis->channels, sizeof redis->channels, "zklock:%d:", redis->address.database);
    return zkl_fallback_open(&driver, &redis->link, config, host, store, message);
}

const struct zkl_store_type zklock_store_module = {ZKL_FALLBACK_CALLS, .open = open_store};
