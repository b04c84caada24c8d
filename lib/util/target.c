/* Reads a URL's scheme and lease_ms. Messages quote nothing else of a URL, since it may hold a
 * password. */
#include "util/target.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/cleanup.h"
#include "util/message.h"
#include "util/text.h"

enum { URL_MAX = 16384 };

/* A module also gets the schemes that it only refuses, because it can say why. */
static const struct {
    const char *pattern;
    const char *store;
} schemes[] = {
    {"zk", ZKL_ZOOKEEPER}, {"zookeeper", ZKL_ZOOKEEPER}, {"redis*", "redis"},
    {"unix", "redis"},     {"mysql", "mysql"},           {"mariadb", "mysql"},
    {"sqlite", "sqlite"},  {"postgres", "postgresql"},   {"postgresql", "postgresql"},
};

/* Puts the scheme in lower case. "host:2181" has none, so it takes ":/", or SQLite's name. */
static zklock_status pick_store(struct zkl_target *target, char *message)
{
    char *text = target->url;
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("+-.", text[length])))
        length++;
    target->store = ZKL_ZOOKEEPER;
    if (strncmp(text + length, ":/", 2) != 0 && strncasecmp(text, "sqlite:", 7) != 0) {
        if (!strstr(text, "://"))
            return ZKLOCK_OK;
        return zkl_invalid(message, "the URL has something in front of its scheme");
    }
    for (size_t i = 0; i < length; i++)
        text[i] = (char)tolower((unsigned char)text[i]);
    ZKL_AUTO_FREE char *scheme = strndup(text, length);
    if (!scheme)
        return zkl_no_memory(message);
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        if (fnmatch(schemes[i].pattern, scheme, 0) == 0) {
            target->store = schemes[i].store;
            return ZKLOCK_OK;
        }
    }
    return zkl_invalid(
        message, "the URL's scheme \"%s\" is unknown: use zk, redis, postgresql, mysql or sqlite",
        ZKL_QUOTE(scheme));
}

static zklock_status parse_lease(const char *value, size_t length, int *lease_ms, char *message)
{
    char *unit = NULL;
    long long number = strtoll(value, &unit, 10);
    size_t unit_length = (size_t)(value + length - unit);
    long long scale = strncasecmp(unit, "ms", unit_length) == 0 && unit_length != 1 ? 1
                      : strncasecmp(unit, "s", unit_length) == 0                    ? 1000
                                                                                    : 0;
    if (*lease_ms)
        return zkl_invalid(message, "the URL has lease_ms twice");
    if (scale == 0 || number < 0 || number > ZKL_LEASE_MAX_MS / scale ||
        number * scale < ZKL_LEASE_MIN_MS)
        return zkl_invalid(
            message,
            "the URL's lease_ms must be a whole number of milliseconds from %d to %d, "
            "or of seconds as in 10s",
            ZKL_LEASE_MIN_MS, ZKL_LEASE_MAX_MS);
    *lease_ms = (int)(number * scale);
    return ZKLOCK_OK;
}

static zklock_status take_lease(struct zkl_target *target, char *message)
{
    static const char name[] = "lease_ms=";
    char *separator = strchr(target->url, '?');
    while (separator && *separator) {
        char *parameter = separator + 1;
        char *end = strchrnul(parameter, '&');
        if (strncasecmp(parameter, name, strlen(name)) != 0) {
            separator = end;
            continue;
        }
        char *value = parameter + strlen(name);
        zklock_status status =
            parse_lease(value, (size_t)(end - value), &target->lease_ms, message);
        if (status != ZKLOCK_OK)
            return status;
        if (*end)
            memmove(parameter, end + 1, strlen(end));
        else
            *separator = '\0';
    }
    return ZKLOCK_OK;
}

zklock_status zkl_target_parse(const char *url, struct zkl_target *target,
                               char message[ZKL_MESSAGE_SIZE])
{
    *target = (struct zkl_target){0};
    const char *text = url ? url : getenv("ZKLOCK_URL");
    if (!text || !*text)
        return zkl_invalid(
            message, "there is no URL: give one, or set ZKLOCK_URL, as in zk://host:2181/locks");
    if (strnlen(text, URL_MAX + 1) > URL_MAX)
        return zkl_invalid(message, "the URL is longer than %d bytes", URL_MAX);
    target->url = strdup(text);
    if (!target->url)
        return zkl_no_memory(message);
    const char *trimmed = zkl_trim(target->url);
    memmove(target->url, trimmed, strlen(trimmed) + 1);
    zklock_status status = pick_store(target, message);
    if (status == ZKLOCK_OK)
        status = take_lease(target, message);
    if (!target->lease_ms)
        target->lease_ms = ZKL_LEASE_DEFAULT_MS;
    return status;
}
