/* Runs the real core in many simulated worlds, each made from a seed. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim.h"

enum { DEFAULT_SEEDS = 5000, PATIENCE_LEASES = 10, HANG_SECONDS = 120, EXIT_USAGE = 2 };

static const char usage[] =
    "usage: sim.test [--from SEED] [--count N] [--only CHECK]   run many worlds\n"
    "       sim.test --replay SEED [--only CHECK]               run one, with a trace\n";

static bool all_is_tidy(void)
{
    for (int i = 0; i < world.name_count; i++) {
        if (data.locks[i].queue)
            return false;
    }
    for (const struct client *client = clients; client < clients + world.client_count; client++) {
        const struct zkl_core *core = &client->core;
        for (const struct watch *watch = client->link.watches; watch; watch = watch->next) {
            if (*watch->record->key)
                return false;
        }
        if (zkl_core_entry_count(core) > 0 ||
            (core->queues && !core->haunted && !client->link.watches))
            return false;
    }
    return true;
}

static void run_world(uint64_t seed)
{
    world_start(seed);
    data_start();
    ensemble_start();
    clients_start();
    users_start();
    faults_start();
    while (!(users_are_done() && all_is_tidy()) &&
           world.now < world.progress_at + PATIENCE_LEASES * world.lease) {
        world_step();
        const struct client *active = allocating_client;
        clients_leave();
        check_claims();
        if (active)
            check_rest(active);
    }
    EXPECT("progress", users_are_done(), "users still wait long after the last fault");
    EXPECT("leftovers", all_is_tidy(), "entries, watches or queues outlast the last claim");
    for (int i = 0; i < world.client_count; i++)
        client_crash(&clients[i]);
    EXPECT("leftovers", blocks_in_use == 0, "%ld blocks of memory are left", blocks_in_use);
}

static void run_worlds(uint64_t from, uint64_t count, volatile uint64_t *current)
{
    for (*current = from; *current < from + count; ++*current) {
        alarm(HANG_SECONDS);
        run_world(*current);
    }
    printf("%" PRIu64 " seeds passed: %" PRIu64 " steps, %" PRIu64 " faults, %" PRIu64
           " grants (%" PRIu64 " grouped), %" PRIu64 " lost, %" PRIu64 " expiries, %" PRIu64
           " writes (%" PRIu64 " settled after a lost reply, %" PRIu64 " unknown)\n",
           count, tally.steps, tally.faults, tally.grants, tally.grouped, tally.losses,
           tally.expiries, tally.writes, tally.settled, tally.unknown);
}

/* The worlds run in a child, so that a crash or a hang has its seed told too. */
static int supervise(const char *program, uint64_t from, uint64_t count)
{
    uint64_t *current =
        mmap(NULL, sizeof *current, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = current == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        run_worlds(from, count, current);
        return EXIT_SUCCESS;
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror(program);
        return EXIT_USAGE;
    }
    if (status == 0)
        return EXIT_SUCCESS;
    if (WIFSIGNALED(status))
        printf("violated survival: %s\n", strsignal(WTERMSIG(status)));
    printf("seed %" PRIu64 " failed. To replay it: %s --replay %" PRIu64 "%s%s\n", *current,
           program, *current, only_check ? " --only " : "", only_check ? only_check : "");
    return EXIT_FAILURE;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && *end == '\0';
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"from", required_argument, NULL, 'f'},
                                            {"count", required_argument, NULL, 'c'},
                                            {"replay", required_argument, NULL, 'r'},
                                            {"only", required_argument, NULL, 'o'},
                                            {0}};
    uint64_t from = 1;
    uint64_t count = DEFAULT_SEEDS;
    bool valid = true;
    for (int option; valid && (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        tracing |= option == 'r';
        if (option == 'o')
            valid = select_check(optarg);
        else
            valid = option != '?' && parse_number(optarg, option == 'c' ? &count : &from);
    }
    if (!valid || optind < argc) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    if (!tracing)
        return supervise(argv[0], from, count);
    setvbuf(stdout, NULL, _IOLBF, 0);
    run_world(from);
    puts("passed");
    return EXIT_SUCCESS;
}
