/* ZooKeeper's leader and followers, as far as a lease depends on them.
 *
 * Only the leader expires sessions. A follower answers reads from its own copy, however stale, and
 * tells the leader of a session's activity only when it is pinged. A sync needs the leader, and a
 * write a quorum, so a deposed leader still answers syncs.
 *
 * A store that renews is one server, on which only a keep-alive extends a session. */
#include "sim.h"

struct server {
    int64_t applied;
    bool deposed;
    struct pipe up, down; /* to and from the leader */
    struct session *touched[CLIENTS_MAX];
};

static struct server servers[SERVERS_MAX];
static struct server *leader;
static struct pipe quorum; /* accepted by the leader, and not yet committed */
static struct timer ping_timer, expiry_timer, election_timer;
static int64_t ping_period, expiry_delay, ignorance_span;
static bool electing;

int64_t ensemble_applied(int server)
{
    return servers[server].applied;
}

bool is_write(const struct message *message)
{
    enum zkl_op op = message->asked.op;
    return message->type == MESSAGE_REQUEST && !message->skipped &&
           (op == ZKL_APPEND || op == ZKL_REMOVE || op == ZKL_PROBE || op == ZKL_PUT);
}

static bool is_follower(const struct server *server)
{
    return server != leader && !server->deposed;
}

static bool serves(const struct server *server, const struct link *link)
{
    return link->attached && server == &servers[link->server];
}

/* Whether the connection that the message came by is still there. */
static bool is_current(const struct message *message)
{
    return message->link && message->link->attached &&
           message->connection == message->link->connection;
}

/* == Any server == */

static void answer_in_order(struct link *link)
{
    while (link->serving && link->serving->ready) {
        struct message *message = link->serving;
        DL_DELETE2(link->serving, message, serving_prev, serving_next);
        message->as_of = servers[link->server].applied;
        link_answer(link, message);
    }
}

static void apply(struct server *server, int64_t transaction, struct message *answered)
{
    bool news = transaction > server->applied;
    server->applied = transaction;
    if (answered && is_current(answered)) {
        answered->ready = true;
        answer_in_order(answered->link);
    }
    for (int i = 0; news && i < world.client_count; i++) {
        struct link *link = &clients[i].link;
        if (!serves(server, link) || link->state != LINK_UP)
            continue;
        if (link->session->ended && link->session->ended <= transaction)
            link_cut(link);
        else
            link_notify(link);
    }
}

static void restart(struct server *server)
{
    for (int i = 0; i < world.client_count; i++) {
        if (serves(server, &clients[i].link))
            link_cut(&clients[i].link);
    }
    pipe_reset(&server->up);
    pipe_reset(&server->down);
    memset(server->touched, 0, sizeof server->touched);
    server->applied = data.committed;
    server->deposed = false;
}

static void follower_receive(void *owner, struct message *message)
{
    struct server *server = owner;
    if (message->type != MESSAGE_PING) {
        apply(server, message->as_of, message);
        return;
    }
    memcpy(message->touched, server->touched, sizeof server->touched);
    memset(server->touched, 0, sizeof server->touched);
    pipe_send(&server->up, message);
}

/* == The leader == */

static void touch(struct session *session)
{
    if (session && !session->closing) {
        session->expires = zkl_later(session->expires, world.now + session->lease);
        timer_hasten(&expiry_timer, session->expires + expiry_delay);
    }
}

/* Tells the followers what is committed, and the one that asked that it may answer. */
static void publish(struct message *answered)
{
    bool news = data.committed > leader->applied;
    for (struct server *server = servers; server < servers + world.server_count; server++) {
        bool asked = answered && server == &servers[answered->server];
        if (server == leader) {
            apply(server, data.committed, asked ? answered : NULL);
        } else if (!server->deposed && (asked || news)) {
            struct message *message = asked ? answered : message_new(MESSAGE_COMMIT);
            message->as_of = data.committed;
            pipe_send(&server->down, message);
        }
    }
}

void ensemble_publish(void)
{
    publish(NULL);
}

static void take_effect(struct message *message)
{
    if (message->type == MESSAGE_EXPIRE)
        session_end(message->session, FATE_EXPIRED);
    else if (is_write(message) && message->session->ended)
        message->outcome = ZKL_IN_DOUBT;
    else if (is_write(message))
        data_write(message);
}

static void commit(void *owner, struct message *message)
{
    (void)owner;
    take_effect(message);
    publish(message->link ? message : NULL);
}

/* A reconnect makes a server the session's owner again, so what it still had in hand gets in. */
static void admit_delayed_writes(struct session *session)
{
    struct message *message = NULL;
    struct message *next = NULL;
    DL_FOREACH_SAFE (session->delayed, message, next) {
        if (!one_in(3))
            continue;
        DL_DELETE(session->delayed, message);
        message->link = NULL;
        pipe_send(&quorum, message);
    }
}

static void greet(struct message *hello)
{
    if (!hello->session) {
        hello->session = NEW(struct session);
        hello->session->client = hello->link->client;
        DL_APPEND(data.sessions, hello->session);
    }
    struct session *session = hello->session;
    if (session->closing) {
        hello->outcome = ZKL_ABSENT;
        return;
    }
    session->server = hello->server;
    session->lease = strikes(FAULT_OTHER_LEASE) ? world.lease * 3 / 4 : world.lease;
    if (!world.renews || !session->expires)
        touch(session);
    admit_delayed_writes(session);
}

static void leader_receive(void *owner, struct message *message)
{
    (void)owner;
    if (message->type == MESSAGE_PING) {
        for (int i = 0; i < world.client_count; i++)
            touch(message->touched[i]);
        return;
    }
    if (message->type == MESSAGE_HELLO) {
        if (!is_current(message))
            return;
        greet(message);
    } else if (message->session->closing || message->session->server != message->server) {
        if (is_current(message))
            link_cut(message->link);
        return;
    } else if (world.renews && message->asked.op == ZKL_SYNC) {
        touch(message->session);
    }
    if (is_write(message) || (quorum.messages && message->type != MESSAGE_HELLO))
        pipe_send(&quorum, message);
    else
        publish(message);
}

static void ping(void *unused)
{
    (void)unused;
    for (struct server *server = servers; server < servers + world.server_count; server++) {
        if (is_follower(server))
            pipe_send(&server->down, message_new(MESSAGE_PING));
    }
    timer_set(&ping_timer, world.now + ping_period);
}

static void expire(void *unused)
{
    (void)unused;
    for (struct session *session = data.sessions; session; session = session->next) {
        if (session->closing)
            continue;
        if (session->expires > world.now) {
            timer_hasten(&expiry_timer, session->expires + expiry_delay);
            continue;
        }
        struct message *message = message_new(MESSAGE_EXPIRE);
        message->session = session;
        session->closing = true;
        pipe_send(&quorum, message);
    }
}

/* == Clients' requests == */

static void receive_deposed(struct server *server, struct message *message)
{
    if (message->type == MESSAGE_HELLO &&
        (!message->session || message->session->closing || message->link->seen > server->applied))
        link_cut(message->link);
    else if (!is_write(message))
        apply(server, server->applied, message);
}

void ensemble_receive(void *link, struct message *message)
{
    (void)link;
    struct server *server = &servers[message->server];
    bool request = message->type == MESSAGE_REQUEST;
    DL_APPEND2(message->link->serving, message, serving_prev, serving_next);
    if (request && !world.renews && server == leader)
        touch(message->session);
    else if (request && !world.renews)
        server->touched[message->link->client->number] = message->session;

    if (request && (message->skipped || message->asked.op == ZKL_LIST))
        apply(server, server->applied, message);
    else if (server->deposed)
        receive_deposed(server, message);
    else if (server == leader)
        leader_receive(NULL, message);
    else
        pipe_send(&server->up, message);
}

/* == Faults == */

void ensemble_stall_follower(int server, int64_t up, int64_t down)
{
    pipe_stall(&servers[server].up, up);
    pipe_stall(&servers[server].down, down);
}

void ensemble_restart_follower(int server)
{
    if (is_follower(&servers[server]) && !electing)
        restart(&servers[server]);
}

void ensemble_depose_leader(int64_t election, int64_t ignorance)
{
    if (world.renews || electing)
        return;
    electing = true;
    ignorance_span = ignorance;
    pipe_stall(&quorum, election + 1);
    for (int i = 0; i < SERVERS_MAX; i++)
        ensemble_stall_follower(i, election + 1, election + 1);
    timer_set(&election_timer, world.now + election);
}

/* The new leader may have logged some of what the old one had accepted. */
static void elect(void)
{
    while (quorum.messages && one_in(2))
        take_effect(pipe_take(&quorum));
    pipe_reset(&quorum);
    leader->deposed = true;
    leader = &servers[(leader - servers + 1 + below(2)) % SERVERS_MAX];
    TRACE("store: s%d leads", (int)(leader - servers));
    for (struct server *server = servers; server < servers + SERVERS_MAX; server++) {
        if (!server->deposed)
            restart(server);
    }
    for (struct session *session = data.sessions; session; session = session->next) {
        session->closing = false;
        touch(session);
    }
}

/* Fires twice: for the election, and when the old leader finds out. */
static void change_leader(void *unused)
{
    (void)unused;
    for (struct server *server = servers; server < servers + SERVERS_MAX; server++) {
        if (server->deposed) {
            restart(server);
            electing = false;
            return;
        }
    }
    elect();
    timer_set(&election_timer, world.now + ignorance_span);
}

void ensemble_start(void)
{
    for (struct server *server = servers; server < servers + world.server_count; server++) {
        *server = (struct server){.applied = data.committed};
        pipe_init(&server->up, leader_receive, NULL, NULL);
        pipe_init(&server->down, follower_receive, server, NULL);
    }
    leader = servers;
    electing = false;
    pipe_init(&quorum, commit, NULL, NULL);
    timer_init(&ping_timer, ping, NULL, NULL);
    timer_init(&expiry_timer, expire, NULL, NULL);
    timer_init(&election_timer, change_leader, NULL, NULL);

    /* The lease rule assumes a ping in every third of the shortest lease, and no more. */
    ping_period = world_has(FAULT_OTHER_LEASE) ? world.lease / 4 : world.lease / 3;
    if (world.gentle)
        ping_period = world.lease / 4;
    expiry_delay = one_in(4) ? below(world.lease / 2) : 0;
    if (!world.renews)
        timer_set(&ping_timer, world.now + below(ping_period));
}
