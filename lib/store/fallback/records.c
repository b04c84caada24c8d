/* Tables of entries, found by name and key. */
#include "store/fallback/records.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_MAX = 128, LABEL_MAX = ZKLOCK_NAME_MAX + KEY_MAX + 2 };

/* Joins name and key as a record does. Gives the size, or 0 if no entry can have them. */
static size_t make_label(char label[LABEL_MAX], const char *name, const char *key)
{
    if (strlen(name) + strlen(key) + 2 > LABEL_MAX)
        return 0;
    return (size_t)(stpcpy(stpcpy(label, name) + 1, key) + 1 - label);
}

struct zkl_record *zkl_record_find(struct zkl_record *table, const char *name, const char *key)
{
    char label[LABEL_MAX];
    size_t size = make_label(label, name, key);
    struct zkl_record *record = NULL;
    HASH_FIND(hh, table, label, size, record);
    return record;
}

struct zkl_record *zkl_record_get(struct zkl_record **table, const char *name, const char *key)
{
    struct zkl_record *record = zkl_record_find(*table, name, key);
    if (record)
        return record;
    char label[LABEL_MAX];
    size_t size = make_label(label, name, key);
    record = size ? calloc(1, sizeof *record + size) : NULL;
    if (!record)
        return NULL;
    memcpy(record->name, label, size);
    record->key = strchr(record->name, '\0') + 1;
    HASH_ADD(hh, *table, name, size, record);
    if (ZKL_HASHED(record))
        return record;
    free(record);
    return NULL;
}

void zkl_record_gone(struct zkl_record **table, struct zkl_record *record, struct zkl_host *host)
{
    HASH_DEL(*table, record);
    if (record->watched)
        host->event(host, &(struct zkl_event){.type = ZKL_GONE,
                                              .name = record->name,
                                              .key = record->key,
                                              .none_ahead = record->none_ahead});
    free(record);
}

void zkl_records_clear(struct zkl_record **table)
{
    struct zkl_record *record = *table;
    HASH_CLEAR(hh, *table);
    while (record) {
        struct zkl_record *next = record->hh.next;
        free(record);
        record = next;
    }
}
