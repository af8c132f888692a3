/* Which of a process's pages are in memory or in swap, from /proc/TID/pagemap. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct residency {
    uint64_t present, swapped; /* in bytes */
};

/* What cannot be read counts as neither. */
struct residency pagemap_count(pid_t tid, struct address_range range);

/* Visits the pages that belong to no file: in a file's mapping, those that have been written to. */
void pagemap_visit_private(pid_t tid, struct address_range range,
                           void (*visit)(void *context, target_addr page), void *context);
