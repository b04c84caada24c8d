/* Work on other threads, and what callbacks were told there. */
#include "support/support.h"

pthread_t thread_start(void *(*body)(void *data), void *data)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, data) != 0)
        die("cannot start a thread");
    return thread;
}

struct share {
    void (*body)(int index);
    int index;
    pthread_t thread;
};

static void *run_share(void *data)
{
    struct share *share = data;
    share->body(share->index);
    return NULL;
}

void threads_run(int count, void (*body)(int index))
{
    struct share shares[count];
    for (int i = 0; i < count; i++) {
        shares[i] = (struct share){.body = body, .index = i};
        shares[i].thread = thread_start(run_share, &shares[i]);
    }
    for (int i = 0; i < count; i++)
        pthread_join(shares[i].thread, NULL);
}

static void *wait_for_lock(void *data)
{
    struct waiter *waiter = data;
    waiter->status = zklock_acquire(waiter->client, waiter->name, waiter->options, ZKLOCK_FOREVER,
                                    &waiter->claim);
    return NULL;
}

void waiter_start(struct waiter *waiter)
{
    uint64_t before = client_stats(waiter->client).waits;
    waiter->thread = thread_start(wait_for_lock, waiter);
    assert_eventually(client_stats(waiter->client).waits > before);
}

zklock_status waiter_finish(struct waiter *waiter)
{
    pthread_join(waiter->thread, NULL);
    return waiter->status;
}

void record_change(zklock_claim *claim, zklock_status status, void *changes)
{
    (void)claim;
    ((struct changes *)changes)->last = status;
    ((struct changes *)changes)->count++;
}
