/* The lease rule. */
#include "core/lease.h"

#include <string.h>

#include "util/units.h"

/* One part in a hundred is left for clocks that run at different rates. */
static int64_t lease_from(const struct zkl_lease *lease, int64_t touched)
{
    return touched + lease->length - lease->length / 100;
}

void zkl_lease_start(struct zkl_lease *lease, int64_t length, int64_t opened)
{
    *lease = (struct zkl_lease){.length = length};
    lease->deadline = lease_from(lease, opened);
}

void zkl_lease_shorten(struct zkl_lease *lease, int64_t length)
{
    int64_t cut = zkl_later(lease->length - length, 0);
    lease->length -= cut;
    lease->deadline -= cut;
    lease->provable -= cut;
}

int64_t zkl_lease_beat(const struct zkl_lease *lease)
{
    return (lease->length + 5) / 6;
}

/* A long wait runs the lease down. If a write can mend that, the hold waits for it, so as to start
 * with enough to ride out an outage of a third. */
bool zkl_lease_allows_grant(const struct zkl_lease *lease, int64_t now)
{
    bool mendable = lease->provable > lease->deadline;
    return lease->deadline - now >= (mendable ? lease->length * 2 / 5 : zkl_lease_beat(lease));
}

void zkl_lease_synced(struct zkl_lease *lease, int64_t sent, int64_t answered)
{
    size_t used = 0;
    for (; used < lease->sample_count; used++) {
        if (sent - lease->samples[used].answered < 2 * zkl_lease_beat(lease))
            break;
        lease->provable = lease_from(lease, lease->samples[used].sent);
    }
    lease->sample_count -= used;
    memmove(lease->samples, lease->samples + used, lease->sample_count * sizeof *lease->samples);

    /* When reconnects crowd the samples, the newest gives way: the older ones ripen first. */
    if (lease->sample_count == ZKL_LEASE_SAMPLES)
        lease->sample_count--;
    lease->samples[lease->sample_count].sent = sent;
    lease->samples[lease->sample_count++].answered = answered;
}

void zkl_lease_written(struct zkl_lease *lease, int64_t provable)
{
    /* The lease may have been shortened since the write was sent. */
    lease->deadline = zkl_later(lease->deadline, zkl_earlier(provable, lease->provable));
}

void zkl_lease_renewed(struct zkl_lease *lease, int64_t sent)
{
    lease->deadline = zkl_later(lease->deadline, lease_from(lease, sent));
}
