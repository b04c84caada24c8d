/* Clients as claims that one thread drives, told of their grants by callback or descriptor. */
#include <poll.h>
#include <pthread.h>

#include "client.h"
#include "common/must.h"
#include "process.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/containers.h"

#define LONGEST_NAP_NS (10 * ZKL_MS)

struct loop {
    struct board *board;
    zklock_client *session;
    atomic_int active; /* tasks that have not stopped for good */
    pthread_mutex_t mutex;
    struct task *holders; /* under mutex; every hold is as long, so the first is due first */
};

struct task {
    struct client client;
    struct loop *loop;
    zklock_claim *held;
    int64_t due_ns;
    struct task *prev, *next;
};

static void on_change(zklock_claim *claim, zklock_status status, void *data);

static void ask(struct task *task)
{
    struct loop *loop = task->loop;
    if (!board_is_running(loop->board)) {
        loop->active--;
        return;
    }
    const struct plan *plan = loop->board->plan;
    zklock_options options = client_ask(&task->client);
    options.on_change = on_change;
    options.data = task;
    options.dispatched = plan->interface == DESCRIPTOR;
    zklock_claim *claim = NULL; /* on_change is given it too, possibly sooner */
    zklock_status status =
        zklock_request(loop->session, lock_name(plan, client_lock(&task->client, 0)).text, &options,
                       ZKLOCK_FOREVER, &claim);
    if (status != ZKLOCK_OK && !client_answered(&task->client, status))
        loop->active--;
}

static void release_and_ask(struct task *task)
{
    client_leave(&task->client);
    require_ok(task->loop->board, zklock_release(task->held, 0));
    task->held = NULL;
    ask(task);
}

static void on_change(zklock_claim *claim, zklock_status status, void *data)
{
    struct task *task = data;
    struct loop *loop = task->loop;
    if (task->held)
        return; /* it was lost, as the release will say */
    if (status != ZKLOCK_OK) {
        /* The wait puts the cause in this thread's zklock_last_error(). */
        client_answered(&task->client, zklock_wait(claim, 0));
        zklock_release(claim, 0);
        loop->active--;
        return;
    }
    client_answered(&task->client, status);
    client_enter(&task->client, 0, zklock_token(claim));
    task->held = claim;
    int hold_ms = loop->board->plan->hold_ms;
    if (hold_ms == 0) {
        release_and_ask(task);
        return;
    }
    pthread_mutex_lock(&loop->mutex);
    task->due_ns = zkl_now_ns() + hold_ms * ZKL_MS;
    DL_APPEND(loop->holders, task);
    pthread_mutex_unlock(&loop->mutex);
}

/* Releases the holders that are due, and tells when to look again. */
static int64_t release_due(struct loop *loop)
{
    int64_t hold_ns = loop->board->plan->hold_ms * ZKL_MS;
    for (;;) {
        pthread_mutex_lock(&loop->mutex);
        int64_t now_ns = zkl_now_ns();
        struct task *first = loop->holders;
        /* A hold that starts while we sleep cannot be due before this. */
        int64_t next_ns = first ? first->due_ns : hold_ns ? now_ns + hold_ns : ZKL_NEVER;
        bool due = first && (next_ns <= now_ns || now_ns >= loop->board->end_ns);
        if (due)
            DL_DELETE(loop->holders, first);
        pthread_mutex_unlock(&loop->mutex);
        if (!due)
            return next_ns;
        release_and_ask(first);
    }
}

static void turn(struct loop *loop, struct pollfd *events)
{
    int64_t next_ns = release_due(loop);
    struct timespec nap =
        zkl_timespec(zkl_later(0, zkl_earlier(next_ns - zkl_now_ns(), LONGEST_NAP_NS)));
    if (ppoll(events, 1, &nap, NULL) > 0)
        require_ok(loop->board, zklock_dispatch(loop->session));
}

void contend_in_event_loop(struct board *board, int process, zklock_client *session)
{
    int count = board->plan->threads;
    struct loop loop = {board, session, count, PTHREAD_MUTEX_INITIALIZER, NULL};
    struct pollfd events = {.fd = -1, .events = POLLIN};
    if (board->plan->interface == DESCRIPTOR)
        require_ok(board, zklock_descriptor(session, &events.fd));
    ZKL_AUTO_FREE struct task *tasks = must(calloc((size_t)count, sizeof *tasks));
    board->ready++;
    board_await_start(board);

    for (int i = 0; i < count; i++) {
        tasks[i] = (struct task){.client = client_new(board, process, i), .loop = &loop};
        ask(&tasks[i]);
    }
    while (board_is_running(board))
        turn(&loop, &events);
    process_end_waits(board, session);
    while (loop.active > 0)
        turn(&loop, &events);
}
