/* Prints the results, as tables or as JSON. */
#include "report.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "common/must.h"
#include "common/table.h"
#include "util/units.h"

#define SHARE_ROWS_MAX 32

struct summary {
    double seconds, cycles_per_second, requests_per_grant;
    double p50_ms, p90_ms, p99_ms, worst_ms;
    double least_percent, most_percent; /* of all grants, to one client */
};

static double ratio(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static double share_percent(const struct board *board, int first_client, int clients)
{
    int64_t grants = 0;
    for (int i = 0; i < clients; i++)
        grants += board->grants_by_client[first_client + i];
    return 100 * ratio(grants, board->grants);
}

static struct summary summarise(const struct board *board)
{
    int64_t elapsed_ns = board->end_ns - board->start_ns;
    struct summary summary = {
        .seconds = ratio(elapsed_ns, ZKL_SECOND),
        .cycles_per_second = ratio(board->grants, elapsed_ns) * ZKL_SECOND,
        .requests_per_grant = ratio(board->requests, board->grants),
        .p50_ms = histogram_percentile_ns(&board->waits, 50) / ZKL_MS,
        .p90_ms = histogram_percentile_ns(&board->waits, 90) / ZKL_MS,
        .p99_ms = histogram_percentile_ns(&board->waits, 99) / ZKL_MS,
        .worst_ms = ratio(board->worst_wait_ns, ZKL_MS),
        .least_percent = 100,
    };
    for (int client = 0; client < plan_clients(board->plan); client++) {
        summary.least_percent = fmin(summary.least_percent, share_percent(board, client, 1));
        summary.most_percent = fmax(summary.most_percent, share_percent(board, client, 1));
    }
    return summary;
}

static json_t *result_json(const struct board *board)
{
    struct summary s = summarise(board);
    json_t *by_client = must(json_array());
    for (int client = 0; client < plan_clients(board->plan); client++)
        json_array_append_new(by_client, must(json_integer(board->grants_by_client[client])));
    /* clang-format off */
    return must(json_pack("{ss sf sI sf s{sf sf sf sf} s{sf sf} sf sI sI so}",
        "recipe", recipe_names[board->recipe],
        "seconds", s.seconds,
        "grants", (json_int_t)board->grants,
        "cycles_per_second", s.cycles_per_second,
        "wait_ms", "p50", s.p50_ms, "p90", s.p90_ms, "p99", s.p99_ms, "worst", s.worst_ms,
        "share_percent", "least", s.least_percent, "most", s.most_percent,
        "requests_per_grant", s.requests_per_grant,
        "most_held", (json_int_t)board->most_holding,
        "violations", (json_int_t)board->violations,
        "grants_by_client", by_client));
    /* clang-format on */
}

static void print_json(struct board *const *boards, int count)
{
    const struct plan *plan = boards[0]->plan;
    json_t *results = must(json_array());
    for (int i = 0; i < count; i++)
        json_array_append_new(results, result_json(boards[i]));
    /* clang-format off */
    json_t *all = must(json_pack("{ss ss si si si si so}",
        "workload", workload_names[plan->workload],
        "interface", interface_names[plan->interface],
        "processes", plan->processes,
        "threads", plan->threads,
        "locks", plan->locks,
        "hold_ms", plan->hold_ms,
        "results", results));
    /* clang-format on */
    json_dumpf(all, stdout, JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(all);
}

static void print_comparison(struct board *const *boards, int count)
{
    struct table *table = table_new("lrrrrrrrrr");
    table_row(table, (const char *[]){"recipe", "cycles/s", "p50 ms", "p90 ms", "p99 ms",
                                      "worst ms", "share %", "req/grant", "held", "violations"});
    for (int i = 0; i < count; i++) {
        struct summary s = summarise(boards[i]);
        table_cell(table, "%s", recipe_names[boards[i]->recipe]);
        table_cell(table, "%.*f", s.cycles_per_second < 100, s.cycles_per_second);
        table_cell(table, "%.2f", s.p50_ms);
        table_cell(table, "%.2f", s.p90_ms);
        table_cell(table, "%.2f", s.p99_ms);
        table_cell(table, "%.2f", s.worst_ms);
        table_cell(table, "%.3g-%.3g", s.least_percent, s.most_percent);
        table_cell(table, "%.2f", s.requests_per_grant);
        table_cell(table, "%" PRId64, (int64_t)boards[i]->most_holding);
        table_cell(table, "%" PRId64, (int64_t)boards[i]->violations);
    }
    table_finish(table, stdout);
}

/* A row for each client, or for each process if those would be too many. */
static void print_shares(struct board *const *boards, int count)
{
    const struct plan *plan = boards[0]->plan;
    int per_row = plan_clients(plan) <= SHARE_ROWS_MAX ? 1 : plan->threads;
    int rows = plan_clients(plan) / per_row;
    if (rows == 1 || rows > SHARE_ROWS_MAX)
        return;

    char alignment[RECIPE_COUNT + 2] = "l";
    memset(alignment + 1, 'r', (size_t)count);
    struct table *table = table_new(alignment);
    table_cell(table, "share of the grants");
    for (int i = 0; i < count; i++)
        table_cell(table, "%s", recipe_names[boards[i]->recipe]);
    for (int client = 0; client < plan_clients(plan); client += per_row) {
        int process = client / plan->threads + 1;
        if (per_row == plan->threads)
            table_cell(table, "process %d", process);
        else
            table_cell(table, "process %d, thread %d", process, client % plan->threads + 1);
        for (int i = 0; i < count; i++)
            table_cell(table, "%.1f%%", share_percent(boards[i], client, per_row));
    }
    putchar('\n');
    table_finish(table, stdout);
}

void report(struct board *const *boards, int count)
{
    const struct plan *plan = boards[0]->plan;
    if (plan->json) {
        print_json(boards, count);
        return;
    }
    printf("%s, %s: processes %d, threads %d, locks %d, hold %d ms\n\n",
           workload_names[plan->workload], interface_names[plan->interface], plan->processes,
           plan->threads, plan->locks, plan->hold_ms);
    print_comparison(boards, count);
    print_shares(boards, count);
}
