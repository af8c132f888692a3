#include "report/histogram.h"

static uint64_t bucket_start(unsigned bucket)
{
    if (bucket < HISTOGRAM_STEPS)
        return bucket;
    return (uint64_t)(HISTOGRAM_STEPS + bucket % HISTOGRAM_STEPS) << (bucket / HISTOGRAM_STEPS - 1);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        into->counts[bucket] += from->counts[bucket];
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    uint64_t total = histogram_count_between(histogram, 0, UINT64_MAX);
    uint64_t rank = max_u64((total * percent + 99) / 100, 1);
    uint64_t seen = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        seen += histogram->counts[bucket];
        if (seen >= rank)
            return (bucket_start(bucket) + bucket_start(bucket + 1)) / 2;
    }
    return 0;
}

uint64_t histogram_count_between(const struct histogram *histogram, uint64_t low, uint64_t high)
{
    uint64_t count = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS && bucket_start(bucket) < high; bucket++)
        if (bucket_start(bucket) >= low)
            count += histogram->counts[bucket];
    return count;
}
