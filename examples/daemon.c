/* A daemon whose threads share one client, and which shuts down cleanly on SIGTERM or SIGINT.
 *
 *     ZKLOCK_URL=zk://localhost:2181 ./daemon
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include <zklock.h>

enum { WORKERS = 4, STEPS = 5 };

static void write_report(const zklock_claim *claim)
{
    /* A hold can end at any time, so look before each step. The look does no I/O. */
    for (int step = 0; step < STEPS; step++) {
        if (!zklock_is_held(claim)) {
            warnx("lost the lock: giving up this report");
            return;
        }
        usleep(2000); /* the real work, which would pass the token to whatever it writes to */
    }
    printf("wrote a report with token %" PRId64 "\n", zklock_token(claim));
}

static void *work(void *client)
{
    for (;;) {
        ZKLOCK_SCOPED zklock_claim *claim = NULL;
        zklock_status status = zklock_acquire(client, "reports", NULL, ZKLOCK_FOREVER, &claim);
        if (status == ZKLOCK_CANCELLED)
            return NULL;
        if (status != ZKLOCK_OK)
            errx(1, "%s", zklock_last_error());
        write_report(claim);
    }
}

int main(void)
{
    setlinebuf(stdout);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);

    zklock_client *client = NULL;
    if (zklock_open(NULL, NULL, &client) != ZKLOCK_OK)
        errx(1, "%s", zklock_last_error());
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, client) != 0)
            errx(1, "cannot start a thread");

    int received = 0;
    sigwait(&stop, &received);

    /* Waiters give up at once, and the holder finishes its report. */
    zklock_shutdown(client);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    if (zklock_close(client, 5000) != ZKLOCK_OK)
        errx(1, "%s", zklock_last_error());
    puts("stopped");
    return 0;
}
