/* Takes a store's URL apart, for client libraries that do not. */
#include "store/fallback/url.h"

#include <stdlib.h>
#include <string.h>

#include "util/message.h"

enum { PORT_MAX = 65535 };

/* False if there is no memory. */
static bool decode(const char *first, const char *after, char **part)
{
    if (!first || first == after)
        return true;
    *part = strndup(first, (size_t)(after - first));
    if (*part)
        uriUnescapeInPlaceExA(*part, URI_FALSE, URI_BR_DONT_TOUCH);
    return *part != NULL;
}

static bool choose(const char *configured, const char *first, const char *after, char **part)
{
    if (!configured)
        return decode(first, after, part);
    return !*configured || (*part = strdup(configured)) != NULL;
}

static bool take_credentials(const struct zkl_store_config *config, UriTextRangeA info,
                             struct zkl_url *url)
{
    const char *after = info.afterLast;
    const char *colon = info.first ? memchr(info.first, ':', (size_t)(after - info.first)) : NULL;
    return choose(config->user, info.first, colon ? colon : after, &url->user) &&
           choose(config->password, colon ? colon + 1 : after, after, &url->password);
}

/* uriparser keeps a path as a list of segments; the text itself is easier to take. */
static bool take_path(const char *text, struct zkl_url *url)
{
    const char *first = strchr(text, ':') + 1;
    if (strncmp(first, "//", 2) == 0)
        first += 2 + strcspn(first + 2, "/?");
    const char *after = first + strcspn(first, "?");
    while (after > first && after[-1] == '/')
        after--;
    return decode(first, after, &url->path);
}

static bool take_query(UriTextRangeA query, struct zkl_url *url)
{
    return query.first == query.afterLast ||
           uriDissectQueryMallocExA(&url->query, NULL, query.first, query.afterLast, URI_FALSE,
                                    URI_BR_DONT_TOUCH) == URI_SUCCESS;
}

static zklock_status take_parts(const struct zkl_store_config *config, const UriUriA *uri,
                                struct zkl_url *url, char message[ZKL_MESSAGE_SIZE])
{
    if (!uri->scheme.first)
        return zkl_invalid(message, "the URL has no scheme");
    if (uri->fragment.first)
        return zkl_invalid(message, "the URL has a '#': write it as %%23");
    if (strstr(config->url, "%00"))
        return zkl_invalid(message, "the URL has %%00, which no part of it may hold");
    if (uri->portText.first != uri->portText.afterLast) {
        long port = strtol(uri->portText.first, NULL, 10);
        if (port < 1 || port > PORT_MAX)
            return zkl_invalid(message, "the URL's port must be from 1 to %d", PORT_MAX);
        url->port = (int)port;
    }
    bool taken = decode(uri->scheme.first, uri->scheme.afterLast, &url->scheme) &&
                 decode(uri->hostText.first, uri->hostText.afterLast, &url->host) &&
                 take_credentials(config, uri->userInfo, url) && take_path(config->url, url) &&
                 take_query(uri->query, url);
    return taken ? ZKLOCK_OK : zkl_no_memory(message);
}

zklock_status zkl_url_parse(const struct zkl_store_config *config, struct zkl_url *url,
                            char message[ZKL_MESSAGE_SIZE])
{
    *url = (struct zkl_url){0};
    UriUriA uri;
    int error = uriParseSingleUriA(&uri, config->url, NULL);
    if (error == URI_ERROR_MALLOC)
        return zkl_no_memory(message);
    if (error != URI_SUCCESS)
        return zkl_invalid(message, "the URL is malformed: it takes one host and a numeric port, "
                                    "and spaces or any of @/?#%% in a password or path must be "
                                    "percent-encoded");
    zklock_status status = take_parts(config, &uri, url, message);
    uriFreeUriMembersA(&uri);
    return status;
}

void zkl_url_free(struct zkl_url *url)
{
    free(url->scheme);
    free(url->user);
    free(url->password);
    free(url->host);
    free(url->path);
    uriFreeQueryListA(url->query);
}
