/* Fills in a ZKL_MESSAGE_SIZE buffer with the cause of a failure, and returns its status. */
#ifndef ZKL_MESSAGE_H
#define ZKL_MESSAGE_H

#include <stdarg.h>
#include <stdio.h>

#include "store/store.h"

__attribute__((format(printf, 2, 3))) static inline zklock_status
zkl_invalid(char *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, ZKL_MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    return ZKLOCK_INVALID;
}

static inline zklock_status zkl_no_memory(char *message)
{
    snprintf(message, ZKL_MESSAGE_SIZE, "out of memory or threads");
    return ZKLOCK_NOMEM;
}

#endif
