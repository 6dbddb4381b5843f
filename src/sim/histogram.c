#include "sim/histogram.h"

#include "base/macros.h"

/* A duration keeps its top eight bits. 1,000 is 250 << 2, so it lands in bucket 2 * 128 + 250,
 * with all of 1,000 to 1,003. */
void histogram_add(struct histogram *histogram, int64_t duration_us)
{
    uint64_t value = (uint64_t)MAX(duration_us, 0);
    unsigned shift = 63 - HISTOGRAM_STEP_BITS - (unsigned)__builtin_clzll(value | HISTOGRAM_STEPS);
    histogram->buckets[(size_t)shift * HISTOGRAM_STEPS + (value >> shift)]++;
    histogram->count++;
    histogram->max_us = MAX(histogram->max_us, duration_us);
}

static int64_t top_of(size_t bucket)
{
    size_t shift = MAX(bucket / HISTOGRAM_STEPS, 1) - 1;
    return (int64_t)(((bucket - shift * HISTOGRAM_STEPS + 1) << shift) - 1);
}

int64_t histogram_percentile_us(const struct histogram *histogram, int percent)
{
    int64_t rank = (histogram->count * percent + 99) / 100;
    size_t bucket = 0;
    while (rank > histogram->buckets[bucket])
        rank -= histogram->buckets[bucket++];
    return MIN(top_of(bucket), histogram->max_us);
}
