/* zklock stock: reads or changes a count. */
#include <inttypes.h>
#include <string.h>

#include "common/parse.h"
#include "zklock/json.h"
#include "zklock/signals.h"

enum verb { GET, SET, TAKE, GIVE, VERBS };

static const char *const verb_names[VERBS] = {"get", "set", "take", "give"};

struct order {
    const struct args *args;
    enum verb verb;
    const char *name;
    int64_t count;
};

static struct order read_order(const struct args *args)
{
    struct order order = {args, GET, args->operands[1], 1};
    while (order.verb < VERBS && strcmp(verb_names[order.verb], args->operands[0]) != 0)
        order.verb++;
    const char *count = args->operands[2];
    if (order.verb == VERBS)
        usage_error(args, "'%s' is not get, set, take or give", args->operands[0]);
    if (order.verb == GET && count)
        usage_error(args, "stock get takes no COUNT");
    if (order.verb == SET && !count)
        usage_error(args, "stock set needs a COUNT");
    if (count)
        order.count = parse_number("COUNT", count, order.verb == SET ? 0 : 1, INT64_MAX);
    return order;
}

static zklock_status send_order(zklock_client *client, const struct order *order, int64_t *left)
{
    int timeout_ms = order->args->timeout_ms;
    if (order->verb == GET)
        return zklock_stock_get(client, order->name, timeout_ms, left);
    if (order->verb == TAKE)
        return zklock_stock_take(client, order->name, order->count, timeout_ms, left);
    if (order->verb == GIVE)
        return zklock_stock_give(client, order->name, order->count, timeout_ms, left);
    *left = order->count;
    return zklock_stock_set(client, order->name, order->count, timeout_ms);
}

static zklock_status fill_order(zklock_client *client, const void *data)
{
    const struct order *order = data;
    int64_t left = 0;
    zklock_status status = send_order(client, order, &left);
    if (status != ZKLOCK_OK && status != ZKLOCK_SOLD_OUT)
        return status;

    if (order->args->json) {
        json_t *object = named_object(order->name);
        put(object, "left", json_integer(left));
        put(object, "sold_out", json_boolean(status == ZKLOCK_SOLD_OUT));
        print_json(object);
    } else {
        printf("%" PRId64 "\n", left);
    }
    return status;
}

int stock_main(const struct args *args)
{
    struct order order = read_order(args);
    return interruptibly(args, fill_order, &order);
}
