/* Calls the two Lua scripts, and waits for the replicas. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "store/redis/redis.h"

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #symbol "\n"                                                                 \
            ".hidden " #symbol "\n" #symbol ": .incbin \"" LUA_DIR "/" file "\"\n"                 \
            ".byte 0\n"                                                                            \
            ".popsection")

EMBED(zkl_redis_server_lua, "server.lua");
EMBED(zkl_redis_queues_lua, "queues.lua");
extern const char zkl_redis_server_lua[], zkl_redis_queues_lua[];

/* What comes before the operations in a call of queues.lua, and before the results in its reply. */
enum { HEAD_WORDS = 6, OPERATION_WORDS = 4, HEAD_RESULTS = 2 };

/* Keeps the text of the latest reply, if there was one. */
static enum zkl_link_result keep(struct zkl_redis *redis, enum zkl_link_result result,
                                 char word[ZKL_REDIS_WORD_SIZE])
{
    if (result == ZKL_LINK_OK)
        (void)snprintf(word, ZKL_REDIS_WORD_SIZE, "%s", redis->commands.reply->str);
    return result;
}

static enum zkl_link_result load(struct zkl_redis *redis, const char *script,
                                 char sha[ZKL_REDIS_WORD_SIZE])
{
    return keep(redis,
                zkl_redis_ask(&redis->commands, REDIS_REPLY_STRING, "SCRIPT LOAD %s", script), sha);
}

enum zkl_link_result zkl_redis_load_scripts(struct zkl_redis *redis)
{
    redis->operations = 0;
    enum zkl_link_result result = load(redis, zkl_redis_server_lua, redis->server_sha);
    return result == ZKL_LINK_OK ? load(redis, zkl_redis_queues_lua, redis->queues_sha) : result;
}

enum zkl_link_result zkl_redis_vet(struct zkl_redis *redis, bool init)
{
    enum zkl_link_result result =
        zkl_redis_ask(&redis->commands, REDIS_REPLY_STATUS, "EVALSHA %s 0 %d %s %s %d",
                      redis->server_sha, ZKL_HOLD_OFF_MS, redis->channels, redis->born, init);
    return keep(redis, result, redis->born);
}

static void put_words(struct zkl_redis *redis, size_t at, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        redis->words[at + i] = words[i];
        redis->sizes[at + i] = strlen(words[i]);
    }
}

void zkl_redis_add(struct zkl_redis *redis, const char *operation, const char *name,
                   const char *word, const void *data, size_t size)
{
    size_t at = HEAD_WORDS + OPERATION_WORDS * redis->operations++;
    put_words(redis, at, (const char *[]){operation, name, word}, OPERATION_WORDS - 1);
    redis->words[at + OPERATION_WORDS - 1] = size ? data : "";
    redis->sizes[at + OPERATION_WORDS - 1] = size;
}

const char *zkl_redis_word(struct zkl_redis *redis, const char *format, ...)
{
    char *word = redis->formatted[redis->operations];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(word, ZKL_REDIS_WORD_SIZE, format, arguments);
    va_end(arguments);
    return word;
}

/* A primary that has been deposed lacks the replica that took its place, so it can neither grant
 * nor renew. The wait ends before the core gives up on a renewal, so that the cause is known. */
static enum zkl_link_result await_replicas(struct zkl_redis *redis, long long wanted)
{
    enum zkl_link_result result =
        zkl_redis_ask(&redis->commands, REDIS_REPLY_INTEGER, "WAIT %lld %d", wanted,
                      redis->link.lease_ms / 8 + 1);
    if (result != ZKL_LINK_OK || redis->commands.reply->integer >= wanted)
        return result;
    return zkl_link_broken(&redis->link,
                           "only %lld of this Redis's %lld replicas answer, so it may no longer be "
                           "the primary: bring them back, or run \"zklock init\" to do without",
                           redis->commands.reply->integer, wanted);
}

static void seal_batch(struct zkl_redis *redis)
{
    char generation[ZKL_REDIS_WORD_SIZE];
    (void)snprintf(generation, sizeof generation, "%" PRId64, redis->link.generation);
    const char *head[HEAD_WORDS] = {"EVALSHA",       redis->queues_sha,   "0",
                                    redis->channels, redis->link.session, generation};
    put_words(redis, 0, head, HEAD_WORDS);
    zkl_redis_put_words(&redis->commands, HEAD_WORDS + OPERATION_WORDS * redis->operations,
                        redis->words, redis->sizes);
}

bool zkl_redis_send_batch(struct zkl_redis *redis)
{
    seal_batch(redis);
    return zkl_redis_send(&redis->commands);
}

enum zkl_link_result zkl_redis_run_batch(struct zkl_redis *redis, bool replicated)
{
    if (!redis->commands.command)
        seal_batch(redis);
    size_t count = redis->operations;
    redis->operations = 0;
    enum zkl_link_result result = zkl_redis_finish(&redis->commands, REDIS_REPLY_ARRAY);
    if (result != ZKL_LINK_OK)
        return result;

    freeReplyObject(redis->answer);
    redis->answer = redis->commands.reply;
    redis->commands.reply = NULL;
    if (redis->answer->elements != HEAD_RESULTS + count)
        return zkl_redis_garbled(&redis->link);
    long long replicas = redis->answer->element[0]->integer;
    redis->hold_off_ms = redis->answer->element[1]->integer;
    redis->results = redis->answer->element + HEAD_RESULTS;
    return replicated && replicas > 0 ? await_replicas(redis, replicas) : ZKL_LINK_OK;
}
