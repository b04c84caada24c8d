/* Each thread's last failure. It is kept under a key, because thread-local storage would make the
 * library depend on the dynamic loader as well as on libc. */
#include "util/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/name.h"
#include "util/text.h"

static const char no_memory[] = "out of memory";
static pthread_key_t last_error;

static void forget(void *message)
{
    if (message != no_memory)
        free(message);
}

__attribute__((constructor)) static void make_key(void)
{
    pthread_key_create(&last_error, forget);
}

const char *zklock_last_error(void)
{
    const char *message = pthread_getspecific(last_error);
    return message ? message : "";
}

const char *zklock_status_name(zklock_status status)
{
    static const char *const names[] = {
        [ZKLOCK_OK] = "ok",
        [ZKLOCK_PENDING] = "pending",
        [ZKLOCK_BUSY] = "busy",
        [ZKLOCK_TIMEOUT] = "timeout",
        [ZKLOCK_UNAVAILABLE] = "unavailable",
        [ZKLOCK_CANCELLED] = "cancelled",
        [ZKLOCK_LOST] = "lost",
        [ZKLOCK_DEADLOCK] = "deadlock",
        [ZKLOCK_DENIED] = "denied",
        [ZKLOCK_UNSAFE] = "unsafe",
        [ZKLOCK_MISMATCH] = "mismatch",
        [ZKLOCK_INVALID] = "invalid",
        [ZKLOCK_FORKED] = "forked",
        [ZKLOCK_NOMEM] = "nomem",
        [ZKLOCK_SOLD_OUT] = "sold_out",
        [ZKLOCK_UNKNOWN] = "unknown",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "not a status";
}

void *zkl_error_save(void)
{
    void *message = pthread_getspecific(last_error);
    pthread_setspecific(last_error, NULL);
    return message;
}

void zkl_error_restore(void *message)
{
    forget(zkl_error_save());
    if (pthread_setspecific(last_error, message) != 0)
        forget(message);
}

zklock_status zkl_fail(zklock_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = zkl_vformat(format, arguments);
    va_end(arguments);
    zkl_error_restore(message ? message : (char *)no_memory);
    return status;
}

zklock_status zkl_fail_on(zklock_status status, const char *name, const char *why)
{
    return zkl_fail(status, "lock \"%s\": %s", ZKL_QUOTE(name), why);
}

zklock_status zkl_fail_no_memory(void)
{
    return zkl_fail(ZKLOCK_NOMEM, "out of memory, threads or descriptors");
}

zklock_status zkl_fail_null(const char *argument)
{
    return zkl_fail(ZKLOCK_INVALID, "the argument %s is NULL", argument);
}

zklock_status zkl_check_name(const char **name)
{
    if (!*name)
        return zkl_fail_null("name");
    const char *fault = zkl_name_fault(zkl_name_normal(*name));
    if (fault)
        return zkl_fail(ZKLOCK_INVALID, "the name \"%s\" %s", ZKL_QUOTE(*name), fault);
    *name = zkl_name_normal(*name);
    return ZKLOCK_OK;
}

zklock_status zkl_check_timeout(int timeout_ms)
{
    if (timeout_ms >= ZKLOCK_FOREVER)
        return ZKLOCK_OK;
    return zkl_fail(ZKLOCK_INVALID, "the timeout is %d ms: give 0 or more, or ZKLOCK_FOREVER",
                    timeout_ms);
}

zklock_status zkl_copy_sized(void *copy, size_t size, const void *given, const char *initialiser)
{
    enum { PLAUSIBLE_SIZE = 4096 };
    memset(copy, 0, size);
    if (!given)
        return ZKLOCK_OK;
    size_t given_size = *(const size_t *)given;
    if (given_size < 2 * sizeof(size_t) || given_size > PLAUSIBLE_SIZE)
        return zkl_fail(ZKLOCK_INVALID, "the struct's size field is %zu: start from %s", given_size,
                        initialiser);
    for (size_t i = size; i < given_size; i++) {
        if (((const char *)given)[i])
            return zkl_fail(ZKLOCK_INVALID, "a field of %s is set that only a later libzklock has",
                            initialiser);
    }
    memcpy(copy, given, given_size < size ? given_size : size);
    return ZKLOCK_OK;
}
