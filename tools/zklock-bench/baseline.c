/* Loads the baseline of the plan's store, and retries it until it has the lock. */
#include "baseline.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#include "baselines/module.h"
#include "common/must.h"
#include "util/clock.h"
#include "util/text.h"

#define POLL_NS (10 * ZKL_MS)

/* A process runs one recipe on one store. */
static struct board *run;
static struct baseline_host host;
static const struct baseline_module *module;

__attribute__((__noreturn__)) static void fail(const char *cause)
{
    board_fail(run, EX_UNAVAILABLE, "%s", cause);
}

/* The library has accepted this URL already. Client libraries do not know lease_ms. */
static char *without_lease(char *url)
{
    char *parameter = strcasestr(url, "?lease_ms=");
    if (!parameter)
        parameter = strcasestr(url, "&lease_ms=");
    char *next = parameter ? strchr(parameter + 1, '&') : NULL;
    if (next)
        memmove(parameter + 1, next + 1, strlen(next));
    else if (parameter)
        *parameter = '\0';
    return url;
}

/* Puts the scheme in lower case too. */
static const char *store_of(char *url)
{
    static const char *const stores[][2] = {
        {"redis*://*", "redis"}, {"unix://*", "redis"},    {"postgres*://*", "postgresql"},
        {"mysql://*", "mysql"},  {"mariadb://*", "mysql"}, {"sqlite:*", "sqlite"},
    };
    for (char *c = url; *c && !strchr(":/", *c); c++)
        *c = (char)tolower((unsigned char)*c);
    for (size_t i = 0; i < sizeof stores / sizeof *stores; i++)
        if (fnmatch(stores[i][0], url, 0) == 0)
            return stores[i][1];
    return "zookeeper";
}

static void load(struct board *board)
{
    run = board;
    char *url = without_lease(zkl_trim(must(strdup(board->plan->url))));
    host = (struct baseline_host){{.url = url, .lease_ms = board->lease_ms}, fail};
    const char *directory = secure_getenv("ZKLOCK_MODULE_DIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/baseline-%s.so", directory ? directory : MODULE_DIR,
             store_of(url));
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    module = library ? dlsym(library, "zklock_baseline_module") : NULL;
    if (!module)
        fail(dlerror());
}

struct connection *baseline_connect(struct board *board)
{
    if (!module)
        load(board);
    return module->connect(&host);
}

void baseline_disconnect(struct connection *connection)
{
    if (connection)
        module->disconnect(connection);
}

void baseline_prepare(struct board *board)
{
    struct connection *connection = baseline_connect(board);
    if (module->prepare)
        module->prepare(connection);
    baseline_disconnect(connection);
}

void baseline_clear(struct board *board)
{
    struct connection *connection = baseline_connect(board);
    if (module->clear)
        module->clear(connection);
    baseline_disconnect(connection);
}

bool baseline_lock(struct connection *connection, int lock)
{
    while (board_is_running(run)) {
        run->requests++;
        if (module->try_lock(connection, lock))
            return true;
        if (module->await_release) {
            run->requests++;
            module->await_release(connection, lock);
        } else {
            board_sleep_until(run, zkl_now_ns() + POLL_NS);
        }
    }
    return false;
}

void baseline_unlock(struct connection *connection, int lock)
{
    run->requests++;
    module->unlock(connection, lock);
}
