/* The one call beyond the public ones that a recipe needs. */
#ifndef ZKL_RELEASE_H
#define ZKL_RELEASE_H

#include <zklock.h>

/* Does all of zklock_release() but wait for the store and free the claim, so that several releases
 * can share a round trip. zklock_release() must follow. NULL is allowed. */
void zkl_release_ahead(zklock_claim *claim);

#endif
