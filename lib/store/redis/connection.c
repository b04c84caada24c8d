/* hiredis writes and reads the protocol. The socket is ours, because hiredis's own stays open
 * across exec and, unless it may block, tries only the first of a host's addresses. */
#include "store/redis/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/clock.h"

#define NEXT_ADDRESS_NS ZKL_SECOND /* before a silent address gives way to the host's next */

enum { READ_SIZE = 16384 };

#define RIGHTS "the Redis user needs +@read +@write +@scripting +@connection +info +time ~zklock:*"

/* Errors that another try would not mend. Each remedy is followed by Redis's own words. */
static const struct {
    const char *sign;
    zklock_status status;
    const char *remedy;
} refusals[] = {
    {"NOAUTH", ZKLOCK_DENIED, "Redis wants a password, as in redis://:PASSWORD@host"},
    {"NOPERM", ZKLOCK_DENIED, RIGHTS},
    {"The user executing the script", ZKLOCK_DENIED, RIGHTS},
    {"ACL failure in script", ZKLOCK_DENIED, RIGHTS},
    {"DENIED", ZKLOCK_DENIED, "Redis is in protected mode: give it a password"},
    {"unknown command", ZKLOCK_DENIED, "Redis has disabled a command that locks need"},
    {"DB index is out of range", ZKLOCK_INVALID, "Redis has no such database"},
    {"READONLY", ZKLOCK_UNSAFE, "this Redis is a replica: connect to its primary"},
    {"OOM", ZKLOCK_UNSAFE, "Redis is full: raise maxmemory"},
    {"WRONGTYPE", ZKLOCK_MISMATCH, "another program has keys under zklock: in this database"},
};

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

enum zkl_link_result zkl_redis_explain(struct zkl_link *link, const char *error)
{
    if (after(error, "EXPIRED "))
        return ZKL_LINK_EXPIRED;
    if (after(error, "STALE "))
        return zkl_link_broken(link, "%s", after(error, "STALE "));
    if (after(error, "UNSAFE "))
        return zkl_link_refuse(link, ZKLOCK_UNSAFE, "%s", after(error, "UNSAFE "));
    if (after(error, "MISMATCH "))
        return zkl_link_refuse(link, ZKLOCK_MISMATCH, "%s", after(error, "MISMATCH "));
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        if (strstr(error, refusals[i].sign))
            return zkl_link_refuse(link, refusals[i].status, "%s (%s)", refusals[i].remedy, error);
    return zkl_link_broken(link, "Redis says: %s", error);
}

enum zkl_link_result zkl_redis_garbled(struct zkl_link *link)
{
    return zkl_link_broken(link, "the server's answer is not one that Redis would give");
}

/* == Commands and replies == */

static void forget_reply(struct zkl_redis_connection *connection)
{
    freeReplyObject(connection->reply);
    connection->reply = NULL;
}

static enum zkl_link_result next_reply(struct zkl_redis_connection *connection, bool wait)
{
    struct zkl_link *link = connection->link;
    forget_reply(connection);
    for (;;) {
        void *reply = NULL;
        if (redisReaderGetReply(connection->reader, &reply) != REDIS_OK)
            return zkl_redis_garbled(link);
        connection->reply = reply;
        if (reply)
            return ZKL_LINK_OK;
        if (wait && zkl_link_wait(link, connection->fd, POLLIN, ZKL_NEVER) < 0)
            return ZKL_LINK_BROKEN;
        char bytes[READ_SIZE];
        ssize_t size = recv(connection->fd, bytes, sizeof bytes, 0);
        if (size == 0)
            return zkl_link_broken(link, "Redis closed the connection");
        if (size < 0 && errno != EAGAIN)
            return zkl_link_broken(link, "the connection to Redis broke: %m");
        if (size < 0 && !wait)
            return ZKL_LINK_OK;
        if (size > 0 && redisReaderFeed(connection->reader, bytes, (size_t)size) != REDIS_OK)
            return zkl_link_broken(link, "out of memory");
    }
}

enum zkl_link_result zkl_redis_take(struct zkl_redis_connection *connection)
{
    return next_reply(connection, false);
}

/* Takes over a command, which hiredis has formatted unless size is negative. */
static void put(struct zkl_redis_connection *connection, char *command, long long size)
{
    connection->command = size < 0 ? NULL : command;
    connection->size = (size_t)size;
    connection->sent = 0;
}

static void forget_command(struct zkl_redis_connection *connection)
{
    redisFreeCommand(connection->command);
    connection->command = NULL;
}

void zkl_redis_put_words(struct zkl_redis_connection *connection, size_t count, const char **words,
                         const size_t *sizes)
{
    char *command = NULL;
    long long size = redisFormatCommandArgv(&command, (int)count, words, sizes);
    put(connection, command, size);
}

bool zkl_redis_send(struct zkl_redis_connection *connection)
{
    while (connection->command && connection->sent < connection->size) {
        ssize_t sent = send(connection->fd, connection->command + connection->sent,
                            connection->size - connection->sent, MSG_NOSIGNAL);
        if (sent < 0)
            return false;
        connection->sent += (size_t)sent;
    }
    return connection->command != NULL;
}

enum zkl_link_result zkl_redis_finish(struct zkl_redis_connection *connection, int type)
{
    struct zkl_link *link = connection->link;
    forget_reply(connection);
    if (!connection->command)
        return zkl_link_broken(link, "out of memory");
    while (!zkl_redis_send(connection)) {
        if (errno != EAGAIN)
            return zkl_link_broken(link, "the connection to Redis broke: %m");
        if (zkl_link_wait(link, connection->fd, POLLOUT, ZKL_NEVER) < 0)
            return ZKL_LINK_BROKEN;
    }
    forget_command(connection);
    enum zkl_link_result result = next_reply(connection, true);
    if (!connection->reply || connection->reply->type == type)
        return result;
    if (connection->reply->type == REDIS_REPLY_ERROR)
        return zkl_redis_explain(link, connection->reply->str);
    forget_reply(connection);
    return zkl_redis_garbled(link);
}

enum zkl_link_result zkl_redis_ask(struct zkl_redis_connection *connection, int type,
                                   const char *format, ...)
{
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    put(connection, command, size);
    return zkl_redis_finish(connection, type);
}

/* == Connecting == */

/* Gives 0 or an errno. */
static int dial(struct zkl_redis_connection *connection, const struct sockaddr *target,
                socklen_t size, int64_t until_ns)
{
    if (connection->fd >= 0)
        close(connection->fd);
    int fd = socket(target->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    connection->fd = fd;
    if (fd < 0 || (connect(fd, target, size) < 0 && errno != EINPROGRESS))
        return errno;
    if (target->sa_family != AF_UNIX)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int error = ETIMEDOUT;
    if (zkl_link_wait(connection->link, fd, POLLOUT, until_ns) > 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error;
}

static enum zkl_link_result dial_socket(struct zkl_redis_connection *connection, const char *path)
{
    struct sockaddr_un target = {.sun_family = AF_UNIX};
    (void)snprintf(target.sun_path, sizeof target.sun_path, "%s", path);
    errno = dial(connection, (struct sockaddr *)&target, sizeof target, ZKL_NEVER);
    if (errno == EACCES)
        return zkl_link_refuse(connection->link, ZKLOCK_DENIED,
                               "cannot connect to Redis at %s: %m (see unixsocketperm)", path);
    return errno ? zkl_link_broken(connection->link, "cannot connect to Redis at %s: %m", path)
                 : ZKL_LINK_OK;
}

static enum zkl_link_result dial_host(struct zkl_redis_connection *connection, const char *host,
                                      int port)
{
    char service[8];
    (void)snprintf(service, sizeof service, "%d", port);
    struct addrinfo *targets = NULL;
    int error =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &targets);
    if (error)
        return zkl_link_broken(connection->link, "cannot find the Redis host %s: %s", host,
                               gai_strerror(error));
    error = EHOSTUNREACH;
    for (const struct addrinfo *target = targets; target && error; target = target->ai_next)
        error = dial(connection, target->ai_addr, target->ai_addrlen,
                     target->ai_next ? zkl_now_ns() + NEXT_ADDRESS_NS : ZKL_NEVER);
    freeaddrinfo(targets);
    errno = error;
    return error ? zkl_link_broken(connection->link, "cannot connect to Redis at %s:%d: %m", host,
                                   port)
                 : ZKL_LINK_OK;
}

/* Redis's answer is never passed on, because some errors quote the command. */
static enum zkl_link_result log_in(struct zkl_redis_connection *connection, const char *user,
                                   const char *password)
{
    enum zkl_link_result result =
        user ? zkl_redis_ask(connection, REDIS_REPLY_STATUS, "AUTH %s %s", user, password)
             : zkl_redis_ask(connection, REDIS_REPLY_STATUS, "AUTH %s", password);
    if (result == ZKL_LINK_OK || !connection->reply)
        return result;
    const char *error = connection->reply->str;
    if (after(error, "ERR max number of clients"))
        return zkl_link_broken(connection->link, "Redis has too many clients: see maxclients");
    const char *why = "Redis refused the user name or password";
    if (strstr(error, "without any password configured"))
        why = "a password was given, but this Redis has none";
    else if (!*password)
        why = "Redis refused the user name: a password alone goes after a colon, as in "
              "redis://:PASSWORD@host";
    return zkl_link_refuse(connection->link, ZKLOCK_DENIED, "%s", why);
}

enum zkl_link_result zkl_redis_connect(struct zkl_redis_connection *connection,
                                       struct zkl_link *link,
                                       const struct zkl_redis_address *address)
{
    *connection = (struct zkl_redis_connection){link, redisReaderCreate(), .fd = -1};
    if (!connection->reader)
        return zkl_link_broken(link, "out of memory");
    enum zkl_link_result result = address->socket
                                      ? dial_socket(connection, address->socket)
                                      : dial_host(connection, address->host, address->port);
    if (result != ZKL_LINK_OK || (!address->user && !address->password))
        return result;
    return log_in(connection, address->user, address->password ? address->password : "");
}

void zkl_redis_close(struct zkl_redis_connection *connection)
{
    if (!connection->reader)
        return;
    forget_command(connection);
    forget_reply(connection);
    redisReaderFree(connection->reader);
    connection->reader = NULL;
    if (connection->fd >= 0)
        close(connection->fd);
}
