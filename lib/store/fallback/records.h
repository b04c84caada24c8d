/* Tables of entries, found by name and key. All of it is under the host's mutex. */
#ifndef ZKL_FALLBACK_RECORDS_H
#define ZKL_FALLBACK_RECORDS_H

#include "store/store.h"
#include "util/containers.h"

struct zkl_record {
    UT_hash_handle hh;
    bool watched; /* the host has asked to hear of its leaving */
    bool present; /* roll.c: the roll call under way has found it */

    /* awaited.c */
    bool none_ahead; /* when it left */
    int pace;
    struct zkl_record *prev, *next; /* among those of its pace */
    int64_t due_ns;                 /* of its next check */
    int64_t ahead;                  /* entries ahead of it at the last check */
    int64_t moved_ns;               /* when that last changed */

    const char *key;
    char name[]; /* followed by the key, each with its NUL */
};

struct zkl_record *zkl_record_find(struct zkl_record *table, const char *name, const char *key);

/* Finds the record, or adds a zeroed one. NULL if there is no memory. */
struct zkl_record *zkl_record_get(struct zkl_record **table, const char *name, const char *key);

/* Frees the record of an entry that has left its queue, and tells the host if it is watched. */
void zkl_record_gone(struct zkl_record **table, struct zkl_record *record, struct zkl_host *host);

void zkl_records_clear(struct zkl_record **table);

#endif
