/* A ZooKeeper URL and the client's credentials, checked and taken apart. */
#ifndef ZKL_ZK_CONFIG_H
#define ZKL_ZK_CONFIG_H

#include <zookeeper/zookeeper.h>

#include "store/store.h"

enum { ZK_ROOT_MAX = 1024 };

enum zk_naming { ZK_NAMING_CURATOR, ZK_NAMING_KAZOO };

struct zk_config {
    char *hosts;       /* "host:port,host:port", as libzookeeper wants them */
    char *root;        /* "" or "/a/b" */
    char *credentials; /* "user:password", or NULL */
    char *acl_text;    /* what acl points into */
    struct ACL_vector acl;
    enum zk_naming naming;
    int lease_ms;
};

/* The config must be cleared afterwards, even on failure. */
zklock_status zk_config_parse(struct zk_config *config, const struct zkl_store_config *given,
                              char *message);
void zk_config_clear(struct zk_config *config);

/* acl.c: the last step of parsing. */
zklock_status zk_acl_parse(struct zk_config *config, const char *text, char *message);

#endif
