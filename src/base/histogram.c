#include "base/histogram.h"

#include "base/macros.h"

/* A duration keeps its top eight bits. 1,000 is 250 << 2, so it lands in bucket 2 * 128 + 250,
 * with all of 1,000 to 1,003. */
static size_t bucket_for(int64_t duration_us)
{
    uint64_t value = (uint64_t)duration_us;
    unsigned shift = 63 - HISTOGRAM_STEP_BITS - (unsigned)__builtin_clzll(value | HISTOGRAM_STEPS);
    return (size_t)shift * HISTOGRAM_STEPS + (value >> shift);
}

void histogram_add_many(struct histogram *histogram, int64_t duration_us, int64_t count)
{
    duration_us = MAX(duration_us, 0);
    histogram->buckets[bucket_for(duration_us)] += count;
    histogram->count += count;
    histogram->sum_us += (double)duration_us * (double)count;
    histogram->max_us = MAX(histogram->max_us, duration_us);
}

int64_t histogram_count_within(const struct histogram *histogram, int64_t bound_us)
{
    if (bound_us >= histogram->max_us)
        return histogram->count;
    int64_t count = 0;
    for (size_t bucket = 0, last = bucket_for(bound_us); bucket <= last; bucket++)
        count += histogram->buckets[bucket];
    return count;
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
