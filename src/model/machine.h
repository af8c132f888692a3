/* What views may know of the machine that was traced. In a replay, it is not this one. */
#pragma once

#include "base/types.h"

struct machine {
    uint64_t epoch_offset; /* see epoch_time */
    uint64_t page_size;
};

/* This one, as it was at the first call, unless it has been replaced. */
const struct machine *traced_machine(void);
void traced_machine_replace(const struct machine *machine);

/* Nanoseconds since the Unix epoch. A step of the system clock cannot reorder a trace. */
static inline uint64_t epoch_time(uint64_t time)
{
    return time + traced_machine()->epoch_offset;
}
