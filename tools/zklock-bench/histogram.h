/* Waits, counted in fixed space to within one percent, from any number of processes. */
#ifndef BENCH_HISTOGRAM_H
#define BENCH_HISTOGRAM_H

#include <stdatomic.h>
#include <stdint.h>

#define HISTOGRAM_BUCKETS 4400 /* 1.01 to this power is more than any int64_t */

/* Starts as zeros. */
struct histogram {
    _Atomic int64_t counts[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, int64_t ns);

/* Gives the wait that this percentage of all waits did not exceed; 0 if there were none. */
double histogram_percentile_ns(const struct histogram *histogram, double percent);

#endif
