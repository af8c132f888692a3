/* What the collector is made of, for its own files. */
#pragma once

#include "sources/perf/collector.h"
#include "sources/perf/known_threads.h"
#include "sources/perf/perf_rings.h"

/* What every sample begins with. Any other record ends with the thread, the time and the id. */
#define SAMPLE_BASICS                                                               \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
     PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

enum {
    TIME_IN_SAMPLE = 3 * sizeof(uint64_t),
    TIME_FROM_END = 2 * sizeof(uint64_t),
};

/* In the order of read(2). */
struct watch_reading {
    uint64_t count, lost;
};

struct subscription {
    struct watch watch; /* with no event for the one that brings threads */
    struct perf_spread spread;
    struct watch_reading earlier; /* of the spreads that it had before */
};

static inline bool watch_has_fields(const struct watch *watch)
{
    return watch->event->format && !watch->skips_fields;
}

struct collector {
    struct perf_scope *scope;
    struct sink *notices;
    VEC(struct subscription) subscriptions;
    struct map by_id; /* the subscription of each descriptor */
    struct perf_rings rings;
    struct known_threads threads;
    bool is_running, is_delivering;
    uint64_t drained_at;

    uint64_t lost, lost_told, told_at;
    bool counts_losses; /* each descriptor does, from Linux 6.0 */
};

/* collector_records.c: delivers the ring's oldest record. */
void collector_take(struct collector *collector, const struct perf_ring *ring);
