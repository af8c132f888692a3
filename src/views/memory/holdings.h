/*
 * How much each path has allocated, holds now, and held when the total was at its peak.
 *
 * A new peak copies nothing. It begins an epoch, and a path saves what it held the first time that
 * it changes in that epoch.
 */
#pragma once

#include "views/memory/allocations.h"

struct holding {
    uint64_t bytes, calls;
    uint64_t held, at_peak;
    uint64_t leaked; /* by processes that are gone */
    uint64_t blocks; /* held or leaked */
    uint64_t epoch;  /* in which `at_peak` was saved */
};

/* All zeroes is an empty one. */
struct holdings {
    VEC(struct holding) by_path;
    uint64_t held, peak, epoch;
};

void holdings_deinit(struct holdings *holdings);

/* One call, and one block. */
void holdings_gain(struct holdings *holdings, path_id path, uint64_t size);
/* `blocks` is -1 where a hole splits a mapping in two. */
void holdings_release(struct holdings *holdings, path_id path, uint64_t size, int blocks);
/* Undoes a release. */
void holdings_restore(struct holdings *holdings, path_id path, uint64_t size);
/* Undoes a gain, and its part in the peak. */
void holdings_retract(struct holdings *holdings, path_id path, uint64_t size);
/* It was never freed, but its process is gone, so it is no part of a later peak. */
void holdings_leak(struct holdings *holdings, path_id path, uint64_t size);

/* Adds a path's enum allocation_metric figures to `weights`. */
void holdings_weigh(const struct holdings *holdings, path_id path, uint64_t weights[PATH_METRICS]);

/* Begins a new period. */
void holdings_reset(struct holdings *holdings);
