/*
 * Who allocated the memory: blocks of the malloc family and `new`, mappings, the break and shared
 * memory, each charged to the stack that asked for it.
 *
 * A byte counts once. What an allocator maps for itself is not charged, as its blocks are. The
 * events of all threads must come in the order of their times, as one frees what another got.
 */
#pragma once

#include "model/region.h"
#include "report/paths/path_tree.h"

enum allocation_metric {
    ALLOCATION_BYTES, /* all that was asked for, freed since or not */
    ALLOCATION_CALLS,
    ALLOCATION_PEAK, /* held at the moment when the total was largest */
    ALLOCATION_LIVE, /* not freed: held now, or when its process ended */
    ALLOCATION_LIVE_BLOCKS,
};

struct allocation_totals {
    uint64_t metrics[PATH_METRICS];
    uint64_t older_frees; /* of blocks from before the trace */
    uint64_t missed;      /* calls whose result was not seen */
    bool saw_allocator;   /* some traced program has a function of the malloc family */
};

struct allocations *allocations_create(enum split_by by, size_t path_limit);
void allocations_destroy(struct allocations *allocations);

/* Asks for what it needs of each new callee. It needs those of allocation_calls.h. */
void allocations_prepare(struct allocations *allocations, struct callee *callee);

/* It wants call, thread and exec events. Other calls than its own do no harm. */
struct sink *allocations_sink(struct allocations *allocations);

/* Both give the one tree, weighed anew. The second has only the two live metrics. */
const struct path_tree *allocations_paths(struct allocations *allocations);
const struct path_tree *allocations_paths_in(struct allocations *allocations, pid_t pid,
                                             const struct region *region);

/* For the source of regions. */
struct region_guide *allocations_guide(struct allocations *allocations);

struct allocation_totals allocations_totals(const struct allocations *allocations);

/* Begins a new period. What is live stays, and the peak starts from it. */
void allocations_reset(struct allocations *allocations);

/* For when the probes are armed after a gap: all memory so far becomes unattributed. */
void allocations_restart(struct allocations *allocations);
