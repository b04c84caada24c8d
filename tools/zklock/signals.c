/* The signals that ask zklock to stop. */
#include "zklock/signals.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                              SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

sigset_t signals_block(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&set, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    return set;
}

bool signal_is_fatal(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    return number != SIGWINCH && action.sa_handler != SIG_IGN;
}

struct listener {
    zklock_client *client;
    sigset_t signals;
    atomic_bool dismissed;
    int caught;
};

static void *listen_for_signal(void *data)
{
    struct listener *listener = data;
    while (sigwait(&listener->signals, &listener->caught) == 0 && !listener->dismissed) {
        if (signal_is_fatal(listener->caught)) {
            zklock_shutdown(listener->client);
            break;
        }
    }
    return NULL;
}

int interruptibly(const struct args *args,
                  zklock_status (*work)(zklock_client *client, const void *data), const void *data)
{
    struct listener listener = {.client = client_open(args)};
    listener.signals = signals_block();
    pthread_t thread;
    errno = pthread_create(&thread, NULL, listen_for_signal, &listener);
    if (errno)
        err(EX_OSERR, "cannot start a thread");

    zklock_status status = work(listener.client, data);
    listener.dismissed = true;
    pthread_kill(thread, SIGWINCH);
    pthread_join(thread, NULL);

    int code = status == ZKLOCK_CANCELLED ? EXIT_SIGNAL + listener.caught : conclude(status);
    client_close(listener.client);
    return code;
}
