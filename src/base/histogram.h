/* Percentiles of durations, in constant space. */
#pragma once

#include <stdint.h>

/* Each doubling of the duration is split into this many buckets. */
enum { HISTOGRAM_STEP_BITS = 7, HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS };

/* Zeroed, it is empty. */
struct histogram {
    int64_t count, max_us;
    double sum_us;
    int64_t buckets[(64 - HISTOGRAM_STEP_BITS) * HISTOGRAM_STEPS];
};

void histogram_add_many(struct histogram *histogram, int64_t duration_us, int64_t count);

static inline void histogram_add(struct histogram *histogram, int64_t duration_us)
{
    histogram_add_many(histogram, duration_us, 1);
}

/* How many are at most `bound_us`, with perhaps some that are under 1% more. */
int64_t histogram_count_within(const struct histogram *histogram, int64_t bound_us);

/* The duration that `percent` of them do not exceed: never too low, and under 1% too high. */
int64_t histogram_percentile_us(const struct histogram *histogram, int percent);
