/*
 * Enters mmap and its kin in a ledger.
 *
 * Memory is taken out at a call's entry and put in at its exit. Another thread may be given the
 * same addresses before the call that unmapped them has returned.
 */
#pragma once

#include "views/memory/allocation_calls.h"
#include "views/memory/ledger.h"

/* A thread's running syscall. */
struct mapping_call {
    const struct call *call; /* NULL if there is none */
    enum allocation_action action;
    struct span made;           /* what its memory will be, but for the range */
    span_list moved;            /* by mremap, to be put back if it fails */
    struct mapped_ranges after; /* of a shmat */
};

/*
 * What a mapping made from this stack is. It is charged to the stack, unless the dynamic loader,
 * pthread_create or an allocator's library made it for its own ends.
 */
struct span span_made_by(const struct path_tree *tree, path_id stack);

void mapping_call_enter(struct mapping_call *running, struct ledger *ledger);
/* `sbrk` is the running call of that function, or NULL. */
void mapping_call_exit(struct mapping_call *running, struct ledger *ledger,
                       const struct event *exit, const struct call *sbrk);
