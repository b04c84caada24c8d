/* Work on other threads, and what callbacks were told there. */
#ifndef SUPPORT_THREADS_H
#define SUPPORT_THREADS_H

#include <pthread.h>
#include <stdatomic.h>
#include <zklock.h>

pthread_t thread_start(void *(*body)(void *data), void *data);

/* Runs body on count threads at once, each with its index, and waits for them all. */
void threads_run(int count, void (*body)(int index));

/* A zklock_acquire() without a time limit, on a thread of its own. Fill in the first three. */
struct waiter {
    zklock_client *client;
    const char *name;
    const zklock_options *options;
    zklock_claim *claim;
    zklock_status status;
    pthread_t thread;
};

/* Returns once the client counts one more claim. */
void waiter_start(struct waiter *waiter);

/* Waits for the acquire to return. */
zklock_status waiter_finish(struct waiter *waiter);

/* A record of on_change calls. Start from zero, and claim with RECORDED(&changes). */
struct changes {
    atomic_int count;
    _Atomic zklock_status last;
};

void record_change(zklock_claim *claim, zklock_status status, void *changes);

#define RECORDED(changes, ...) OPTIONS(.on_change = record_change, .data = changes, __VA_ARGS__)

/* Fails unless the callback comes to have run so many times, the last with this status. */
#define assert_told(changes, times, status)                                                        \
    do {                                                                                           \
        assert_eventually((changes)->count >= (times));                                            \
        assert_status((changes)->last, status);                                                    \
        ck_assert_int_eq((changes)->count, times);                                                 \
    } while (0)

#endif
