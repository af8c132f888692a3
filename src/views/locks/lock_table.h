/* A lock report's paths, grouped by the lock in which they end. */
#pragma once

#include "base/map.h"
#include "report/paths/path_stacks.h"
#include "views/locks/lock_report.h"

struct lock_row {
    const struct path_frame *frame;
    const struct lock_identity *identity;
    uint64_t weights[PATH_METRICS];
    path_stacks stacks; /* each is the lock's frame; its parents are the stack */
};

struct lock_table {
    struct path_table paths;
    VEC(struct lock_row *) rows; /* most waited for first, then longest held */
    struct map by_frame;
};

void lock_table_init(struct lock_table *table, const struct locks *locks,
                     const struct path_report *report);
void lock_table_deinit(struct lock_table *table);
