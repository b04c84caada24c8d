/* Reads the command line. */
#include "plan.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sysexits.h>
#include <zklock.h>

#include "common/parse.h"
#include "common/text.h"

#define PROCESSES_MAX 1000
#define THREADS_MAX 10000
#define CLIENTS_MAX 1000000
#define LOCKS_MAX 1000000
#define PREFIX_MAX 200

const char *const workload_names[] = {"exclusive", "shared",   "semaphore", "multi",
                                      "stock",     "election", NULL};
const char *const interface_names[] = {"blocking", "callbacks", "descriptor", NULL};
const char *const recipe_names[] = {"zklock", "nowait", "baseline", "unlocked", NULL};

static const char usage[] =
    "Usage: zklock-bench [OPTION...] [URL]\n"
    "Times a lock on a real store, and checks exclusion and token order as it runs.\n"
    "\n"
    "  -u, --url URL          the store (default: $ZKLOCK_URL)\n"
    "  -p, --processes N      processes, each with its own session (1)\n"
    "  -t, --threads N        threads in each; in an event loop, claims in flight (1)\n"
    "  -l, --locks N          names that they are spread over (1)\n"
    "  -H, --hold TIME        how long each grant is held, such as 1ms (0)\n"
    "  -d, --duration TIME    how long each recipe runs (5s)\n"
    "  -w, --workload NAME    exclusive, shared, semaphore, multi, stock or election\n"
    "                         (exclusive)\n"
    "      --writers PERCENT  shared: how many claims are exclusive (10)\n"
    "      --limit N          semaphore: holders at once (3)\n"
    "      --set-size N       multi: locks taken at once (all, up to 3)\n"
    "  -i, --interface NAME   blocking, callbacks or descriptor (blocking)\n"
    "  -r, --recipe LIST      zklock, nowait, baseline or unlocked (zklock)\n"
    "  -c, --compare          the same as --recipe zklock,nowait,baseline\n"
    "      --prefix NAME      where the locks' names start (zklock-bench)\n"
    "      --json             print JSON, not tables\n"
    "      --trace            print each grant on stderr\n"
    "  -h, --help             print this text\n"
    "  -V, --version          print the version\n"
    "\n"
    "Exit status: 0 if all went well, 1 after a violation, 64 for bad usage, 69 if the store\n"
    "failed. See zklock-bench(1).\n";

enum { WRITERS = 256, LIMIT, SET_SIZE, PREFIX, JSON, TRACE };

static const struct option long_options[] = {
    {"url", required_argument, NULL, 'u'},
    {"processes", required_argument, NULL, 'p'},
    {"threads", required_argument, NULL, 't'},
    {"locks", required_argument, NULL, 'l'},
    {"hold", required_argument, NULL, 'H'},
    {"duration", required_argument, NULL, 'd'},
    {"workload", required_argument, NULL, 'w'},
    {"writers", required_argument, NULL, WRITERS},
    {"limit", required_argument, NULL, LIMIT},
    {"set-size", required_argument, NULL, SET_SIZE},
    {"interface", required_argument, NULL, 'i'},
    {"recipe", required_argument, NULL, 'r'},
    {"compare", no_argument, NULL, 'c'},
    {"prefix", required_argument, NULL, PREFIX},
    {"json", no_argument, NULL, JSON},
    {"trace", no_argument, NULL, TRACE},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static int parse_count(const char *what, int min, int max)
{
    return (int)parse_number(what, optarg, min, max);
}

static unsigned parse_choice(const char *what, const char *text, const char *const *names)
{
    char known[100] = "";
    for (unsigned i = 0; names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0)
            return i;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", names[i]);
    }
    errx(EX_USAGE, "%s: '%s' is not one of %s", what, text_printable(text), known);
}

static void parse_recipes(struct plan *plan, char *list)
{
    char *word = strtok(list, ", ");
    do
        plan->recipes[parse_choice("--recipe", word ? word : "", recipe_names)] = true;
    while ((word = strtok(NULL, ", ")));
}

/* Drops trailing slashes. The library judges the rest. */
static const char *parse_prefix(void)
{
    size_t length = strlen(optarg);
    while (length && optarg[length - 1] == '/')
        optarg[--length] = '\0';
    if (length > PREFIX_MAX)
        errx(EX_USAGE, "--prefix is longer than %d bytes", PREFIX_MAX);
    return optarg;
}

static void apply(struct plan *plan, int option, const char *word)
{
    switch (option) {
    case 'u':
        plan->url = optarg;
        break;
    case 'p':
        plan->processes = parse_count("--processes", 1, PROCESSES_MAX);
        break;
    case 't':
        plan->threads = parse_count("--threads", 1, CLIENTS_MAX);
        break;
    case 'l':
        plan->locks = parse_count("--locks", 1, LOCKS_MAX);
        break;
    case 'H':
        plan->hold_ms = parse_duration_ms("--hold", optarg);
        break;
    case 'd':
        plan->duration_ms = parse_duration_ms("--duration", optarg);
        break;
    case 'w':
        plan->workload = parse_choice("--workload", optarg, workload_names);
        break;
    case WRITERS:
        plan->writers_percent = parse_count("--writers", 0, 100);
        break;
    case LIMIT:
        plan->limit = parse_count("--limit", 1, ZKLOCK_LIMIT_MAX);
        break;
    case SET_SIZE:
        plan->set_size = parse_count("--set-size", 1, SET_MAX);
        break;
    case 'i':
        plan->interface = parse_choice("--interface", optarg, interface_names);
        break;
    case 'r':
        parse_recipes(plan, optarg);
        break;
    case 'c':
        plan->recipes[ZKLOCK] = plan->recipes[NOWAIT] = plan->recipes[BASELINE] = true;
        break;
    case PREFIX:
        plan->prefix = parse_prefix();
        break;
    case JSON:
        plan->json = true;
        break;
    case TRACE:
        plan->trace = true;
        break;
    case 'h':
        fputs(usage, stdout);
        exit(EX_OK);
    case 'V':
        puts("zklock-bench " PACKAGE_VERSION);
        exit(EX_OK);
    case ':':
        errx(EX_USAGE, "%s needs a value", text_printable(word));
    default: /* getopt_long would repeat what follows an '=', which may hold a password */
        word = text_printable(optopt && optopt < WRITERS ? (char[]){'-', (char)optopt, 0} : word);
        errx(EX_USAGE, "bad option %.*s: try --help", (int)strcspn(word, "="), word);
    }
}

static void refuse_if(bool wrong, const char *why)
{
    if (wrong)
        errx(EX_USAGE, "%s", why);
}

static void check_sizes(const struct plan *plan)
{
    refuse_if(plan->duration_ms == 0, "--duration must be more than 0");
    if ((int64_t)plan->processes * plan->threads > CLIENTS_MAX)
        errx(EX_USAGE, "--processes times --threads is more than %d", CLIENTS_MAX);
    if (plan->interface == BLOCKING && plan->threads > THREADS_MAX)
        errx(EX_USAGE, "more than %d --threads need --interface callbacks or descriptor",
             THREADS_MAX);
    refuse_if(plan->set_size > plan->locks, "--set-size is more than --locks");
}

static void check_combination(const struct plan *plan)
{
    enum workload workload = plan->workload;
    const bool *recipes = plan->recipes;
    refuse_if(plan->writers_percent >= 0 && workload != SHARED,
              "--writers needs --workload shared");
    refuse_if(plan->limit && workload != SEMAPHORE, "--limit needs --workload semaphore");
    refuse_if(plan->set_size && workload != MULTI, "--set-size needs --workload multi");
    refuse_if(recipes[BASELINE] && workload != EXCLUSIVE,
              "the baseline recipe has only the exclusive workload");
    refuse_if(workload == STOCK && (plan->hold_ms || recipes[NOWAIT] || recipes[UNLOCKED]),
              "a take of stock is one call: it has no --hold, and only the zklock recipe");
    if (plan->interface == BLOCKING)
        return;
    refuse_if(workload == MULTI || workload == STOCK || workload == ELECTION,
              "the multi, stock and election workloads need --interface blocking");
    refuse_if(recipes[NOWAIT] || recipes[BASELINE] || recipes[UNLOCKED],
              "an event loop has only the zklock recipe, and never waits for a release");
}

static void fill_defaults(struct plan *plan)
{
    if (!memchr(plan->recipes, true, sizeof plan->recipes))
        plan->recipes[ZKLOCK] = true;
    if (plan->workload == SHARED && plan->writers_percent < 0)
        plan->writers_percent = 10;
    if (plan->workload == SEMAPHORE && !plan->limit)
        plan->limit = 3;
    if (!plan->set_size)
        plan->set_size = plan->workload != MULTI ? 1 : plan->locks < 3 ? plan->locks : 3;
}

struct plan plan_from_arguments(int argc, char **argv)
{
    struct plan plan = {.prefix = "zklock-bench",
                        .processes = 1,
                        .threads = 1,
                        .locks = 1,
                        .duration_ms = 5000,
                        .writers_percent = -1};
    int option = 0;
    while ((option = getopt_long(argc, argv, ":u:p:t:l:H:d:w:i:r:chV", long_options, NULL)) != -1)
        apply(&plan, option, argv[optind - 1]);
    if (optind < argc && !plan.url)
        plan.url = argv[optind++];
    refuse_if(optind < argc, "more than one URL: quote a URL that has spaces in it");
    if (!plan.url)
        plan.url = getenv("ZKLOCK_URL");
    refuse_if(!plan.url || !*plan.url, "no store: give a URL, or set $ZKLOCK_URL");

    check_sizes(&plan);
    check_combination(&plan);
    fill_defaults(&plan);
    return plan;
}
