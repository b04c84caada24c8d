/* What a MySQL URL says about how to connect. */
#include "store/sql/mysql_address.h"

#include <string.h>
#include <strings.h>

#include "store/fallback/fallback.h"

#define ENCODE "any of @/?#%% in its password must be percent-encoded"

/* Takes ssl-mode, ssl_mode and sslMode alike, as drivers differ. `plain` has no separators. */
static bool spells(const char *text, const char *plain)
{
    for (; *text; text++)
        if (*text != '-' && *text != '_' && strncasecmp(text, plain++, 1) != 0)
            return false;
    return !*plain;
}

static zklock_status choose_tls(struct mysql_address *address, const char *mode,
                                char message[ZKL_MESSAGE_SIZE])
{
    bool files = address->ca || address->cert || address->key;
    if (!mode)
        address->tls = files ? MYSQL_TLS_VERIFIED : MYSQL_TLS_OFF;
    else if (spells(mode, "required"))
        address->tls = address->ca ? MYSQL_TLS_VERIFIED : MYSQL_TLS_REQUIRED;
    else if (spells(mode, "verifyca") || spells(mode, "verifyidentity"))
        address->tls = MYSQL_TLS_VERIFIED;
    else if (!spells(mode, "disabled"))
        return zkl_invalid(message, "ssl-mode must be DISABLED, REQUIRED, VERIFY_CA or "
                                    "VERIFY_IDENTITY: TLS never falls back to a plain connection");
    else if (files)
        return zkl_invalid(message, "ssl-mode=DISABLED cannot go with ssl-ca, ssl-cert or ssl-key");
    return ZKLOCK_OK;
}

static zklock_status take_parameters(struct mysql_address *address, bool secret,
                                     char message[ZKL_MESSAGE_SIZE])
{
    const char *mode = NULL;
    const struct {
        const char *name, **value;
    } known[] = {{"socket", &address->socket}, {"unixsocket", &address->socket},
                 {"sslmode", &mode},           {"sslca", &address->ca},
                 {"sslcert", &address->cert},  {"sslkey", &address->key}};
    const size_t count = sizeof known / sizeof *known;
    for (const UriQueryListA *item = address->url.query; item; item = item->next) {
        size_t i = 0;
        while (i < count && !spells(item->key, known[i].name))
            i++;
        if (i == count && secret)
            return zkl_invalid(message, "the URL has an unknown parameter, or " ENCODE);
        if (i == count)
            return zkl_invalid(message,
                               "unknown URL parameter \"%.64s\": MySQL takes socket, ssl-mode, "
                               "ssl-ca, ssl-cert, ssl-key and lease_ms",
                               item->key);
        if (!item->value || !*item->value)
            return zkl_invalid(message, "the URL parameter %.64s needs a value", item->key);
        *known[i].value = item->value;
    }
    return choose_tls(address, mode, message);
}

zklock_status mysql_address_parse(const struct zkl_store_config *config,
                                  struct mysql_address *address, char message[ZKL_MESSAGE_SIZE])
{
    const struct zkl_url *url = &address->url;
    zklock_status status = zkl_url_parse(config, &address->url, message);
    if (status != ZKLOCK_OK)
        return status;
    if (!url->path || url->path[0] != '/' || strpbrk(url->path + 1, "/@"))
        return zkl_invalid(message, "a MySQL URL names one database, as in mysql://user@host/db, "
                                    "and " ENCODE);
    address->database = url->path + 1;
    status = take_parameters(address, zkl_query_may_be_secret(config->url), message);
    /* To MySQL's own clients too, localhost without a port means the default socket. */
    bool local = !url->host || strcmp(url->host, "localhost") == 0;
    if (status == ZKLOCK_OK && address->socket && !local)
        return zkl_invalid(message, "with a socket, the URL's host must be localhost or empty");
    address->tcp = !address->socket && (!local || url->port);
    return status;
}
