/* Private servers. Each has a keeper process, which is its parent and clears up after it. */
#include "support/server.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/port.h"

enum order { LAUNCH = 1, AWAIT, STOP, KILL, FREEZE, THAW };

static const struct {
    const char *name, *before_port, *after_port;
    int stop_signal, end_signal;
} kinds[] = {
    [SERVER_ZOOKEEPER] = {"zookeeper", "zk://", "/zklock", SIGTERM, SIGKILL},
    [SERVER_REDIS] = {"redis", "redis://", "/0", SIGTERM, SIGKILL},
    /* SIGKILL would leave a System V memory segment behind. */
    [SERVER_POSTGRESQL] = {"postgresql", "postgresql://postgres@", "/postgres", SIGINT, SIGQUIT},
    [SERVER_PGBOUNCER] = {"pgbouncer", "postgresql://postgres@", "/postgres", SIGTERM, SIGKILL},
    [SERVER_MARIADB] = {"mariadb", "mysql://root@", "/zklock", SIGTERM, SIGKILL},
    [SERVER_MYSQL] = {"mysql", "mysql://root@", "/zklock", SIGTERM, SIGKILL},
    [SERVER_SQLITE] = {"sqlite", NULL, NULL, 0, 0},
};

const char *server_kind_name(enum server_kind kind)
{
    return kinds[kind].name;
}

enum server_kind server_kind_named(const char *name)
{
    for (enum server_kind kind = 0; kind <= SERVER_SQLITE; kind++)
        if (strcmp(kinds[kind].name, name) == 0)
            return kind;
    die("there is no kind of server called %s", name);
}

/* == In the keeper == */

static int become_server(void *data)
{
    struct server *server = data;
    const char *argv[SERVER_SETTINGS_MAX + 6] = {source_path("tools/serve"),
                                                 kinds[server->kind].name, server->directory,
                                                 textf("%d", server->port), "--quick"};
    for (int i = 0; i < server->setting_count; i++)
        argv[5 + i] = server->settings[i];
    int log = open(textf("%s/log", server->directory), O_WRONLY | O_CREAT | O_APPEND, 0644);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    return execute(argv);
}

/* PostgreSQL's processes each have a group of their own, so they are found by descent. */
static void signal_family(pid_t pid, int number) /* NOLINT(misc-no-recursion) */
{
    char children[4096] = "";
    kill(pid, SIGSTOP);
    int fd = open(textf("/proc/%d/task/%d/children", pid, pid), O_RDONLY);
    if (fd >= 0 && read(fd, children, sizeof children - 1) > 0) {
        char *next = children;
        for (pid_t child; (child = (pid_t)strtol(next, &next, 10)) > 0;)
            signal_family(child, number);
    }
    close(fd);
    kill(pid, number);
}

static void end(pid_t *pid, int number)
{
    if (*pid && number == SIGKILL) {
        signal_family(*pid, SIGKILL);
    } else if (*pid) {
        signal_family(*pid, SIGCONT);
        kill(*pid, number);
    }
    while (wait(NULL) > 0)
        continue;
    *pid = 0;
}

/* False if the server ends, or the wait for it fails, before it answers. */
static bool await(const struct server *server, pid_t *pid)
{
    const char *argv[] = {source_path("tools/serve"), "wait", kinds[server->kind].name,
                          textf("%d", server->port), NULL};
    pid_t waiter = child_start(execute, argv), ended = 0;
    int status = 0;
    while (ended != waiter && ended != *pid)
        ended = wait(&status);
    if (ended == waiter)
        return status == 0;
    *pid = 0;
    child_kill(waiter);
    return false;
}

static bool obey(struct server *server, pid_t *pid, enum order order)
{
    switch (order) {
    case LAUNCH:
        if (!*pid)
            *pid = child_start(become_server, server);
        break;
    case AWAIT:
        return await(server, pid);
    case STOP:
    case KILL:
        end(pid, order == STOP ? kinds[server->kind].stop_signal : SIGKILL);
        break;
    case FREEZE:
    case THAW:
        if (*pid)
            signal_family(*pid, order == FREEZE ? SIGSTOP : SIGCONT);
        break;
    }
    return true;
}

static void keep(int socket, void *data)
{
    struct server *server = data;
    pid_t pid = 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int order; (order = agent_next_order(socket));)
        agent_answer(socket, server->kind == SERVER_SQLITE || obey(server, &pid, order));
    end(&pid, kinds[server->kind].end_signal);
    if (!server->kept)
        execute((const char *[]){"rm", "-rf", server->directory, NULL});
}

/* == In the test == */

struct server *server_new(enum server_kind kind)
{
    struct server *server = shared_memory(sizeof *server);
    const char *temporary = getenv("TMPDIR");
    server->kind = kind;
    server->reservation = port_reserve(&server->port);
    snprintf(server->directory, sizeof server->directory, "%s/zklock-%s.XXXXXX",
             temporary ? temporary : "/tmp", kinds[kind].name);
    if (!mkdtemp(server->directory))
        die("%s: %m", server->directory);
    snprintf(server->url, sizeof server->url, "%s", server_url_at(server, server->port));
    if (kind == SERVER_ZOOKEEPER) {
        server_set(server, "tickTime=200");
        server_set(server, "maxSessionTimeout=60000");
        server_set(server, "-Dznode.container.checkIntervalMs=500");
        server_set(server, "-Dznode.container.maxPerMinute=1000000");
    }
    server->keeper = agent_start(keep, server, -1);
    return server;
}

void server_set(struct server *server, const char *format, ...)
{
    if (server->setting_count == SERVER_SETTINGS_MAX)
        die("too many settings");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(server->settings[server->setting_count++], sizeof *server->settings, format,
              arguments);
    va_end(arguments);
}

void server_launch(struct server *server)
{
    agent_ask(&server->keeper, LAUNCH);
}

void server_start(struct server *server)
{
    server_launch(server);
    if (agent_ask(&server->keeper, AWAIT))
        return;
    const char *argv[] = {"tail", "-n", "30", textf("%s/log", server->directory), NULL};
    child_wait(child_start(execute, argv));
    die("%s did not start", kinds[server->kind].name);
}

struct server *server_started(enum server_kind kind)
{
    struct server *server = server_new(kind);
    server_start(server);
    return server;
}

void server_stop(struct server *server)
{
    agent_ask(&server->keeper, STOP);
}

void server_kill(struct server *server)
{
    agent_ask(&server->keeper, KILL);
}

void server_restart(struct server *server)
{
    server_kill(server);
    server_start(server);
}

void server_freeze(struct server *server)
{
    agent_ask(&server->keeper, FREEZE);
}

void server_thaw(struct server *server)
{
    agent_ask(&server->keeper, THAW);
}

void server_free(struct server *server)
{
    if (!server)
        return;
    agent_stop(&server->keeper);
    close(server->reservation);
    munmap(server, sizeof *server);
}

void server_post_mortem(struct server *server)
{
    server->kept = true;
    printf("== %s on port %d leaves its log and data in %s\n", kinds[server->kind].name,
           server->port, server->directory);
    if (server->kind == SERVER_ZOOKEEPER) {
        const char *state = server_word(server, "srvr");
        printf("%sIt %s writes.\n", *state ? state : "It does not answer.\n",
               server_commits(server) ? "commits" : "does not commit");
    }
    fflush(stdout);
}

const char *server_url_at(const struct server *server, int port)
{
    if (server->kind == SERVER_SQLITE)
        return textf("sqlite:%s/locks.db", server->directory);
    return textf("%s127.0.0.1:%d%s", kinds[server->kind].before_port, port,
                 kinds[server->kind].after_port);
}

/* Gives the size of the reply, which is short if the server hangs up or takes too long. */
static size_t ask(const struct server *server, struct iovec request, struct iovec reply,
                  int seconds)
{
    int fd = port_connect(server->port);
    if (fd < 0)
        return 0;
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    send(fd, request.iov_base, request.iov_len, MSG_NOSIGNAL);
    ssize_t size = recv(fd, reply.iov_base, reply.iov_len, MSG_WAITALL);
    close(fd);
    return size > 0 ? (size_t)size : 0;
}

const char *server_word(const struct server *server, const char *word)
{
    static _Thread_local char reply[1 << 16];
    reply[ask(server, (struct iovec){(char *)word, strlen(word)},
              (struct iovec){reply, sizeof reply - 1}, 2)] = '\0';
    return reply;
}

/* Opening a session is a write. It is done by hand, so that the library has no say in the answer.
 */
bool server_commits(const struct server *server)
{
    /* A length, and then a ConnectRequest of zeros but for its timeout. */
    uint32_t request[8] = {[0] = htonl(28), [4] = htonl(10000)}, reply = 0;
    return ask(server, (struct iovec){request, sizeof request},
               (struct iovec){&reply, sizeof reply}, 5) > 0;
}

long server_metric(const struct server *server, const char *name)
{
    const char *line = strstr(server_word(server, "mntr"), textf("\n%s\t", name));
    return line ? strtol(strchr(line, '\t'), NULL, 10) : -1;
}
