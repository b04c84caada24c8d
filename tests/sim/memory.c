/* Counts the core's allocations and makes some fail. The linker's --wrap sends them here. */
#include "sim.h"

#define WRAP(type, name, ...)                                                                      \
    type next_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

struct client *allocating_client;
long blocks_in_use;

bool memory_runs_out(void)
{
    if (!allocating_client || !strikes(FAULT_MEMORY))
        return false;
    TRACE("c%d is out of memory", allocating_client->number);
    allocating_client->short_of_memory_at = world.now;
    allow_lists(allocating_client, NULL);
    return true;
}

static void *counted(void *block)
{
    blocks_in_use += block != NULL;
    return block;
}

WRAP(void *, malloc, size_t size)
{
    return memory_runs_out() ? NULL : counted(next_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return memory_runs_out() ? NULL : counted(next_calloc(count, size));
}

WRAP(char *, strdup, const char *text)
{
    return memory_runs_out() ? NULL : counted(next_strdup(text));
}

/* Stands for the allocation that the C library makes on its behalf. */
WRAP(char *, zkl_info_new, const char *owner, int claims, const char *note)
{
    return memory_runs_out() ? NULL : counted(next_zkl_info_new(owner, claims, note));
}

WRAP(void *, tsearch, const void *key, void **tree, int (*compare)(const void *, const void *))
{
    return memory_runs_out() ? NULL : next_tsearch(key, tree, compare);
}

WRAP(void, free, void *block)
{
    blocks_in_use -= block != NULL;
    next_free(block);
}
