/* How short a time can be before it says more about the probes than about the program. */
#pragma once

#include "base/clock.h"
#include "model/event.h"

/* For each call that was only counted. A probe disturbs the processor for about this long. */
#define COUNTED_CALL_RESOLUTION UINT64_C(10)
/* Between the hooks that keep its path, a call may also stall for memory that it would not have. */
#define PATH_CALL_STALL UINT64_C(50)
/* For all the calls of a path whose time is sampled. */
#define SAMPLED_RESOLUTION NS_PER_MS
/* About what a stop's cost varies by. The rest of a long stop is measured exactly. */
#define STOP_RESOLUTION (5 * NS_PER_US)

/* The cost of the probes inside a call is known to one part in this many. */
#define INNER_PROBES_PARTS 8

static inline uint64_t overhead_of_call(const struct event *exit)
{
    return excess(exit->time, exit->call->start + exit->call->duration);
}

/* For a call that has ended: the cost taken off its time may be wrong by half. */
static inline uint64_t resolution_of_call(const struct event *exit)
{
    return min_u64(overhead_of_call(exit) / 2, STOP_RESOLUTION);
}

/* The same for its time with that of the calls inside it. A syscall has none. */
static inline uint64_t resolution_of_whole_call(const struct event *exit)
{
    uint64_t inner = exit->call->callee->kind == CALL_SYSCALL ? 0 : overhead_of_call(exit);
    return max_u64(resolution_of_call(exit), inner / INNER_PROBES_PARTS);
}
