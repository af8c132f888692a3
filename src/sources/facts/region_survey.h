/*
 * Divides a process's mappings into regions.
 *
 * The kernel joins neighbouring anonymous mappings, so one line of smaps may hold a library's
 * variables, an allocator's memory and xtrace's own. Such a line is cut into pieces, which share
 * out its figures by their pages. The sums are always those of smaps.
 */
#pragma once

#include "model/event.h"
#include "model/region.h"

struct thread_stack {
    target_addr inside;
    const struct thread *thread;
};

/* `stacks` are ascending, and `guide` may be NULL. Fails if the memory is gone or out of reach. */
bool region_survey(struct process_regions *process, const struct thread *through,
                   const struct thread_stack *stacks, size_t stack_count,
                   struct region_guide *guide);
