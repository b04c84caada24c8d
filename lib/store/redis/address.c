/* Reads the URLs that Redis clients commonly take:
 *
 *     redis://[[USER]:PASSWORD@][HOST][:PORT][/DATABASE]
 *     unix://[[USER]:PASSWORD@]/PATH[?db=DATABASE]       also redis+unix:// and redis-socket://
 */
#include "store/redis/address.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

#include "store/fallback/fallback.h"

enum { DEFAULT_PORT = 6379 };

#define NO_TLS "the Redis store has no TLS: use a unix socket, or a local tunnel such as stunnel"

static bool is(const char *text, const char *wanted)
{
    return strcmp(text, wanted) == 0;
}

/* Comes before parsing, since the host lists of Cluster and Sentinel URLs do not parse. */
static zklock_status read_scheme(const char *url, bool *local, char message[ZKL_MESSAGE_SIZE])
{
    char scheme[32] = "";
    strncat(scheme, url, strcspn(url, ":") < sizeof scheme ? strcspn(url, ":") : 0);
    if (strstr(scheme, "sentinel"))
        return zkl_invalid(message, "Redis Sentinel is not supported: give the primary's address");
    if (strstr(scheme, "cluster"))
        return zkl_invalid(message, "Redis Cluster is not supported: use a standalone Redis");
    if (strstr(scheme, "rediss") || strstr(scheme, "tls") || strstr(scheme, "ssl"))
        return zkl_invalid(message, NO_TLS);
    *local = is(scheme, "unix") || is(scheme, "redis+unix") || is(scheme, "redis+socket") ||
             is(scheme, "redis-socket");
    if (!*local && !is(scheme, "redis"))
        return zkl_invalid(message, "a Redis URL starts with redis:// or unix://");
    const char *at = strrchr(url, '@');
    const char *hosts = at ? at : url;
    if (!*local && memchr(hosts, ',', strcspn(hosts, "?")))
        return zkl_invalid(message, "a Redis URL takes one host: Cluster and Sentinel are not "
                                    "supported");
    return ZKLOCK_OK;
}

static zklock_status read_database(const char *text, struct zkl_redis_address *address,
                                   char message[ZKL_MESSAGE_SIZE])
{
    char *end = NULL;
    long database = strtol(text, &end, 10);
    if (end == text || *end || database < 0 || database > INT_MAX)
        return zkl_invalid(message, "a Redis database is a number, as in redis://host/0; for a "
                                    "unix socket write unix:///path?db=0");
    address->database = (int)database;
    return ZKLOCK_OK;
}

/* An unknown key is not quoted: it may be the tail of a password. */
static zklock_status read_parameter(const char *key, const char *value,
                                    struct zkl_redis_address *address,
                                    char message[ZKL_MESSAGE_SIZE])
{
    if (is(key, "db") || is(key, "database"))
        return read_database(value, address, message);
    if (strncmp(key, "ssl", 3) == 0 || strncmp(key, "tls", 3) == 0)
        return zkl_invalid(message, NO_TLS);
    const char **credential = NULL;
    if (is(key, "user") || is(key, "username"))
        credential = &address->user;
    else if (is(key, "password"))
        credential = &address->password;
    else
        return zkl_invalid(message, "unknown parameter in the URL: Redis takes db, user, password "
                                    "and lease_ms");
    if (!*credential && *value)
        *credential = value;
    return ZKLOCK_OK;
}

static zklock_status read_socket(struct zkl_redis_address *address, char message[ZKL_MESSAGE_SIZE])
{
    const struct zkl_url *url = &address->url;
    const size_t room = sizeof((struct sockaddr_un){0}).sun_path;
    if (!url->path || url->port || (url->host && !is(url->host, "localhost")))
        return zkl_invalid(message, "a unix socket's URL has a path and no host, as in "
                                    "unix:///run/redis/redis.sock");
    if (strlen(url->path) >= room)
        return zkl_invalid(message, "a unix socket's path has %zu bytes at most", room - 1);
    address->socket = url->path;
    return ZKLOCK_OK;
}

zklock_status zkl_redis_address_parse(const struct zkl_store_config *config,
                                      struct zkl_redis_address *address,
                                      char message[ZKL_MESSAGE_SIZE])
{
    *address = (struct zkl_redis_address){0};
    const struct zkl_url *url = &address->url;
    bool local = false;
    zklock_status status = read_scheme(config->url, &local, message);
    if (status == ZKLOCK_OK)
        status = zkl_url_parse(config, &address->url, message);
    if (status != ZKLOCK_OK)
        return status;

    address->host = url->host ? url->host : "localhost";
    address->port = url->port ? url->port : DEFAULT_PORT;
    address->user = url->user;
    address->password = url->password;
    if (local)
        status = read_socket(address, message);
    else if (url->path)
        status = read_database(url->path + (*url->path == '/'), address, message);
    for (const UriQueryListA *next = url->query; next && status == ZKLOCK_OK; next = next->next)
        status = read_parameter(next->key, next->value ? next->value : "", address, message);
    return status;
}
