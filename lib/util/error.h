/* Records why a public call failed, for zklock_last_error(), and checks common arguments. */
#ifndef ZKL_ERROR_H
#define ZKL_ERROR_H

#include <zklock.h>

/* Each returns the status. */
__attribute__((format(printf, 2, 3))) zklock_status zkl_fail(zklock_status status,
                                                             const char *format, ...);
zklock_status zkl_fail_on(zklock_status status, const char *name, const char *why);
zklock_status zkl_fail_no_memory(void);
zklock_status zkl_fail_null(const char *argument);

/* Keep a failure's message through the calls that clean up after it. */
void *zkl_error_save(void);
void zkl_error_restore(void *message);

/* Normalises the name too. */
zklock_status zkl_check_name(const char **name);
zklock_status zkl_check_timeout(int timeout_ms);

/* Copies a struct that starts with its size, which may be a later release's. NULL gives zeroes. */
zklock_status zkl_copy_sized(void *copy, size_t size, const void *given, const char *initialiser);

#endif
