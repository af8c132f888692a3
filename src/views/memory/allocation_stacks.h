/* The stacks of --memory, as they are shown. */
#pragma once

#include "report/paths/path_stacks.h"

/* How many frames to show of a stack: `depth` beyond those of the allocator and its wrappers. */
struct stack_depth allocation_stack_depth(const struct path_table *table,
                                          const struct path_row *stack, unsigned depth);

/* Of stacks that differ only beyond those frames, one gets the weights of all. */
void allocation_stacks_merge(struct path_table *table, unsigned depth);

bool frame_is_in_library(const struct path_frame *frame, const char *prefix);
/* That of jemalloc, tcmalloc or mimalloc. */
bool frame_is_in_allocator(const struct path_frame *frame);
