/* Waits, in buckets that each start one percent above the one before. */
#include "histogram.h"

#include <math.h>

#define GROWTH 1.01

void histogram_add(struct histogram *histogram, int64_t ns)
{
    histogram->counts[ns > 1 ? (int)(log((double)ns) / log(GROWTH)) : 0]++;
}

double histogram_percentile_ns(const struct histogram *histogram, double percent)
{
    int64_t total = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
        total += histogram->counts[i];
    int64_t seen = 0;
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        seen += histogram->counts[i];
        if (seen > 0 && (double)seen * 100 >= (double)total * percent)
            return pow(GROWTH, i);
    }
    return 0;
}
