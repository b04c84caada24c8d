/* One connection to Redis. Every wait is a zkl_link_wait(), and every failure is explained in the
 * link's message. */
#ifndef ZKL_REDIS_CONNECTION_H
#define ZKL_REDIS_CONNECTION_H

#include <hiredis.h>

#include "store/fallback/fallback.h"
#include "store/redis/address.h"

struct zkl_redis_connection {
    struct zkl_link *link;
    redisReader *reader; /* NULL while closed */
    int fd;
    char *command; /* the one being sent, or NULL */
    size_t size, sent;
    redisReply *reply; /* the latest, which lasts until the next call */
};

/* Connects and logs in. Close the connection whatever the result. */
enum zkl_link_result zkl_redis_connect(struct zkl_redis_connection *connection,
                                       struct zkl_link *link,
                                       const struct zkl_redis_address *address);

void zkl_redis_close(struct zkl_redis_connection *connection);

/* Sends a command in hiredis's notation, and waits for its reply, which is of the given type unless
 * the call fails. After an error from Redis, connection->reply is that error; else it is NULL. */
enum zkl_link_result zkl_redis_ask(struct zkl_redis_connection *connection, int type,
                                   const char *format, ...);

/* The same in steps, of which only the last waits or fails. Sending is optional: it sends as much
 * as it can, and tells whether that was all. */
void zkl_redis_put_words(struct zkl_redis_connection *connection, size_t count, const char **words,
                         const size_t *sizes);
bool zkl_redis_send(struct zkl_redis_connection *connection);
enum zkl_link_result zkl_redis_finish(struct zkl_redis_connection *connection, int type);

/* Takes a message that has arrived, without waiting. connection->reply is NULL if there is none. */
enum zkl_link_result zkl_redis_take(struct zkl_redis_connection *connection);

/* Explains an error from Redis or from our scripts, and tells what it means for the session. */
enum zkl_link_result zkl_redis_explain(struct zkl_link *link, const char *error);

/* For a reply that has the wrong shape. */
enum zkl_link_result zkl_redis_garbled(struct zkl_link *link);

#endif
