/* Reads a URL's scheme and lease_ms, and loads the store's module. Messages quote nothing else of a
 * URL, since it may hold a password. */
#include "client/target.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "store/zookeeper/zookeeper.h"
#include "util/cleanup.h"
#include "util/error.h"
#include "util/text.h"

enum { URL_MAX = 16384 };

/* A module also gets the schemes that it only refuses, because it can say why. */
static const struct {
    const char *pattern;
    const char *module; /* NULL for ZooKeeper */
} schemes[] = {
    {"zk", NULL},         {"zookeeper", NULL},        {"redis*", "redis"},
    {"unix", "redis"},    {"mysql", "mysql"},         {"mariadb", "mysql"},
    {"sqlite", "sqlite"}, {"postgres", "postgresql"}, {"postgresql", "postgresql"},
};

static zklock_status load_module(const char *name, const struct zkl_store_type **type)
{
    const char *directory = secure_getenv("ZKLOCK_MODULE_DIR");
    ZKL_AUTO_FREE char *path = zkl_format("%s/%s.so", directory ? directory : ZKL_MODULE_DIR, name);
    if (!path)
        return zkl_fail_no_memory();
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    *type = module ? dlsym(module, "zklock_store_module") : NULL;
    if (!*type)
        return zkl_fail(ZKLOCK_INVALID, "libzklock's %s module is not installed, or broken: %s",
                        name, dlerror());
    if ((*type)->abi != ZKL_STORE_ABI)
        return zkl_fail(ZKLOCK_INVALID, "%s is from another release of libzklock: reinstall it",
                        path);
    return ZKLOCK_OK;
}

/* Puts the scheme in lower case. "host:2181" has none, so it takes ":/", or SQLite's name. */
static zklock_status pick_store(struct zkl_target *url)
{
    char *text = url->text;
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("+-.", text[length])))
        length++;
    url->type = &zkl_zookeeper;
    if (strncmp(text + length, ":/", 2) != 0 && strncasecmp(text, "sqlite:", 7) != 0) {
        if (!strstr(text, "://"))
            return ZKLOCK_OK;
        return zkl_fail(ZKLOCK_INVALID, "the URL has something in front of its scheme");
    }
    for (size_t i = 0; i < length; i++)
        text[i] = (char)tolower((unsigned char)text[i]);
    ZKL_AUTO_FREE char *scheme = strndup(text, length);
    if (!scheme)
        return zkl_fail_no_memory();
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        if (fnmatch(schemes[i].pattern, scheme, 0) == 0)
            return schemes[i].module ? load_module(schemes[i].module, &url->type) : ZKLOCK_OK;
    }
    return zkl_fail(
        ZKLOCK_INVALID,
        "the URL's scheme \"%s\" is unknown: use zk, redis, postgresql, mysql or sqlite",
        ZKL_QUOTE(scheme));
}

static zklock_status parse_lease(const char *value, size_t length, int *lease_ms)
{
    char *unit = NULL;
    long long number = strtoll(value, &unit, 10);
    size_t unit_length = (size_t)(value + length - unit);
    long long scale = strncasecmp(unit, "ms", unit_length) == 0 && unit_length != 1 ? 1
                      : strncasecmp(unit, "s", unit_length) == 0                    ? 1000
                                                                                    : 0;
    if (*lease_ms)
        return zkl_fail(ZKLOCK_INVALID, "the URL has lease_ms twice");
    if (scale == 0 || number < 0 || number > ZKL_LEASE_MAX_MS / scale ||
        number * scale < ZKL_LEASE_MIN_MS)
        return zkl_fail(ZKLOCK_INVALID,
                        "the URL's lease_ms must be a whole number of milliseconds from %d to %d, "
                        "or of seconds as in 10s",
                        ZKL_LEASE_MIN_MS, ZKL_LEASE_MAX_MS);
    *lease_ms = (int)(number * scale);
    return ZKLOCK_OK;
}

static zklock_status take_lease(struct zkl_target *url)
{
    static const char name[] = "lease_ms=";
    char *separator = strchr(url->text, '?');
    while (separator && *separator) {
        char *parameter = separator + 1;
        char *end = strchrnul(parameter, '&');
        if (strncasecmp(parameter, name, strlen(name)) != 0) {
            separator = end;
            continue;
        }
        char *value = parameter + strlen(name);
        zklock_status status = parse_lease(value, (size_t)(end - value), &url->lease_ms);
        if (status != ZKLOCK_OK)
            return status;
        if (*end)
            memmove(parameter, end + 1, strlen(end));
        else
            *separator = '\0';
    }
    return ZKLOCK_OK;
}

zklock_status zkl_target_parse(const char *given, struct zkl_target *url)
{
    *url = (struct zkl_target){0};
    const char *text = given ? given : getenv("ZKLOCK_URL");
    if (!text || !*text)
        return zkl_fail(ZKLOCK_INVALID,
                        "there is no URL: give one, or set ZKLOCK_URL, as in zk://host:2181/locks");
    if (strnlen(text, URL_MAX + 1) > URL_MAX)
        return zkl_fail(ZKLOCK_INVALID, "the URL is longer than %d bytes", URL_MAX);
    url->text = strdup(text);
    if (!url->text)
        return zkl_fail_no_memory();
    const char *trimmed = zkl_trim(url->text);
    memmove(url->text, trimmed, strlen(trimmed) + 1);
    zklock_status status = pick_store(url);
    return status == ZKLOCK_OK ? take_lease(url) : status;
}

zklock_status zklock_schema(const char *url, const char **sql)
{
    if (!sql)
        return zkl_fail_null("sql");
    struct zkl_target parsed;
    zklock_status status = zkl_target_parse(url, &parsed);
    free(parsed.text);
    *sql = status == ZKLOCK_OK && parsed.type ? parsed.type->schema : NULL;
    if (status == ZKLOCK_OK && !*sql)
        return zkl_fail(ZKLOCK_INVALID, "only postgresql, mysql and sqlite have a schema");
    return status;
}
