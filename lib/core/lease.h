/* Until when the session is sure to live.
 *
 * A ZooKeeper follower tells the leader of a session's activity only now and then, so no single
 * reply proves anything. Three requests do:
 *
 *   A  any request that was answered;
 *   B  a sync that was sent a third of a lease or more after A's reply, and was answered;
 *   C  a write that was sent after B's reply, and succeeded.
 *
 * Then the session outlives a whole lease from when A was sent. docs/guarantees.md says why. */
#ifndef ZKL_LEASE_H
#define ZKL_LEASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ZKL_LEASE_SAMPLES = 8 };

struct zkl_lease {
    int64_t length;
    int64_t deadline; /* the session is sure to live until then */
    int64_t provable; /* the deadline that a write sent now would prove */
    /* Answered syncs, oldest first, each waiting to be the A of a later B. */
    struct {
        int64_t sent, answered;
    } samples[ZKL_LEASE_SAMPLES];
    size_t sample_count;
};

/* Starts over for a session that was asked for after `opened`. */
void zkl_lease_start(struct zkl_lease *lease, int64_t length, int64_t opened);

/* Takes in the length that a server granted on reconnecting. Only a shorter one counts. */
void zkl_lease_shorten(struct zkl_lease *lease, int64_t length);

/* A sixth of the lease: the pause between syncs, and the least that a grant needs left. */
int64_t zkl_lease_beat(const struct zkl_lease *lease);

/* Whether enough is left to start a hold on. */
bool zkl_lease_allows_grant(const struct zkl_lease *lease, int64_t now);

void zkl_lease_synced(struct zkl_lease *lease, int64_t sent, int64_t answered);

/* A write succeeded. `provable` is that field as it was when the write was sent. */
void zkl_lease_written(struct zkl_lease *lease, int64_t provable);

/* A keep-alive succeeded, on a store where that is proof enough. */
void zkl_lease_renewed(struct zkl_lease *lease, int64_t sent);

#endif
