/* Maps names to paths, and entries to their nodes' names, both ways. */
#include "store/zookeeper/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_DIGITS = 10, UUID_LENGTH = 36 };

static const char curator_start[] = "_c_";
static const char digits[] = "0123456789";

/* What stands between an entry's id and its number, in each library that we know. A semaphore has
 * "-semN" before an exclusive lock's. The first of each naming and kind is what we write. */
static const struct style {
    const char *marker;
    enum zk_naming naming;
    int kind;
    bool aloof; /* its owner ignores every other style */
} styles[] = {
    {"-lock-", ZK_NAMING_CURATOR, ZKL_KIND_EXCLUSIVE, false},
    {"-read-lock-", ZK_NAMING_CURATOR, ZKL_KIND_SHARED, false},
    {"__lock__", ZK_NAMING_KAZOO, ZKL_KIND_EXCLUSIVE, false},
    /* kazoo's plain Lock walks past its own readers' names, so ours end as its writers' do. */
    {"-read__lock__", ZK_NAMING_KAZOO, ZKL_KIND_SHARED, false},
    {"__rlock__", ZK_NAMING_KAZOO, ZKL_KIND_SHARED, false},
    {"-__WRIT__", ZK_NAMING_CURATOR, ZKL_KIND_EXCLUSIVE, true},
    {"-__READ__", ZK_NAMING_CURATOR, ZKL_KIND_SHARED, true},
};

void zk_key_start(char *key, const struct zk_config *config, const char *id, int kind)
{
    const struct style *style = styles;
    while (style->naming != config->naming || style->kind != (kind > 0 ? ZKL_KIND_EXCLUSIVE : kind))
        style++;
    if (config->naming == ZK_NAMING_KAZOO)
        key = stpcpy(key, id);
    else
        key += sprintf(key, "%s%.8s-%.4s-%.4s-%.4s-%s", curator_start, id, id + 8, id + 12, id + 16,
                       id + 20);
    if (kind > 0)
        key += sprintf(key, "-sem%d", kind);
    stpcpy(key, style->marker);
}

/* Reads 32 hex digits, with or without a UUID's dashes. Returns what follows, or NULL. */
static const char *parse_id(const char *text, char *id)
{
    size_t length = 0;
    for (const char *end = text + UUID_LENGTH; length < ZKL_ID_LENGTH && text < end; text++) {
        if ((*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'))
            id[length++] = *text;
        else if (*text != '-')
            break;
    }
    id[length] = '\0';
    return length == ZKL_ID_LENGTH ? text : NULL;
}

/* Matches the key up to its number, and the number's sign if it has one. */
static const struct style *parse_style(const char *key, const char *number, struct zkl_item *item,
                                       bool *negative)
{
    bool curator = strncmp(key, curator_start, strlen(curator_start)) == 0;
    const char *rest = parse_id(curator ? key + strlen(curator_start) : key, item->id);
    long limit = 0;
    if (rest && strncmp(rest, "-sem", 4) == 0) {
        limit = strtol(rest + 4, (char **)&rest, 10);
        if (limit < 1 || limit > INT32_MAX)
            return NULL;
    }
    for (size_t i = 0; rest && i < sizeof styles / sizeof *styles; i++) {
        const struct style *style = &styles[i];
        size_t length = strlen(style->marker);
        if (curator != (style->naming == ZK_NAMING_CURATOR) ||
            strncmp(rest, style->marker, length) != 0)
            continue;
        *negative = rest[length] == '-';
        if (rest + length + *negative != number)
            return NULL;
        item->kind = limit ? (int)limit : style->kind;
        return style;
    }
    return NULL;
}

static const char *mismatch(const struct style *style, enum zk_naming ours)
{
    if (style && style->aloof)
        return "Curator's read-write lock uses this name, and ignores every other lock: move its "
               "users to InterProcessMutex, or use another name";
    if ((style ? style->naming : ZK_NAMING_CURATOR) == ours)
        return NULL;
    return ours == ZK_NAMING_KAZOO
               ? "a library that does not respect kazoo's node names uses this name: remove "
                 "naming=kazoo from the URL, or use another name"
               : "kazoo uses this name, and ignores our nodes: add naming=kazoo to the URL of "
                 "every libzklock client";
}

enum zk_child zk_key_parse(const char *key, enum zk_naming naming, struct zkl_item *item)
{
    size_t length = strlen(key);
    if (length < NUMBER_DIGITS || length > ZK_KEY_MAX)
        return ZK_CHILD_OTHER;
    const char *number = key + length - NUMBER_DIGITS;
    if (strspn(number, digits) != NUMBER_DIGITS)
        return ZK_CHILD_OTHER;

    *item = (struct zkl_item){.key = key};
    bool negative = false;
    const struct style *style = parse_style(key, number, item, &negative);
    if (!style)
        item->id[0] = '\0';
    item->mismatch = mismatch(style, naming);
    /* The counter sticks at INT32_MAX, and creates that overlap there wrap round. */
    int64_t sequence = strtoll(number, NULL, 10);
    item->order = (style && negative) || sequence >= INT32_MAX ? 0 : sequence + 1;
    return style ? ZK_CHILD_ENTRY : ZK_CHILD_UNFAMILIAR;
}

char *zk_path_of_queue(char *path, const struct zk_config *config, const char *name)
{
    char *end = stpcpy(path, config->root);
    do {
        size_t length = strcspn(name, "/");
        char *level = stpcpy(end, "/");
        end = zkl_escape(level, name, length, "");
        /* A nested lock must not pass for an entry of the lock above it. */
        struct zkl_item item;
        if (zk_key_parse(level, config->naming, &item) == ZK_CHILD_ENTRY)
            end = zkl_escape(zkl_escape_byte(level, *name), name + 1, length - 1, "");
        name += length;
    } while (*name++);
    return end;
}

char *zk_path_of_entry(char *path, const struct zk_config *config, const char *name,
                       const char *key)
{
    return stpcpy(stpcpy(zk_path_of_queue(path, config, name), "/"), key);
}

char *zk_path_of_value(char *path, const struct zk_config *config, const char *name)
{
    return zkl_escape(stpcpy(stpcpy(path, config->root), "/%value/"), name, strlen(name), "/");
}

bool zk_name_of_path(char *name, const struct zk_config *config, const char *path, size_t length)
{
    size_t start = strlen(config->root) + 1;
    if (length <= start || length >= ZK_PATH_SIZE)
        return false;
    *(char *)mempcpy(name, path + start, length - start) = '\0';
    char own_path[ZK_PATH_SIZE];
    return zkl_unescape(name) && strlen(name) <= ZKLOCK_NAME_MAX &&
           zk_path_of_queue(own_path, config, name) == own_path + length &&
           memcmp(own_path, path, length) == 0;
}
