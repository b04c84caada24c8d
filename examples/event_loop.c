/* One thread that drives a hundred claims from an epoll loop, and never blocks in the library.
 *
 *     ZKLOCK_URL=zk://localhost:2181 ./event_loop
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <zklock.h>

enum { JOBS = 100, ACCOUNTS = 10, TIMEOUT_MS = 30000 };

struct job {
    char lock[64];
    int number;
};

/* Callbacks run inside zklock_dispatch(), on this thread, so these need no mutex. */
static int finished, failed;

static void on_change(zklock_claim *claim, zklock_status status, void *data)
{
    const struct job *job = data;
    if (status == ZKLOCK_OK && zklock_is_held(claim)) {
        printf("job %d has %s with token %" PRId64 "\n", job->number, job->lock,
               zklock_token(claim));
    } else {
        warnx("job %d: %s", job->number, zklock_status_name(zklock_wait(claim, 0)));
        failed++;
    }
    zklock_release(claim, 0);
    finished++;
}

static void start(zklock_client *client, struct job *job)
{
    zklock_options options = ZKLOCK_OPTIONS_INIT;
    options.on_change = on_change;
    options.data = job;
    options.dispatched = true;
    zklock_part account[] = {ZKLOCK_NUMBER(job->number % ACCOUNTS)};
    zklock_claim *claim = NULL;
    if (zklock_make_name(job->lock, sizeof job->lock, "accounts", '/', account, 1) != ZKLOCK_OK ||
        zklock_request(client, job->lock, &options, TIMEOUT_MS, &claim) != ZKLOCK_OK)
        errx(1, "%s", zklock_last_error());
}

int main(void)
{
    zklock_client *client = NULL;
    int locks = -1;
    if (zklock_open(NULL, NULL, &client) != ZKLOCK_OK ||
        zklock_descriptor(client, &locks) != ZKLOCK_OK)
        errx(1, "%s", zklock_last_error());
    int poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN, .data.fd = locks};
    if (poller < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, locks, &event) != 0)
        err(1, "epoll");

    static struct job jobs[JOBS];
    for (int i = 0; i < JOBS; i++) {
        jobs[i].number = i;
        start(client, &jobs[i]);
    }
    /* A server would have its sockets and timers in the same loop. */
    while (finished < JOBS)
        if (epoll_wait(poller, &event, 1, -1) == 1 && event.data.fd == locks)
            zklock_dispatch(client);

    zklock_close(client, 5000);
    return failed > 0;
}
