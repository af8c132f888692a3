/*
 * Keeps a total from counting time twice, when a call runs inside another that adds to the same
 * total. It needs only the exits of one thread's calls, and takes constant time for each, on
 * average. All zeroes is a thread that is in no call.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"

/* A running call, inside which some call has ended. */
struct enclosing_call {
    const void *total;
    uint64_t counted; /* what calls inside it have added to that total */
    size_t outer;     /* the next one out with the same total, counting from 1; or 0 */
};

struct recursion {
    VEC(struct enclosing_call) calls; /* by depth */
    struct map innermost;             /* by total: a place in `calls`, counting from 1 */
};

void recursion_deinit(struct recursion *recursion);

/* Before an exit, each call round it that `calls` lacks is added, outermost first. */
void recursion_enclose(struct recursion *recursion, const void *total);

/* For every exit; `time` is 0 if the call is not counted. Returns how much of it to add. */
uint64_t recursion_leave(struct recursion *recursion, size_t depth, const void *total,
                         uint64_t time);

/*
 * For a running call that leaves the thread. Returns what calls inside it have added, which is to
 * be put back as `counted` where it goes.
 */
uint64_t recursion_set_aside(struct recursion *recursion, size_t depth);
