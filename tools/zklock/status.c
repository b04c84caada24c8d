/* zklock status, watch and leader: one lock, once or after each change. */
#include "util/clock.h"
#include "zklock/queue.h"

struct view {
    zklock_status (*next)(zklock_client *client, const char *name, const zklock_queue *known,
                          int timeout_ms, zklock_queue **queue);
    json_t *(*json)(const char *name, const zklock_queue *queue);
    const char *if_empty;
};

static json_t *leader_json(const char *name, const zklock_queue *leader)
{
    json_t *object = named_object(name);
    put(object, "leader", leader->count > 0 ? entry_json(leader->entries[0]) : json_null());
    return object;
}

static const struct view whole_queue = {zklock_watch, queue_json, "is free"};
static const struct view leader_only = {zklock_leader, leader_json, "has no leader"};

static void show(const struct args *args, const struct view *view, const zklock_queue *queue)
{
    const char *name = args->operands[0];
    if (args->json) {
        json_t *object = view->json(name, queue);
        if (args->follow)
            put(object, "time_ms", json_integer(zkl_unix_ms()));
        print_json(object);
    } else if (args->follow) {
        puts(local_time(zkl_unix_ms()).text);
        queue_print(name, queue, view->if_empty);
        putchar('\n');
    } else {
        queue_print(name, queue, view->if_empty);
    }
    flush_output();
}

static int follow(const struct args *args, const struct view *view)
{
    zklock_client *client = client_open(args);
    zklock_queue *known = NULL;
    zklock_queue *queue = NULL;
    zklock_status status;
    while ((status = view->next(client, args->operands[0], known,
                                known ? ZKLOCK_FOREVER : args->timeout_ms, &queue)) == ZKLOCK_OK) {
        show(args, view, queue);
        zklock_free(known);
        known = queue;
    }
    int code = conclude(status);
    zklock_free(known);
    client_close(client);
    return code;
}

int status_main(const struct args *args)
{
    zklock_client *client = client_open(args);
    zklock_queue *queue = NULL;
    int code = conclude(zklock_inspect(client, args->operands[0], args->timeout_ms, &queue));
    if (code == EX_OK)
        show(args, &whole_queue, queue);
    zklock_free(queue);
    client_close(client);
    return code;
}

int watch_main(const struct args *args)
{
    struct args following = *args;
    following.follow = true;
    return follow(&following, &whole_queue);
}

int leader_main(const struct args *args)
{
    if (args->follow)
        return follow(args, &leader_only);

    zklock_client *client = client_open(args);
    zklock_queue *leader = NULL;
    int code = conclude(zklock_leader(client, args->operands[0], NULL, args->timeout_ms, &leader));
    if (code == EX_OK) {
        show(args, &leader_only, leader);
        code = leader->count > 0 ? EX_OK : EXIT_NO;
    }
    zklock_free(leader);
    client_close(client);
    return code;
}
