/* Runs a function under a lock. */
#include "util/error.h"

zklock_status zklock_with(zklock_client *client, const char *name, const zklock_options *options,
                          int timeout_ms, int (*work)(zklock_claim *claim, void *data), void *data,
                          int *result)
{
    if (!work)
        return zkl_fail_null("work");
    zklock_claim *claim = NULL;
    zklock_status status = zklock_acquire(client, name, options, timeout_ms, &claim);
    if (status != ZKLOCK_OK)
        return status;
    int returned = work(claim, data);
    if (result)
        *result = returned;
    return zklock_release(claim, 0);
}
