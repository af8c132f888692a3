/*
 * A distribution of durations in fixed space. Each power of two is split into eight buckets, so a
 * percentile is within about 6%. All zeroes is an empty one.
 */
#pragma once

#include "base/types.h"

enum {
    HISTOGRAM_STEP_BITS = 3,
    HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS,
    HISTOGRAM_VALUE_BITS = 44, /* nearly five hours of nanoseconds; the last bucket has the rest */
    HISTOGRAM_BUCKETS = (HISTOGRAM_VALUE_BITS - HISTOGRAM_STEP_BITS + 1) * HISTOGRAM_STEPS,
};

struct histogram {
    uint64_t counts[HISTOGRAM_BUCKETS];
};

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
    unsigned shift = 63 - HISTOGRAM_STEP_BITS - (unsigned)__builtin_clzll(value | HISTOGRAM_STEPS);
    uint64_t bucket = (uint64_t)shift * HISTOGRAM_STEPS + (value >> shift);
    histogram->counts[min_u64(bucket, HISTOGRAM_BUCKETS - 1)]++;
}

void histogram_merge(struct histogram *into, const struct histogram *from);

/* The middle of the bucket that holds that rank; 0 if there are no values. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* How many values lie in [low, high). Each bound is 0 or a power of two. */
uint64_t histogram_count_between(const struct histogram *histogram, uint64_t low, uint64_t high);
