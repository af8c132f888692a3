/*
 * The one loop that walks a stack, from a thread's registers and memory or a copy of them. It needs
 * no frame pointers: the rule for each pc comes from a runtime or from unwind tables, and is cached
 * in the address space. To show a stack, use stack_capture.
 */
#pragma once

#include "symbols/unwind/stack.h"

struct runtimes;

/*
 * Replaces the frames. Only those that a runtime named have a location. With NULL for `runtimes`,
 * all code is taken to be native, and the origin's heap is not read.
 */
void unwind(struct stack *stack, const struct stack_origin *origin, const struct runtimes *runtimes,
            size_t limit);

/* Ends at the first frame that is not a library's, and so reads none of the program's tables. */
void unwind_libraries(struct stack *stack, const struct stack_origin *origin, size_t limit);
