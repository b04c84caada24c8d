/* Rounds of random faults on a real store, judged by the checker.
 *
 *     make faults STORE=zookeeper FAULTS=1000 SEED=1
 *
 * The seed fixes the faults and their lengths, but not how the processes interleave. A run that
 * fails says what state each server is in, and leaves their logs. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "faults/rig.h"
#include "support/support.h"
#include "util/clock.h"

enum { RECORDS_PER_FAULT = 50000 };

static struct rig rig;
static struct arena *arena;

static void make_arena(long faults)
{
    arena = shared_memory(sizeof *arena);
    arena->record_limit = (size_t)(faults + 10) * RECORDS_PER_FAULT;
    arena->history.workers = WORKERS;
    arena->history.locks = LOCKS;
    arena->history.records = shared_memory(arena->record_limit * sizeof(struct record));
    arena->history.calms = shared_memory((size_t)(faults + 1) * sizeof(struct calm));
}

static bool all_served_since(int64_t moment)
{
    for (int worker = 0; worker < WORKERS; worker++)
        for (int lock = 0; lock < LOCKS; lock++)
            if (arena->last_held[worker][lock] < moment)
                return false;
    return true;
}

/* Lasts until every worker has held every lock. False if that takes too long. */
static bool keep_calm(void)
{
    struct calm *calm = &arena->history.calms[arena->history.calm_count++];
    int64_t deadline = now_ms() + 2 * PATIENCE_MS;
    calm->from = zkl_now_ns();
    bool served = false;
    while (!(served = all_served_since(calm->from)) && pause_before(deadline))
        sleep_ms(20);
    calm->until = zkl_now_ns();
    return served;
}

/* Some storms are over in a moment, some end near the lease's end, and some outlast it. */
static void raise_storm(long faults)
{
    static const int longest_ms[] = {100, LEASE_MS / 2, LEASE_MS * 3 / 2, LEASE_MS * 3 / 2};
    int pause_ms = longest_ms[rig_draw(&rig, COUNT(longest_ms))];
    arena->storm = true;
    printf("%.3f", (double)zkl_now_ns() / ZKL_SECOND);
    for (long i = 1; i <= faults; i++) {
        int length_ms =
            i < faults ? rig_draw(&rig, pause_ms / 3) : pause_ms / 2 + rig_draw(&rig, pause_ms / 2);
        printf(" [%s] %d ms%s", rig_hurt(&rig), length_ms, i < faults ? "" : "\n");
        fflush(stdout);
        sleep_ms(length_ms);
    }
    rig_mend(&rig);
    arena->storm = false;
}

static int count_entries(zklock_client *client)
{
    int entries = 0;
    for (int lock = 0; lock <= LOCKS; lock++)
        entries += queue_length(client, lock_name(lock));
    return entries;
}

/* The workers' sessions live on meanwhile, so their ending cannot hide a stray entry. */
static void take_inventory(void)
{
    arena->stop = true;
    int64_t deadline = now_ms() + PATIENCE_MS;
    while (arena->stopped < WORKERS && pause_before(deadline))
        continue;
    zklock_client *client = client_open(rig.servers[0]->url, 0);
    while ((arena->history.leftovers = count_entries(client)) && pause_before(deadline))
        sleep_ms(50);
    assert_ok(zklock_stock_get(client, STOCK_NAME, PATIENCE_MS, &arena->history.stock));
    arena->history.has_inventory = true;
    client_close(client);
    rig_kill_workers(&rig);
    ck_assert_int_eq(arena->stopped, WORKERS);
}

static void print_figures(const struct history *history, long faults)
{
    long holds = 0, lost = 0, requeued = 0;
    int64_t slowest = 0;
    for (size_t i = 0; i < history->record_count; i++) {
        holds += history->records[i].from != 0;
        lost += history->records[i].lost;
        requeued += history->records[i].requeued;
    }
    for (size_t i = 0; i < history->calm_count; i++)
        slowest = zkl_later(slowest, history->calms[i].until - history->calms[i].from);
    printf(
        "%ld faults in %zu storms: %zu claims, %ld holds, %ld lost, %ld queued again, a stock of "
        "%lld; all were served again within %.1f s\n",
        faults, history->calm_count - 1, (size_t)history->record_count, holds, lost, requeued,
        (long long)history->stock, (double)slowest / ZKL_SECOND);
    fflush(stdout);
}

/* Stops at the first storm after which the store or a worker does not recover. */
static int run_storms(void *fault_count)
{
    long wanted = *(long *)fault_count, done = 0;
    rig_mend(&rig);
    while (keep_calm()) {
        if (done == wanted) {
            take_inventory();
            print_figures(&arena->history, done);
            return EXIT_SUCCESS;
        }
        long faults = zkl_earlier(1 + rig_draw(&rig, 4), wanted - done);
        raise_storm(faults);
        done += faults;
    }
    die("the workers were not all served again after fault %ld", done);
}

static void print_post_mortem(void)
{
    printf("%.3f is, in the servers' logs, %s", (double)zkl_now_ns() / ZKL_SECOND,
           ctime(&(time_t){time(NULL)}));
    for (int i = 0; i < rig.server_count; i++)
        server_post_mortem(rig.servers[i]);
}

/* The storms have a process of their own, so that the history is judged however they end. */
START_TEST(no_fault_breaks_a_promise)
{
    enum server_kind kind = (enum server_kind)_i;
    long faults = number_from_environment("FAULTS", kind == SERVER_ZOOKEEPER ? 9 : 3);
    unsigned seed = (unsigned)number_from_environment("SEED", 1);
    printf("%s, seed %u\n", server_kind_name(kind), seed);
    fflush(stdout);
    make_arena(faults);
    rig_start(&rig, kind, arena, seed);
    bool finished = child_wait(child_start(run_storms, &faults)) == EXIT_SUCCESS;
    const char *flaw = history_flaw(&arena->history);
    if (finished && !flaw)
        return;
    printf("the history's first flaw: %s\n", flaw ? flaw : "none");
    print_post_mortem();
    ck_abort_msg("%s", finished ? "the history has a flaw" : "the run did not reach its end");
}

static bool is_wanted(enum server_kind kind, const char *module)
{
    const char *chosen = getenv("STORE"), *modules = getenv("ZKLOCK_MODULE_DIR");
    if (chosen && *chosen)
        return kind == server_kind_named(chosen);
    return kind == SERVER_ZOOKEEPER ||
           (module && modules && access(textf("%s/%s.so", modules, module), F_OK) == 0);
}

Suite *test_suite(void)
{
    static const char *const modules[] = {[SERVER_REDIS] = "redis",
                                          [SERVER_POSTGRESQL] = "postgresql",
                                          [SERVER_MARIADB] = "mysql",
                                          [SERVER_SQLITE] = "sqlite"};
    Suite *suite = suite_create("faults");
    TCase *tests = tcase_create("storms");
    tcase_set_timeout(tests, 240 + 30 * (double)number_from_environment("FAULTS", 0));
    for (int kind = 0; kind < COUNT(modules); kind++)
        if (is_wanted((enum server_kind)kind, modules[kind]))
            tcase_add_loop_test(tests, no_fault_breaks_a_promise, kind, kind + 1);
    suite_add_tcase(suite, tests);
    return suite;
}
