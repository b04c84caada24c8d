/* Drives one core as the library's client does, from opening to closing. */
#include "core/info.h"
#include "sim.h"

enum { SLOWNESS = 128 }; /* a slow clock loses one part in so many, just under what is allowed */

struct client clients[CLIENTS_MAX];

int64_t client_clock(const struct client *client, int64_t true_time)
{
    return client->slow_clock ? true_time - true_time / SLOWNESS : true_time;
}

static int64_t true_time(const struct client *client, int64_t time)
{
    return client->slow_clock && time != ZKL_NEVER ? time + time / (SLOWNESS - 1) + 1 : time;
}

struct zkl_core *client_enter(struct client *client)
{
    allocating_client = client;
    if (!client->entered)
        zkl_core_set_time(&client->core, client_clock(client, world.now));
    client->entered = true;
    return &client->core;
}

void clients_leave(void)
{
    struct client *client = allocating_client;
    if (!client)
        return;
    int64_t next = zkl_core_run(&client->core);
    EXPECT("progress", next > client->core.now, "c%d asks to be run again at once", client->number);
    EXPECT("contract", !client->link.unflushed, "c%d leaves requests unflushed", client->number);
    timer_set(&client->wake, true_time(client, next));
    if (client->state == CLIENT_CLOSING && zkl_core_entry_count(&client->core) == 0)
        timer_hasten(&client->lifecycle, world.now);
    client->entered = false;
    allocating_client = NULL;
}

static void wake(void *client)
{
    client_enter(client);
}

/* == The core's hooks == */

static struct ticket *ticket_of(struct zkl_claim *claim)
{
    return ZKL_CONTAINER_OF(claim, struct ticket, claim);
}

static void changed(struct zkl_core *core, struct zkl_claim *claim)
{
    (void)core;
    check_news(ticket_of(claim));
    user_wake(ticket_of(claim)->user);
}

static void removed(struct zkl_core *core, struct zkl_claim *claim)
{
    (void)core;
    user_wake(ticket_of(claim)->user);
}

static void log_line(struct zkl_core *core, zklock_log_level level, const char *name,
                     const char *text)
{
    if (level == ZKLOCK_LOG_WARNING)
        TRACE("c%d warns: %s %s", ZKL_CONTAINER_OF(core, struct client, core)->number,
              name ? name : "", text);
}

static void fill_randomly(struct zkl_core *core, void *bytes, size_t size)
{
    (void)core;
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_bits();
}

/* == Opening and closing == */

static void open_client(struct client *client)
{
    static const struct zkl_hooks hooks = {changed, removed, log_line, fill_randomly};
    static char *owner;
    owner = owner ? owner : zkl_info_owner("host", 1, "simulator");
    client->core = (struct zkl_core){.hooks = &hooks,
                                     .store = &client->link.store,
                                     .owner = owner,
                                     .append_limit = one_in(3) ? 1 + one_in(2) : 512,
                                     .busy_from = one_in(2) ? 0 : 2,
                                     .split_from = one_in(2) ? 0 : 12,
                                     .list_unit = one_in(2) ? 1 + one_in(2) : 128,
                                     .lease.length = world.lease};
    client->state = CLIENT_OPEN;
    link_open(&client->link);
}

static void finish_closing(struct client *client, bool end_session)
{
    TRACE("c%d is closed", client->number);
    zkl_core_stop(client_enter(client));
    link_close(&client->link, end_session);
    zkl_core_clear(client_enter(client));
    users_abandon(client);
    EXPECT("leftovers", !client->core.queues && !client->core.timers,
           "c%d keeps memory after closing", client->number);
    client->state = CLIENT_CLOSED;
    timer_set(&client->lifecycle, world.now + any_span(world.lease));
}

static void next_stage(void *data)
{
    struct client *client = data;
    switch (client->state) {
    case CLIENT_OPEN:
        TRACE("c%d shuts down", client->number);
        client->state = CLIENT_SHUT_DOWN;
        zkl_core_shut_down(client_enter(client));
        timer_set(&client->lifecycle, world.now + any_span(world.lease / 4));
        break;
    case CLIENT_SHUT_DOWN:
        client->state = CLIENT_CLOSING;
        zkl_core_close(client_enter(client));
        timer_set(&client->lifecycle, world.now + any_span(world.lease));
        break;
    case CLIENT_CLOSING:
        finish_closing(client, true);
        break;
    case CLIENT_CLOSED:
        open_client(client);
        break;
    }
}

void client_close(struct client *client)
{
    if (client->state == CLIENT_OPEN)
        timer_set(&client->lifecycle, world.now);
}

void client_crash(struct client *client)
{
    if (client->state == CLIENT_CLOSED)
        return;
    client->state = CLIENT_CLOSING;
    zkl_core_close(client_enter(client));
    finish_closing(client, false);
    clients_leave();
}

void clients_start(void)
{
    for (int i = 0; i < world.client_count; i++) {
        struct client *client = &clients[i];
        *client = (struct client){.number = i, .slow_clock = one_in(2)};
        timer_init(&client->wake, wake, client, &client->paused_until);
        timer_init(&client->lifecycle, next_stage, client, &client->paused_until);
        link_init(&client->link, client);
        open_client(client);
    }
}
