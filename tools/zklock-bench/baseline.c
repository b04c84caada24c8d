/* Loads the baseline of the plan's store, and retries it until it has the lock. */
#include "baseline.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

#include "baselines/module.h"
#include "util/clock.h"
#include "util/target.h"

#define POLL_NS (10 * ZKL_MS)

/* A process runs one recipe on one store. */
static struct board *run;
static struct baseline_host host;
static const struct baseline_module *module;

__attribute__((__noreturn__)) static void fail(const char *cause)
{
    board_fail(run, EX_UNAVAILABLE, "%s", cause);
}

static void load(struct board *board)
{
    run = board;
    struct zkl_target target;
    char message[ZKL_MESSAGE_SIZE];
    if (zkl_target_parse(board->plan->url, &target, message) != ZKLOCK_OK)
        fail(message);
    host = (struct baseline_host){{.url = target.url, .lease_ms = board->lease_ms}, fail};
    const char *directory = secure_getenv("ZKLOCK_MODULE_DIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/baseline-%s.so", directory ? directory : MODULE_DIR,
             target.store);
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
