/* The suite of the Redis store, and its ways to set up and look into a server. */
#include "redis/rig.h"

#include <hiredis.h>
#include <stdio.h>
#include <stdlib.h>

struct server *redis;

static void start_server(void)
{
    redis = server_started(SERVER_REDIS);
    store_init(redis->url);
}

static void stop_server(void)
{
    server_free(redis);
}

TCase *case_with_server(const char *name)
{
    TCase *cases = tcase_create(name);
    tcase_add_checked_fixture(cases, start_server, stop_server);
    return cases;
}

static void print_scalar(FILE *out, const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_INTEGER)
        fprintf(out, "%lld", reply->integer);
    else if (reply->str)
        fputs(reply->str, out);
}

enum { WORDS_MAX = 32, LINE_SIZE = 512 };

/* Runs the words that are given, followed by those of the line. An error starts with '-'. */
static const char *run(const struct server *server, const char *words[WORDS_MAX], int count,
                       char *line)
{
    static char *text;
    while (line)
        words[count++] = strsep(&line, " ");
    redisContext *context = redisConnect("127.0.0.1", server->port);
    redisReply *reply = redisCommandArgv(context, count, words, NULL);
    ck_assert_msg(reply, "%s: %s", words[0], context->errstr);
    free(text);
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs(reply->type == REDIS_REPLY_ERROR ? "-" : "", out);
    print_scalar(out, reply);
    for (size_t i = 0; i < reply->elements; i++) {
        fputs(i ? " " : "", out);
        print_scalar(out, reply->element[i]);
    }
    fclose(out);
    freeReplyObject(reply);
    redisFree(context);
    return text;
}

const char *ask(const struct server *server, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *text = run(server, (const char *[WORDS_MAX]){0}, 0, line);
    ck_assert_msg(*text != '-', "%s: %s", format, text);
    return text;
}

const char *run_script(const char *name, const char *arguments)
{
    char line[LINE_SIZE], *script = NULL;
    snprintf(line, sizeof line, "%s", arguments);
    FILE *file = fopen(textf("%s/%s", LUA_DIR, name), "re");
    ck_assert(file && getdelim(&script, &(size_t){0}, '\0', file) > 0);
    const char *text = run(redis, (const char *[WORDS_MAX]){"EVAL", script, "0"}, 3, line);
    free(script);
    fclose(file);
    return text;
}

long info_number(const struct server *server, const char *section, const char *label)
{
    const char *found = strstr(ask(server, "INFO %s", section), label);
    return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

long calls_of(const char *command)
{
    return info_number(redis, "commandstats", textf("cmdstat_%s:calls=", command));
}

struct server *replica_of(const struct server *primary, int port)
{
    struct server *replica = server_started(SERVER_REDIS);
    /* Otherwise Redis waits five seconds for more replicas, and then one for this one's word. */
    ask(primary, "CONFIG SET repl-diskless-sync no");
    ask(replica, "REPLICAOF 127.0.0.1 %d", port);
    assert_eventually(strstr(ask(replica, "INFO replication"), "master_link_status:up"));
    return replica;
}

void assert_withheld(zklock_client *client)
{
    zklock_claim *claim = NULL;
    assert_eventually(client_stats(client).connected);
    assert_ok(zklock_request(client, "free", NULL, ZKLOCK_FOREVER, &claim));
    assert_status(zklock_wait(claim, GLANCE_MS), ZKLOCK_PENDING);
    zklock_release(claim, PATIENCE_MS);
}

void await_renewal(const zklock_claim *claim)
{
    int64_t began_ms = now_ms();
    assert_eventually(now_ms() + zklock_remaining_ms(claim) > began_ms + LEASE_MS);
    ck_assert(zklock_is_held(claim));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("redis");
    suite_add_tcase(suite, address_cases());
    suite_add_tcase(suite, login_cases());
    suite_add_tcase(suite, refusal_cases());
    suite_add_tcase(suite, loss_cases());
    suite_add_tcase(suite, replica_cases());
    suite_add_tcase(suite, session_cases());
    suite_add_tcase(suite, watching_cases());
    if (number_from_environment("TEST_HOLD_OFF", 0))
        suite_add_tcase(suite, hold_off_cases());
    return suite;
}
