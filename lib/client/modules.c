/* Finds the code of the store that a URL names. All but ZooKeeper's is loaded on first use. */
#include <dlfcn.h>
#include <stdlib.h>

#include "client/client.h"
#include "store/zookeeper/zookeeper.h"
#include "util/cleanup.h"
#include "util/text.h"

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

zklock_status zkl_store_find(const char *url, struct zkl_target *target,
                             const struct zkl_store_type **type)
{
    char message[ZKL_MESSAGE_SIZE];
    *type = &zkl_zookeeper;
    zklock_status status = zkl_target_parse(url, target, message);
    if (status != ZKLOCK_OK)
        return zkl_fail(status, "%s", message);
    return strcmp(target->store, ZKL_ZOOKEEPER) == 0 ? ZKLOCK_OK : load_module(target->store, type);
}

zklock_status zklock_schema(const char *url, const char **sql)
{
    if (!sql)
        return zkl_fail_null("sql");
    struct zkl_target target;
    const struct zkl_store_type *type = NULL;
    zklock_status status = zkl_store_find(url, &target, &type);
    free(target.url);
    *sql = status == ZKLOCK_OK && type ? type->schema : NULL;
    if (status == ZKLOCK_OK && !*sql)
        return zkl_fail(ZKLOCK_INVALID, "only postgresql, mysql and sqlite have a schema");
    return status;
}
