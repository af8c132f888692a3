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

/* For a call that has ended: the cost taken off its time may be wrong by half. */
static inline uint64_t resolution_of_call(const struct event *exit)
{
    const struct call *call = exit->call;
    return min_u64(excess(exit->time, call->start + call->duration) / 2, STOP_RESOLUTION);
}
