/*
 * The regions of every traced process. They come from /proc, so they need no probe and stop
 * nothing. Under engine_config.announces_endings, a process that ends is measured just before its
 * memory goes.
 */
#pragma once

#include "model/event.h"
#include "views/memory/region.h"

struct allocations;

/*
 * `allocations` may be NULL. It tells an allocator's mappings from others, and must outlive this.
 */
struct regions *regions_create(struct allocations *allocations);
void regions_destroy(struct regions *regions);

/* It wants THREAD_BEGIN, THREAD_END, EXEC and PROCESS_ENDING, each before `allocations` has it. */
struct sink *regions_sink(struct regions *regions);

/* Measures the processes that are still traced. The cost grows with their resident pages. */
void regions_measure(struct regions *regions);

/* The latest measurements, in no order. Valid until the next event or measurement. */
const struct process_regions *regions_list(const struct regions *regions, size_t *count);

/* Of those that have ended only the largest are kept. This many were dropped. */
size_t regions_dropped(const struct regions *regions);
void regions_forget_ended(struct regions *regions);
