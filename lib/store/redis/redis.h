/* The Redis driver's state, shared by its sessions, its requests and its scripts. */
#ifndef ZKL_REDIS_H
#define ZKL_REDIS_H

#include "store/redis/connection.h"

enum {
    ZKL_REDIS_WORD_SIZE = 64,
    ZKL_REDIS_BATCH_WORDS = 6 + 4 * ZKL_BATCH_MAX,
};

struct zkl_redis {
    struct zkl_link link;
    struct zkl_redis_address address;
    struct zkl_redis_connection commands;
    struct zkl_redis_connection notices; /* subscribed to the session's channel */
    char channels[ZKL_REDIS_WORD_SIZE];  /* every channel is this and a session's id */
    char born[ZKL_REDIS_WORD_SIZE];      /* what server.lua last replied, or empty */
    char server_sha[ZKL_REDIS_WORD_SIZE], queues_sha[ZKL_REDIS_WORD_SIZE];
    long long patrol; /* how far queues.lua has come in looking over the session's entries */

    /* The batch being gathered: operations for queues.lua, as the words of one command. */
    size_t operations;
    const char *words[ZKL_REDIS_BATCH_WORDS];
    size_t sizes[ZKL_REDIS_BATCH_WORDS];
    char formatted[ZKL_BATCH_MAX][ZKL_REDIS_WORD_SIZE];

    /* What the last batch gave. */
    redisReply *answer;
    redisReply **results; /* one for each operation */
    int64_t hold_off_ms;
};

static inline struct zkl_redis *zkl_redis_of(struct zkl_link *link)
{
    return (struct zkl_redis *)link;
}

/* == scripts.c == */

/* Gives the server both scripts, and empties the batch. */
enum zkl_link_result zkl_redis_load_scripts(struct zkl_redis *redis);

/* Runs server.lua. */
enum zkl_link_result zkl_redis_vet(struct zkl_redis *redis, bool init);

/* Adds an operation to the batch. The strings must last until it has run. */
void zkl_redis_add(struct zkl_redis *redis, const char *operation, const char *name,
                   const char *word, const void *data, size_t size);

/* Formats a word for the operation that is added next. */
__attribute__((format(printf, 2, 3))) const char *zkl_redis_word(struct zkl_redis *redis,
                                                                 const char *format, ...);

/* Gives the batch a head start, without waiting. Tells whether all of it was sent. */
bool zkl_redis_send_batch(struct zkl_redis *redis);

/* Runs the batch. With `replicated`, it fails unless every known replica then has its effects. */
enum zkl_link_result zkl_redis_run_batch(struct zkl_redis *redis, bool replicated);

/* == requests.c: the driver's start and run == */

bool zkl_redis_start(struct zkl_link *link, struct zkl_request *const *requests, size_t count);
enum zkl_link_result zkl_redis_run(struct zkl_link *link, struct zkl_request *const *requests,
                                   size_t count);

#endif
