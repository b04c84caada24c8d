/* Other processes that die, freeze or fork, and the library's manners in its own. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "contract/contract.h"

static int hold_a_place_for_ever(void *ready)
{
    hold(client_open(store->url, SHORT_LEASE_MS), name_of("semaphore"), OPTIONS(.limit = 2));
    *(atomic_int *)ready += 1;
    return pause();
}

/* Asks all the time whether it holds the lock, and fails if it does once another has. */
static int hold_until_lost(void *shared)
{
    atomic_int *ready = shared, *taken_over = ready + 1;
    struct changes changes = {0};
    zklock_claim *claim = hold(client_open(store->url, SHORT_LEASE_MS), name, RECORDED(&changes));
    *ready += 1;
    for (bool too_late = false; zklock_is_held(claim); too_late = *taken_over) {
        ck_assert_msg(!too_late, "two processes hold the lock");
        usleep(100);
    }
    assert_told(&changes, 2, ZKLOCK_LOST);
    assert_status(zklock_release(claim, PATIENCE_MS), ZKLOCK_LOST);
    return 0;
}

/* A process that is frozen in the middle of a write to SQLite's one file stops all others. */
static bool freeze_between_writes(pid_t pid)
{
    kill(pid, SIGSTOP);
    waitid(P_PID, pid, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
    if (store_has_link() || zklock_stock_set(a, name_of("probe"), 1, 500) == ZKLOCK_OK)
        return true;
    kill(pid, SIGCONT);
    return false;
}

/* Two scenarios share the wait for one lease. */
START_TEST(a_dead_holder_frees_its_place_and_a_frozen_one_wakes_up_lost)
{
    atomic_int *ready = shared_memory(2 * sizeof *ready), *taken_over = ready + 1;
    pid_t dead = child_start(hold_a_place_for_ever, ready);
    pid_t frozen = child_start(hold_until_lost, ready);
    open_clients();
    assert_eventually(*ready == 2);
    assert_eventually(freeze_between_writes(frozen));
    const zklock_options *two = OPTIONS(.limit = 2);
    zklock_claim *beside = hold(a, name_of("semaphore"), two);
    zklock_claim *first = enqueue(b, name_of("semaphore"), two);
    zklock_claim *second = enqueue(c, name_of("semaphore"), two);
    child_kill(dead);

    zklock_claim *successor = hold(a, name, NULL);
    *taken_over = true;
    kill(frozen, SIGCONT);
    ck_assert_int_eq(child_wait(frozen), 0);
    assert_status(try_once(b, name, NULL), ZKLOCK_BUSY);
    release(successor);

    assert_granted(first);
    assert_waiting(second);
    release(second);
    release(first);
    release(beside);
}

static int use_the_parents_client(void *held)
{
    zklock_claim *claim = NULL;
    zklock_queue *queue = NULL;
    ck_assert(!zklock_is_held(held));
    ck_assert_int_eq(zklock_remaining_ms(held), 0);
    assert_status(zklock_wait(held, ZKLOCK_FOREVER), ZKLOCK_FORKED);
    assert_status(zklock_value_set(held, "x", 1, ZKLOCK_FOREVER), ZKLOCK_FORKED);
    assert_status(zklock_ready(a, ZKLOCK_FOREVER), ZKLOCK_FORKED);
    assert_status(zklock_acquire(a, name, NULL, ZKLOCK_FOREVER, &claim), ZKLOCK_FORKED);
    assert_status(zklock_request(a, name, NULL, ZKLOCK_FOREVER, &claim), ZKLOCK_FORKED);
    assert_status(zklock_inspect(a, name, ZKLOCK_FOREVER, &queue), ZKLOCK_FORKED);
    assert_status(zklock_stock_take(a, name, 1, ZKLOCK_FOREVER, NULL), ZKLOCK_FORKED);
    assert_status(zklock_dispatch(a), ZKLOCK_FORKED);
    zklock_cancel(held);
    zklock_shutdown(a);
    assert_status(zklock_release(held, ZKLOCK_FOREVER), ZKLOCK_FORKED);
    assert_status(zklock_close(a, ZKLOCK_FOREVER), ZKLOCK_FORKED);
    return 0;
}

static atomic_bool forks_done;

/* Keeps the client's mutex busy, so that some forks copy it locked. It allocates nothing, because
 * the sanitizers' allocators do not survive that. */
static void *keep_busy(void *client)
{
    while (!forks_done)
        zklock_get_stats(client, &(zklock_stats)ZKLOCK_STATS_INIT);
    return NULL;
}

START_TEST(a_forked_child_holds_nothing_and_the_parent_loses_nothing)
{
    open_clients();
    zklock_claim *claim = hold(a, name, NULL);
    pthread_t thread = thread_start(keep_busy, a);
    for (int i = 0; i < 8; i++)
        ck_assert_int_eq(child_wait(child_start(use_the_parents_client, claim)), 0);
    forks_done = true;
    pthread_join(thread, NULL);
    assert_status(try_once(b, name, NULL), ZKLOCK_BUSY);
    assert_ok(zklock_value_set(claim, "x", 1, PATIENCE_MS));
    release(claim);
    ck_assert_uint_eq(client_stats(a).reconnects, 0);
}

static int count_threads_that_take(int number)
{
    glob_t tasks;
    int count = 0;
    ck_assert_int_eq(glob("/proc/self/task/*/status", 0, NULL, &tasks), 0);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char line[256];
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        while (file && fgets(line, sizeof line, file))
            if (strncmp(line, "SigBlk:", 7) == 0)
                count += !(strtoull(line + 7, NULL, 16) >> (number - 1) & 1);
        if (file)
            fclose(file);
    }
    globfree(&tasks);
    return count;
}

static void on_signal(int number)
{
    _exit(128 + number);
}

START_TEST(the_library_prints_nothing_and_leaves_signals_alone)
{
    struct changes changes = {0};
    FILE *output = tmpfile();
    int saved = dup(STDERR_FILENO);
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    unsetenv("TEST_LOG");
    signal(SIGPIPE, on_signal);
    open_clients();
    if (store_has_link()) {
        open_remote(0);
        proxy_reset(proxy);
        release(hold(remote, name, NULL));
    }
    zklock_claim *claim = hold(a, name, RECORDED(&changes));
    assert_told(&changes, 1, ZKLOCK_OK);
    release(claim);
    dup2(saved, STDERR_FILENO);

    struct stat written;
    ck_assert(fstat(fileno(output), &written) == 0 && written.st_size == 0);
    fclose(output);
    ck_assert(signal(SIGPIPE, SIG_DFL) == on_signal);
    ck_assert_int_eq(count_threads_that_take(SIGTERM), 1);
    ck_assert_int_eq(count_threads_that_take(SIGUSR1), 1);
}

TCase *processes_tests(void)
{
    TCase *tests = contract_case_without_clients("processes");
    tcase_add_test(tests, a_dead_holder_frees_its_place_and_a_frozen_one_wakes_up_lost);
    tcase_add_test(tests, a_forked_child_holds_nothing_and_the_parent_loses_nothing);
    tcase_add_test(tests, the_library_prints_nothing_and_leaves_signals_alone);
    return tests;
}
