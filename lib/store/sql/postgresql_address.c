/* What a PostgreSQL URL says about how to connect. */
#include "store/sql/postgresql_address.h"

#include <stdlib.h>
#include <string.h>

#include "store/fallback/fallback.h"

const char *postgresql_option(const PQconninfoOption *options, const char *keyword)
{
    while (options->keyword && strcmp(options->keyword, keyword) != 0)
        options++;
    return options->val ? options->val : "";
}

/* libpq quotes what it cannot parse, and takes a password with '/' or '@' for other parts, which
 * it would quote later. */
static zklock_status check_url(struct postgresql_address *address, char message[ZKL_MESSAGE_SIZE])
{
    static const char unknown[] = "invalid URI query parameter";
    static const char remedy[] = "any of @/?%& in a password must be percent-encoded";
    const char *rest = strchr(address->url, ':');
    if (!rest || strncmp(rest, "://", 3) != 0)
        return zkl_invalid(message, "a PostgreSQL URL is postgresql://user@host/database");
    char *error = NULL;
    PQconninfoOption *options = PQconninfoParse(address->url, &error);
    zklock_status status = ZKLOCK_OK;
    if (options) {
        const char *host = postgresql_option(options, "host"),
                   *port = postgresql_option(options, "port");
        const char *after_host = rest + 3 + strcspn(rest + 3, "/");
        address->several_hosts =
            strchr(host, ',') || strchr(postgresql_option(options, "hostaddr"), ',');
        if (port[strspn(port, "0123456789,")] || (*host && strchr(host + 1, '@')) ||
            after_host[strcspn(after_host, "@?")] == '@')
            status = zkl_invalid(message, "the URL has a bad port or a stray '@': %s", remedy);
    } else if (!error) {
        status = zkl_no_memory(message);
    } else if (strncmp(error, unknown, strlen(unknown)) == 0 &&
               !zkl_query_may_be_secret(address->url)) {
        status = zkl_invalid(message, "%.*s", (int)strcspn(error, "\n"), error);
    } else {
        status = zkl_invalid(message, "the URL is malformed (%.*s); %s",
                             (int)strcspn(error, ":\"\n"), error, remedy);
    }
    PQconninfoFree(options);
    PQfreemem(error);
    return status;
}

/* libpq would take a slash after the database for part of its name. */
static char *without_trailing_slash(const char *url)
{
    int end = (int)strcspn(url, "?");
    bool slash = end > 1 && url[end - 1] == '/' && url[end - 2] != '/';
    char *copy = NULL;
    return asprintf(&copy, "%.*s%s", end - slash, url, url + end) < 0 ? NULL : copy;
}

zklock_status postgresql_address_parse(const struct zkl_store_config *config,
                                       struct postgresql_address *address,
                                       char message[ZKL_MESSAGE_SIZE])
{
    address->url = without_trailing_slash(config->url);
    address->user = strdup(config->user ? config->user : "");
    address->password = strdup(config->password ? config->password : "");
    bool copied = address->url && address->user && address->password;
    return copied ? check_url(address, message) : zkl_no_memory(message);
}

void postgresql_address_free(struct postgresql_address *address)
{
    free(address->url);
    free(address->user);
    free(address->password);
}
