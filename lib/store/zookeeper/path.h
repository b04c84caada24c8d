/* Where names, entries and values live in ZooKeeper's tree.
 *
 *     ROOT/a/b                            the queue of the name "a/b": a container
 *     ROOT/a/b/_c_UUID-lock-0000000007    an entry: ephemeral and sequential
 *     ROOT/%value/a%2Fb                   the name's value: persistent
 */
#ifndef ZKL_ZK_PATH_H
#define ZKL_ZK_PATH_H

#include "store/zookeeper/config.h"
#include "util/text.h"

enum {
    ZK_KEY_MAX = 1024, /* a longer child is nobody's entry */
    ZK_PATH_SIZE = ZK_ROOT_MAX + ZKL_ESCAPED_SIZE(ZKLOCK_NAME_MAX) + ZK_KEY_MAX + 16,
};

/* Each writes into ZK_PATH_SIZE bytes, and returns the NUL at the end. */
char *zk_path_of_queue(char *path, const struct zk_config *config, const char *name);
char *zk_path_of_entry(char *path, const struct zk_config *config, const char *name,
                       const char *key);
char *zk_path_of_value(char *path, const struct zk_config *config, const char *name);

/* Writes, into ZK_PATH_SIZE bytes, the name whose queue is at the first `length` bytes of path.
 * False if no name has its queue there. */
bool zk_name_of_path(char *name, const struct zk_config *config, const char *path, size_t length);

/* Writes the start of a new entry's key; the server adds the number. */
void zk_key_start(char *key, const struct zk_config *config, const char *id, int kind);

enum zk_child {
    ZK_CHILD_OTHER,      /* not a contender */
    ZK_CHILD_ENTRY,      /* named as this or a known library names its entries */
    ZK_CHILD_UNFAMILIAR, /* a contender if it is ephemeral */
};

/* Fills in key, id, kind, order and mismatch from a child's name. Once the parent's counter has run
 * out the name tells nothing of the order, which is then 0: see zk_order_by_rank(). */
enum zk_child zk_key_parse(const char *key, enum zk_naming naming, struct zkl_item *item);

/* The order of an entry made after the counter ran out: behind all that were made before. */
static inline int64_t zk_order_by_rank(int64_t rank)
{
    return (int64_t)UINT32_MAX + rank;
}

#endif
