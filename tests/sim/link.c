/* The store as one client sees it: store.h's contract, and every liberty that it leaves. */
#include "sim.h"

static const char *const op_names[] = {"append", "list",  "settle", "inspect", "remove",
                                       "sync",   "probe", "get",    "put"};
static const char *const outcome_names[] = {"done", "absent", "conflict", "in doubt", "refused"};

static struct link *link_of(struct zkl_store *store)
{
    return ZKL_CONTAINER_OF(store, struct link, store);
}

static struct message *outgoing(struct link *link, enum message_type type)
{
    struct message *message = message_new(type);
    message->link = link;
    message->connection = link->connection;
    message->server = link->server;
    message->session = link->session;
    message->sent_step = world.step;
    return message;
}

/* The host's mutex may be given up between any two calls into it. */
static struct zkl_core *enter(struct link *link)
{
    if (one_in(2))
        clients_leave();
    return client_enter(link->client);
}

/* == Requests == */

static const void *copy(const void *bytes, size_t size)
{
    return bytes ? memcpy(world_alloc(size + 1), bytes, size) : NULL;
}

static void submit(struct zkl_store *store, struct zkl_request *request)
{
    struct link *link = link_of(store);
    struct message *message = outgoing(link, MESSAGE_REQUEST);
    message->request = request;
    message->asked = *request;
    message->asked.id = request->op == ZKL_APPEND ? copy(request->id, ZKL_ID_LENGTH) : NULL;
    message->asked.data = copy(request->data, request->size);
    message->lock = request->name ? lock_named(request->name) : NULL;
    message->record = request->key ? record_keyed(message->lock, request->key) : NULL;
    TRACE("c%d sends %s %s%s", link->client->number, op_names[request->op],
          request->name ? request->name : "", request->key ? request->key : "");
    check_request(link->client, message);

    if (strikes(FAULT_REFUSAL)) {
        message->skipped = true;
        message->outcome = ZKL_REFUSED;
    } else if (strikes(FAULT_DOUBT)) {
        message->skipped = one_in(2);
        message->garbled = true;
    }
    link->unflushed = world.renews;
    DL_APPEND2(link->open, message, open_prev, open_next);
    if (!link->attached)
        return;
    if ((request->op == ZKL_SYNC || request->op == ZKL_PROBE) && link->up.messages && one_in(2))
        pipe_send_first(&link->up, message);
    else
        pipe_send(&link->up, message);
    if (request->op != ZKL_SYNC)
        faults_tempt(link->client);
}

static void flush(struct zkl_store *store)
{
    link_of(store)->unflushed = false;
}

/* Gives no more of each entry than the contract promises. */
static void read_queue(const struct message *message, struct zkl_reply *reply)
{
    static struct zkl_item items[2 * USERS_MAX];
    bool mismatch = false;
    reply->items = items;
    for (struct record *record = message->lock->history; record; record = record->newer) {
        if (!record_shows(record, message->as_of))
            continue;
        TRACE("    %s", record->key);
        struct zkl_item *item = &items[reply->count++];
        *item = record->item;
        mismatch |= item->mismatch != NULL;
        if (message->asked.op != ZKL_SETTLE ||
            strncmp(item->id, message->request->id, ZKL_SESSION_ID_LENGTH) != 0)
            item->rank = 0;
    }
    for (struct record *record = message->lock->queue; mismatch && record; record = record->next)
        record->condemned |= record->session == message->session && record->answered &&
                             record_shows(record, message->as_of);
}

static void read_value(const struct message *message, struct zkl_reply *reply)
{
    const struct version *version = message->lock->value;
    while (version && version->transaction > message->as_of)
        version = version->older;
    if (version)
        *reply = (struct zkl_reply){
            .data = version->data, .size = version->size, .version = version->number};
}

static void complete(struct link *link, struct message *message, enum zkl_outcome outcome)
{
    static const zklock_status refusals[] = {ZKLOCK_DENIED, ZKLOCK_UNSAFE, ZKLOCK_NOMEM};
    struct client *client = link->client;
    struct zkl_core *core = enter(link);
    struct zkl_reply reply = {.outcome = outcome};
    enum zkl_op op = message->asked.op;
    TRACE("c%d hears %s %s: %s", client->number, op_names[op],
          message->lock ? message->lock->name : "", outcome_names[outcome]);
    EXPECT("contract", !message->lock || strcmp(message->request->name, message->lock->name) == 0,
           "c%d changed an open request", client->number);
    DL_DELETE2(link->open, message, open_prev, open_next);

    if (outcome == ZKL_REFUSED) {
        reply.status = refusals[below(3)];
        reply.message = "refused";
        client->refused_step = world.step;
        client->was_refused = true;
    } else if (outcome == ZKL_DONE && op == ZKL_SYNC && client->was_refused) {
        client->was_refused = false;
        allow_lists(client, NULL);
    } else if (outcome == ZKL_DONE && op == ZKL_APPEND) {
        message->record->answered = true;
        reply.items = &message->record->item;
        reply.count = 1;
    } else if (outcome == ZKL_DONE && (op == ZKL_LIST || op == ZKL_SETTLE)) {
        read_queue(message, &reply);
    } else if (outcome == ZKL_DONE && op == ZKL_GET) {
        read_value(message, &reply);
    }
    if (outcome != ZKL_DONE || op == ZKL_APPEND)
        allow_lists(client, message->lock);
    zkl_core_complete(core, message->request, &reply);
}

/* == Watches == */

static struct watch *find_watch(struct link *link, const struct record *record)
{
    struct watch *watch = NULL;
    DL_SEARCH_SCALAR(link->watches, watch, record, record);
    return watch;
}

/* Only a store that renews tells of this, and need not. */
static bool tells_none_ahead(const struct record *gone)
{
    const struct record *first = gone->lock->queue;
    return world.renews && (!first || first->item.rank > gone->item.rank) && !one_in(4);
}

static void notify(struct link *link, bool of_entries)
{
    if (link->state != LINK_UP || !link->attached)
        return;
    for (struct watch *watch = link->watches; watch; watch = watch->next) {
        int64_t deleted = watch->record->deleted;
        if (watch->fired || !deleted || deleted > ensemble_applied(link->server) ||
            (*watch->record->key && !of_entries))
            continue;
        struct message *message = outgoing(link, MESSAGE_GONE);
        message->record = watch->record;
        message->as_of = deleted;
        message->none_ahead = tells_none_ahead(watch->record);
        watch->fired = true;
        pipe_send(&link->down, message);
    }
}

void link_notify(struct link *link)
{
    notify(link, true);
}

void link_answer(struct link *link, struct message *message)
{
    notify(link, false);
    pipe_send(&link->down, message);
}

static void add_watch(struct link *link, struct record *record)
{
    if (find_watch(link, record))
        return;
    struct watch *added = NEW(struct watch);
    added->record = record;
    DL_APPEND(link->watches, added);
    link_notify(link);
}

static bool watch(struct zkl_store *store, const char *name, const char *key, bool awaited)
{
    struct link *link = link_of(store);
    struct record *record = record_keyed(lock_named(name), key);
    if (memory_runs_out())
        return false;
    TRACE("c%d watches %s%s", link->client->number, name, key);
    if (awaited)
        check_watch(link->client, record);
    record->watched |= !awaited;
    add_watch(link, record);
    return true;
}

static bool watch_numbering(struct zkl_store *store, const char *name)
{
    if (memory_runs_out())
        return false;
    TRACE("c%d watches the numbering of %s", link_of(store)->client->number, name);
    add_watch(link_of(store), lock_named(name)->numbering);
    return true;
}

static void report_gone(struct link *link, const struct message *message)
{
    struct record *record = message->record;
    struct zkl_core *core = enter(link);
    zkl_core_event(core, &(struct zkl_event){.type = ZKL_CHANGED, .name = record->lock->name});
    struct watch *fired = find_watch(link, record);
    TRACE("c%d hears that %s%s is gone", link->client->number, record->lock->name, record->key);
    DL_DELETE(link->watches, fired);
    record->told |= record->watched && record->session == link->session;
    allow_lists(link->client, record->lock);
    zkl_core_event(core, &(struct zkl_event){.type = *record->key ? ZKL_GONE : ZKL_RENUMBERED,
                                             .name = record->lock->name,
                                             .key = record->key,
                                             .none_ahead = message->none_ahead});
}

/* == The connection == */

void link_cut(struct link *link)
{
    if (!link->attached)
        return;
    link->attached = false;
    link->serving = NULL;
    for (struct message *message; (message = pipe_take(&link->up));) {
        if (is_write(message))
            DL_APPEND(message->session->delayed, message);
    }
    if (one_in(2))
        link->down.messages = NULL;
    pipe_send(&link->down, outgoing(link, MESSAGE_RESET));
}

static void hang_up(struct link *link)
{
    link_cut(link);
    pipe_reset(&link->up);
    pipe_reset(&link->down);
    pipe_reset(&link->late);
    while (link->open)
        complete(link, link->open, ZKL_IN_DOUBT);
}

/* Ends the connection with that event, and tries again. */
static void drop(struct link *link, enum zkl_event_type type)
{
    hang_up(link);
    TRACE("c%d is %s", link->client->number, type == ZKL_EXPIRED ? "expired" : "disconnected");
    zkl_core_event(
        client_enter(link->client),
        &(struct zkl_event){.type = type, .status = ZKLOCK_DENIED, .message = "no connection"});
    link->state = LINK_DOWN;
    int64_t retry = world.now + (world.gentle ? below(ZKL_MS) : any_span(world.lease / 8));
    timer_set(&link->timer, zkl_later(retry, link->unreachable_until));
}

static void dial(struct link *link)
{
    link->state = LINK_DIALLING;
    link->connection++;
    link->server += world.gentle ? 1 : (int)below(SERVERS_MAX);
    link->server %= world.server_count;
    link->attached = true;
    if (!link->session && (world.gentle || one_in(2)))
        link->opened = world.now;
    pipe_send(&link->up, outgoing(link, MESSAGE_HELLO));
    timer_set(&link->timer, world.now + world.lease / 4);
}

static void time_out(void *data)
{
    struct link *link = data;
    if (link->state == LINK_DOWN && world.now >= link->unreachable_until)
        dial(link);
    else
        drop(link, ZKL_DISCONNECTED);
}

static void reconnect(struct zkl_store *store)
{
    timer_set(&link_of(store)->timer, world.now);
}

static void forget_session(struct link *link)
{
    link->session = NULL;
    link->watches = NULL;
    link->opened = world.now;
}

static void greeted(struct link *link, const struct message *hello)
{
    struct client *client = link->client;
    if (hello->outcome == ZKL_ABSENT) {
        drop(link, ZKL_EXPIRED);
        forget_session(link);
        return;
    }
    if (strikes(FAULT_REFUSAL)) {
        client->refused_step = world.step;
        drop(link, ZKL_TURNED_AWAY);
        return;
    }
    struct zkl_core *core = enter(link);
    TRACE("c%d is connected to s%d", client->number, link->server);
    link->session = hello->session;
    link->state = LINK_UP;
    timer_set(&link->timer, ZKL_NEVER);
    for (struct watch *kept = link->watches; kept; kept = kept->next)
        kept->fired = false;
    link_notify(link);
    allow_lists(client, NULL);
    zkl_core_event(core,
                   &(struct zkl_event){.type = ZKL_CONNECTED,
                                       .lease_ms = (int)(link->session->lease / ZKL_MS),
                                       .opened_ns = client_clock(client, link->opened),
                                       .grants_from_ns = client_clock(client, data.grants_from)});
    faults_tempt(client);
}

static void pass_on(void *link, struct message *message)
{
    if (message->type == MESSAGE_GONE)
        report_gone(link, message);
    else
        complete(link, message, message->garbled ? ZKL_IN_DOUBT : message->outcome);
}

static void receive(void *owner, struct message *message)
{
    struct link *link = owner;
    bool keeps_order = message->type == MESSAGE_GONE
                           ? !*message->record->key
                           : message->asked.op == ZKL_APPEND || message->asked.op == ZKL_REMOVE;
    link->seen = zkl_later(link->seen, message->as_of);
    if (message->type == MESSAGE_RESET) {
        drop(link, ZKL_DISCONNECTED);
    } else if (message->type == MESSAGE_HELLO) {
        greeted(link, message);
    } else if (!keeps_order && strikes(FAULT_LATE_REPLY)) {
        link->late.latency = any_span(world.lease / 4) + 4 * world.latency;
        pipe_send(&link->late, message);
    } else {
        pass_on(link, message);
    }
}

void link_init(struct link *link, struct client *client)
{
    static const struct zkl_store_type types[] = {
        {.renews = false,
         .submit = submit,
         .watch = watch,
         .watch_numbering = watch_numbering,
         .reconnect = reconnect},
        {.renews = true, .submit = submit, .flush = flush, .watch = watch, .reconnect = reconnect},
    };
    *link = (struct link){
        .store.type = &types[world.renews], .client = client, .server = client->number};
    timer_init(&link->timer, time_out, link, &client->paused_until);
    pipe_init(&link->up, ensemble_receive, link, NULL);
    pipe_init(&link->down, receive, link, &client->paused_until);
    pipe_init(&link->late, pass_on, link, &client->paused_until);
}

void link_open(struct link *link)
{
    link->state = LINK_DOWN;
    forget_session(link);
    timer_set(&link->timer, world.now + below(2 * world.latency));
}

void link_close(struct link *link, bool end_session)
{
    bool reachable = link->state == LINK_UP && link->attached;
    hang_up(link);
    if (one_in(2)) /* the store's threads may get a word in before they stop */
        zkl_core_event(enter(link), &(struct zkl_event){.type = ZKL_CONNECTED});
    link->state = LINK_CLOSED;
    timer_set(&link->timer, ZKL_NEVER);
    if (end_session && reachable) {
        session_end(link->session, FATE_REMOVED);
        ensemble_publish();
    }
    forget_session(link);
}
