/* Checks a lock's name. */
#include "util/name.h"

#include <string.h>
#include <zklock.h>

const char *zkl_name_fault(const char *name)
{
    if (!*name)
        return "is empty";
    if (strnlen(name, ZKLOCK_NAME_MAX + 1) > ZKLOCK_NAME_MAX)
        return "is longer than 1024 bytes";
    do {
        size_t length = strcspn(name, "/");
        if (length == 0)
            return "has an empty level: remove the doubled or trailing '/'";
        if (length <= 2 && strspn(name, ".") == length)
            return "has \".\" or \"..\" as a level";
        name += length;
    } while (*name++);
    return NULL;
}
