/* zklock init and schema: preparing a store. */
#include <stdlib.h>
#include <string.h>

#include "common/must.h"
#include "zklock/cli.h"
#include "zklock/json.h"

int init_main(const struct args *args)
{
    zklock_client *client = client_open(args);
    int code = conclude(zklock_init(client, args->timeout_ms));
    if (code == EX_OK && args->json)
        print_json(json_pack("{sb}", "ready", true));
    else if (code == EX_OK)
        puts("the store is ready");
    client_close(client);
    return code;
}

int schema_main(const struct args *args)
{
    const char *store = args->operands[0] ? args->operands[0] : client_url(args);
    if (!store)
        usage_error(args, "name the store: postgresql, mysql or sqlite");

    char *url = formatted("%s%s", store, strchr(store, ':') ? "" : "://");
    const char *sql = NULL;
    int code = conclude(zklock_schema(url, &sql));
    if (code == EX_OK)
        fputs(sql, stdout);
    free(url);
    return code;
}
