/*
 * Which methods a place in compiled code stands for. The compiler records that only at its
 * *safepoints*, as a chain of *scopes*: an inlined method, the one that it is inlined in, and so
 * on.
 */
#pragma once

#include "symbols/runtimes/hotspot/vm.h"

struct compiled_site {
    bool can_be_returned_to;
    size_t count;
    const struct location *locations[]; /* innermost first */
};

/*
 * Between safepoints, the answer is that of the next which the thread can reach: what jstack would
 * show. NULL if the tables are damaged. Valid until the next call.
 */
const struct compiled_site *compiled_site_at(struct vm *vm, const struct stack_origin *origin,
                                             const struct blob *blob, target_addr pc);
