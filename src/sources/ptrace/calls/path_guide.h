/*
 * Which of a thread's counted paths a sample of its pc belongs to.
 *
 * The sample names the function, and some of its callers. It cannot show a function that ended in a
 * tail call, nor which library call a stack began with. The engine's own looks at the board show
 * whole paths, but not whether the time is the program's. So the samples say how much time a
 * function has, and the looks choose among the paths that fit.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct path_ledger;
struct stack;
struct task;

struct callee_paths {
    VEC(uint32_t) numbers; /* the one that was seen last is last */
    uint64_t looks, samples;
};

/* All zeroes is an empty one. */
struct path_guide {
    VEC(struct callee_paths) by_callee;
    struct map library_calls; /* their callees, by the low half of a return address */
    uint32_t unexplained;     /* the path last seen of a callee that samples seldom find */
};

void path_guide_deinit(struct path_guide *guide);

/* Each takes the number of a path; a look may find none, which is 0. `caller` is the low half of a
 * return address of its call. */
void path_guide_add(struct path_ledger *ledger, uint32_t number);
void path_guide_note_look(struct path_ledger *ledger, uint32_t number, uint32_t caller);

/* The number of the path, or 0 for a stack that is in no call. */
uint32_t path_guide_find(struct task *task, const struct stack *stack);
