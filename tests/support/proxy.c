/* A TCP proxy on loopback that breaks a link on demand. */
#include "support/proxy.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/agent.h"
#include "support/port.h"
#include "support/process.h"
#include "support/wait.h"

enum { LINKS_MAX = 256, CHUNK_SIZE = 1 << 16, BOTH_WAYS = PROXY_REQUESTS | PROXY_REPLIES };
enum side { CLIENT, SERVER };
enum order { STALL_REQUESTS = 1, STALL_REPLIES, CUT, STRAND, RESET, REFUSE, HEAL, ARM };

/* Bytes that were read from one side and are not yet written to the other. */
struct chunk {
    size_t start, end;
    char bytes[CHUNK_SIZE];
};

struct link {
    bool open;
    bool doomed; /* the next reply is to be lost */
    int fds[2];
    struct chunk from[2];
};

struct proxy {
    struct agent agent;
    int port, listener;
    atomic_int target_port, patience_ms, connections;
    atomic_bool has_lost;
    struct proxy_loss next_loss; /* written by the test before it orders ARM */
    char next_text[256];
    /* The rest is the proxy's own. */
    int stalled;
    bool refusing, armed;
    struct proxy_loss loss;
    char text[256];
    int used; /* no link from here on has ever been open */
    struct link links[LINKS_MAX];
};

/* == In the proxy == */

static void close_with_reset(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(fd);
}

static void close_link(struct proxy *proxy, struct link *link, bool reset)
{
    for (int side = CLIENT; side <= SERVER; side++) {
        if (reset)
            close_with_reset(link->fds[side]);
        else
            close(link->fds[side]);
    }
    link->open = false;
    proxy->connections--;
}

static int connect_to_target(const struct proxy *proxy)
{
    int64_t deadline = now_ms() + proxy->patience_ms;
    int server = port_connect(proxy->target_port);
    while (server < 0 && pause_before(deadline))
        server = port_connect(proxy->target_port);
    return server;
}

static void open_link(struct proxy *proxy, int client)
{
    int slot = 0;
    while (slot < proxy->used && proxy->links[slot].open)
        slot++;
    int server = proxy->refusing || slot == LINKS_MAX ? -1 : connect_to_target(proxy);
    if (server < 0) {
        close_with_reset(client);
        return;
    }
    struct link *link = &proxy->links[slot];
    link->open = true;
    link->doomed = false;
    link->fds[CLIENT] = client;
    link->fds[SERVER] = server;
    for (int side = CLIENT; side <= SERVER; side++) {
        link->from[side].start = link->from[side].end = 0;
        setsockopt(link->fds[side], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    proxy->used += slot == proxy->used;
    proxy->connections++;
}

/* An attempt that was given up during a cut would never have reached the server. */
static void accept_clients(struct proxy *proxy)
{
    for (int client; (client = accept(proxy->listener, NULL, NULL)) >= 0;) {
        if (poll(&(struct pollfd){.fd = client, .events = POLLRDHUP}, 1, 0) == 0)
            open_link(proxy, client);
        else
            close(client);
    }
}

static bool is_the_one_to_lose(struct proxy *proxy, const struct chunk *request)
{
    if (!proxy->armed || !memmem(request->bytes, request->end, proxy->text, strlen(proxy->text)) ||
        (proxy->loss.matches && !proxy->loss.matches(request->bytes, request->end)) ||
        proxy->loss.skip-- > 0)
        return false;
    proxy->armed = false;
    return true;
}

static void lose(struct proxy *proxy, struct link *link)
{
    if (proxy->loss.then_cut)
        proxy->stalled = BOTH_WAYS;
    proxy->has_lost = true;
    close_link(proxy, link, true);
}

static bool flows_from(const struct proxy *proxy, enum side side)
{
    return !(proxy->stalled & (side == CLIENT ? PROXY_REQUESTS : PROXY_REPLIES));
}

static void read_from(struct proxy *proxy, struct link *link, enum side side)
{
    struct chunk *chunk = &link->from[side];
    ssize_t size = recv(link->fds[side], chunk->bytes, sizeof chunk->bytes, MSG_DONTWAIT);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            close_link(proxy, link, size < 0);
        return;
    }
    chunk->start = 0;
    chunk->end = (size_t)size;
    bool chosen = side == CLIENT && is_the_one_to_lose(proxy, chunk);
    if ((chosen && proxy->loss.flow == PROXY_REQUESTS) || (side == SERVER && link->doomed))
        lose(proxy, link);
    else if (chosen)
        link->doomed = true;
}

static void forward_from(struct proxy *proxy, struct link *link, enum side side)
{
    struct chunk *chunk = &link->from[side];
    if (!link->open || !flows_from(proxy, side))
        return;
    if (chunk->start == chunk->end)
        read_from(proxy, link, side);
    if (!link->open || chunk->start == chunk->end)
        return;
    ssize_t sent = send(link->fds[!side], chunk->bytes + chunk->start, chunk->end - chunk->start,
                        MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
        chunk->start += (size_t)sent;
    else if (errno != EAGAIN) /* the close is passed on when the other direction reads it */
        chunk->start = chunk->end;
}

/* Says what must happen before more can be forwarded from one side. */
static struct pollfd awaited(const struct proxy *proxy, const struct link *link, enum side side)
{
    if (!link->open || !flows_from(proxy, side))
        return (struct pollfd){.fd = -1};
    if (link->from[side].start == link->from[side].end)
        return (struct pollfd){.fd = link->fds[side], .events = POLLIN};
    return (struct pollfd){.fd = link->fds[!side], .events = POLLOUT};
}

static void strand(struct proxy *proxy)
{
    proxy->stalled = BOTH_WAYS;
    for (int i = 0; i < proxy->used; i++) {
        if (proxy->links[i].open) {
            close_with_reset(proxy->links[i].fds[CLIENT]);
            proxy->links[i].fds[CLIENT] = -1;
        }
    }
}

static void heal(struct proxy *proxy)
{
    proxy->stalled = 0;
    proxy->refusing = proxy->armed = false;
    for (int i = 0; i < proxy->used; i++)
        if (proxy->links[i].open && proxy->links[i].fds[CLIENT] < 0)
            close_link(proxy, &proxy->links[i], true);
}

static void obey(struct proxy *proxy, enum order order)
{
    switch (order) {
    case STALL_REQUESTS:
    case STALL_REPLIES:
    case CUT:
        proxy->stalled |= (int)order;
        break;
    case RESET:
    case REFUSE:
        proxy->refusing |= order == REFUSE;
        for (int i = 0; i < proxy->used; i++)
            if (proxy->links[i].open)
                close_link(proxy, &proxy->links[i], true);
        break;
    case STRAND:
        strand(proxy);
        break;
    case HEAL:
        heal(proxy);
        break;
    case ARM:
        proxy->loss = proxy->next_loss;
        memcpy(proxy->text, proxy->next_text, sizeof proxy->text);
        proxy->has_lost = false;
        proxy->armed = true;
        break;
    }
}

static void serve(int socket, void *data)
{
    struct proxy *proxy = data;
    for (;;) {
        struct pollfd fds[2 + 2 * LINKS_MAX];
        int count = 2 * proxy->used;
        for (int i = 0; i < count; i++)
            fds[i] = awaited(proxy, &proxy->links[i / 2], i % 2);
        fds[count] = (struct pollfd){flows_from(proxy, CLIENT) ? proxy->listener : -1, POLLIN, 0};
        fds[count + 1] = (struct pollfd){socket, POLLIN, 0};
        poll(fds, (nfds_t)count + 2, -1);
        for (int i = 0; i < count; i++)
            if (fds[i].revents)
                forward_from(proxy, &proxy->links[i / 2], i % 2);
        if (fds[count].revents)
            accept_clients(proxy);
        if (fds[count + 1].revents) {
            int order = agent_next_order(socket);
            if (!order)
                return;
            obey(proxy, order);
            agent_answer(socket, 0);
        }
    }
}

/* == In the test == */

struct proxy *proxy_new(int target_port)
{
    struct proxy *proxy = shared_memory(sizeof *proxy);
    proxy->target_port = target_port;
    proxy->listener = port_reserve(&proxy->port);
    if (listen(proxy->listener, SOMAXCONN) != 0 || fcntl(proxy->listener, F_SETFL, O_NONBLOCK) != 0)
        die("listen: %m");
    proxy->agent = agent_start(serve, proxy, proxy->listener);
    close(proxy->listener);
    return proxy;
}

void proxy_free(struct proxy *proxy)
{
    if (!proxy)
        return;
    agent_stop(&proxy->agent);
    munmap(proxy, sizeof *proxy);
}

int proxy_port(const struct proxy *proxy)
{
    return proxy->port;
}

void proxy_retarget(struct proxy *proxy, int target_port)
{
    proxy->target_port = target_port;
}

void proxy_wait_for_target(struct proxy *proxy, int patience_ms)
{
    proxy->patience_ms = patience_ms;
}

void proxy_stall(struct proxy *proxy, enum proxy_flow flow)
{
    agent_ask(&proxy->agent, flow == PROXY_REQUESTS ? STALL_REQUESTS : STALL_REPLIES);
}

void proxy_cut(struct proxy *proxy)
{
    agent_ask(&proxy->agent, CUT);
}

void proxy_strand(struct proxy *proxy)
{
    agent_ask(&proxy->agent, STRAND);
}

void proxy_reset(struct proxy *proxy)
{
    agent_ask(&proxy->agent, RESET);
}

void proxy_refuse(struct proxy *proxy)
{
    agent_ask(&proxy->agent, REFUSE);
}

void proxy_heal(struct proxy *proxy)
{
    agent_ask(&proxy->agent, HEAL);
}

void proxy_lose(struct proxy *proxy, struct proxy_loss loss)
{
    proxy->next_loss = loss;
    snprintf(proxy->next_text, sizeof proxy->next_text, "%s", loss.text ? loss.text : "");
    agent_ask(&proxy->agent, ARM);
}

bool proxy_has_lost(const struct proxy *proxy)
{
    return proxy->has_lost;
}

int proxy_connections(const struct proxy *proxy)
{
    return proxy->connections;
}
