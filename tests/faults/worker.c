/* A process whose threads contend for locks of every mode, and record what they see. */
#include "faults/worker.h"

#include <stdlib.h>
#include <unistd.h>

#include "support/support.h"
#include "util/clock.h"

enum lock { MUTEX, READ_WRITE, SEMAPHORE, TENURE, STOCK };
_Static_assert((int)STOCK == LOCKS, "the stock has no records");

/* Several threads on one lock make claims that share an entry. */
static const enum lock roles[] = {MUTEX,      MUTEX,     MUTEX,  READ_WRITE,
                                  READ_WRITE, SEMAPHORE, TENURE, STOCK};

static struct worker *self;
static zklock_client *client;
static _Thread_local unsigned seed;

const char *lock_name(int lock)
{
    return (const char *[]){"mutex", "read-write", "semaphore", "tenure", STOCK_NAME}[lock];
}

static int draw(int bound)
{
    return rand_r(&seed) % bound;
}

/* Check's assertions would log each pass, which is too much for a long run. */
static void expect(zklock_status status, unsigned allowed, const char *call)
{
    allowed |= 1U << ZKLOCK_OK | (self->may_be_unsafe ? 1U << ZKLOCK_UNSAFE : 0);
    if (!(allowed >> status & 1))
        die("worker %d: %s gave %s: %s", self->index, call, zklock_status_name(status),
            zklock_last_error());
}

enum {
    GAVE_UP = 1 << ZKLOCK_BUSY | 1 << ZKLOCK_TIMEOUT | 1 << ZKLOCK_UNAVAILABLE,
    WAS_LOST = 1 << ZKLOCK_LOST,
};

static uint64_t expiries(void)
{
    zklock_stats stats = ZKLOCK_STATS_INIT;
    zklock_get_stats(client, &stats);
    return stats.expiries;
}

static struct record *new_record(enum lock lock)
{
    struct history *history = &self->arena->history;
    size_t slot = history->record_count++;
    if (slot >= self->arena->record_limit)
        die("the history is full");
    history->records[slot] = (struct record){.worker = self->index,
                                             .lock = (int)lock,
                                             .shared = lock == READ_WRITE && draw(3),
                                             .limit = lock == SEMAPHORE ? 2 : 0};
    return &history->records[slot];
}

static void look_for_place(struct record *record, const char *note)
{
    zklock_queue *queue = NULL;
    if (zklock_inspect(client, lock_name(record->lock), 100, &queue) != ZKLOCK_OK)
        return;
    for (size_t i = 0; i < queue->count; i++)
        if (strcmp(queue->entries[i]->note, note) == 0)
            record->queued = zkl_now_ns();
    zklock_free(queue);
}

/* The clock is read before the promise, and again after it, since a freeze may come at any time. */
static bool record_promise(struct record *record, zklock_claim *claim)
{
    int64_t before = zkl_now_ns();
    bool held = zklock_is_held(claim);
    int remaining_ms = zklock_remaining_ms(claim);
    int64_t after = zkl_now_ns();
    if (!held)
        return false;
    if (record->lost)
        die("worker %d: a hold came back", self->index);
    record->until = zkl_later(record->until, before + remaining_ms * ZKL_MS);
    if (!record->from && after <= record->until) {
        atomic_signal_fence(memory_order_seq_cst); /* a killed worker's record must be whole */
        record->from = after;
        self->arena->last_held[self->index][record->lock] = after;
    }
    return true;
}

static void use_lock(struct record *record, zklock_claim *claim)
{
    bool stays_on = record->lock == TENURE || draw(20) == 0;
    int64_t end_ms = now_ms() + (record->lock == TENURE ? 30 : draw(12));
    record->token = zklock_token(claim);
    while (!(record->lost = !record_promise(record, claim)) &&
           (now_ms() < end_ms || (stays_on && self->arena->storm)))
        sleep_ms(4);
    /* A lost holder that is slow to release must stay lost. */
    for (int64_t slow_ms = now_ms() + draw(1000); record->lost && now_ms() < slow_ms; sleep_ms(20))
        record_promise(record, claim);
}

static void claim_once(enum lock lock)
{
    static const int timeouts_ms[] = {0, 3, 40, 1000};
    struct record *record = new_record(lock);
    const char *note = draw(4) ? NULL : textf("%p", (void *)record);
    int timeout_ms = draw(5) ? ZKLOCK_FOREVER : timeouts_ms[draw(COUNT(timeouts_ms))];
    uint64_t expiries_before = expiries();
    zklock_claim *claim = NULL;
    record->asked = zkl_now_ns();
    zklock_status status =
        zklock_request(client, lock_name(lock),
                       OPTIONS(.mode = record->shared ? ZKLOCK_SHARED : ZKLOCK_EXCLUSIVE,
                               .limit = record->limit, .note = note),
                       timeout_ms, &claim);
    record->accepted = zkl_now_ns();
    expect(status, 0, "request");
    if (!claim)
        return;
    if (note)
        look_for_place(record, note);
    if (draw(10) == 0) {
        usleep((useconds_t)draw(3000));
        zklock_cancel(claim);
    }
    while ((status = zklock_wait(claim, 200)) == ZKLOCK_PENDING)
        if (self->arena->stop)
            zklock_cancel(claim);
    expect(status, GAVE_UP | WAS_LOST | 1 << ZKLOCK_CANCELLED, "wait");
    record->requeued = expiries() != expiries_before;
    if (status == ZKLOCK_OK)
        use_lock(record, claim);
    record->until = zkl_earlier(record->until, zkl_now_ns());
    expect(zklock_release(claim, draw(2) * 500), GAVE_UP | WAS_LOST, "release");
}

static void give_once(void)
{
    struct history *history = &self->arena->history;
    history->gifts_begun++;
    zklock_status status = zklock_stock_give(client, STOCK_NAME, 1, 1 + draw(5000), NULL);
    expect(status, GAVE_UP | WAS_LOST | 1 << ZKLOCK_UNKNOWN, "give");
    if (status == ZKLOCK_OK)
        history->gifts_confirmed++;
    else if (status != ZKLOCK_UNKNOWN)
        history->gifts_refused++;
}

static void contend(int thread)
{
    seed = self->seed * COUNT(roles) + (unsigned)thread;
    while (!self->arena->stop) {
        if (roles[thread] == STOCK)
            give_once();
        else
            claim_once(roles[thread]);
        /* Threads that wake on the same beat make their claims together. */
        sleep_ms(draw(2) ? 0 : 100 - now_ms() % 100);
    }
}

int worker_main(void *worker)
{
    self = worker;
    client = client_begin(self->url, LEASE_MS);
    threads_run(COUNT(roles), contend);
    self->arena->stopped++;
    return pause();
}
