/* The baseline on Redis: SET NX PX to lock, and a script that compares and deletes to unlock. */
#include <hiredis/hiredis.h>
#include <stdlib.h>

#include "module.h"
#include "store/redis/address.h"

#define KEY "zklock-bench-baseline:%d"

static const char unlock_script[] =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end";

struct connection {
    const struct baseline_host *host;
    redisContext *redis;
    unsigned owner;
};

/* False if the answer is nil. */
static bool command(struct connection *connection, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redisvCommand(connection->redis, format, arguments);
    va_end(arguments);
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        connection->host->fail(reply ? reply->str : connection->redis->errstr);
    bool answered = reply->type != REDIS_REPLY_NIL;
    freeReplyObject(reply);
    return answered;
}

static struct connection *connect_to(const struct baseline_host *host)
{
    struct zkl_redis_address address;
    char message[ZKL_MESSAGE_SIZE];
    if (zkl_redis_address_parse(&host->config, &address, message) != ZKLOCK_OK)
        host->fail(message);
    redisContext *redis = address.socket ? redisConnectUnix(address.socket)
                                         : redisConnect(address.host, address.port);
    struct connection *connection = malloc(sizeof *connection);
    if (!connection || !redis || redis->err)
        host->fail(connection && redis ? redis->errstr : "out of memory");
    *connection = (struct connection){host, redis, arc4random()};

    if (address.user)
        command(connection, "AUTH %s %s", address.user, address.password ? address.password : "");
    else if (address.password)
        command(connection, "AUTH %s", address.password);
    if (address.database)
        command(connection, "SELECT %d", address.database);
    zkl_url_free(&address.url);
    return connection;
}

static void disconnect(struct connection *connection)
{
    redisFree(connection->redis);
    free(connection);
}

static bool try_lock(struct connection *connection, int lock)
{
    return command(connection, "SET " KEY " %u NX PX %d", lock, connection->owner,
                   connection->host->config.lease_ms);
}

static void unlock(struct connection *connection, int lock)
{
    command(connection, "EVAL %s 1 " KEY " %u", unlock_script, lock, connection->owner);
}

const struct baseline_module zklock_baseline_module = {
    .connect = connect_to,
    .disconnect = disconnect,
    .try_lock = try_lock,
    .unlock = unlock,
};
