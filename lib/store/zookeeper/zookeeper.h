/* The ZooKeeper store, which is built into the library. */
#ifndef ZKL_ZOOKEEPER_H
#define ZKL_ZOOKEEPER_H

#include "store/store.h"

extern const struct zkl_store_type zkl_zookeeper;

#endif
