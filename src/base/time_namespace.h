/* In a time namespace, the monotonic and boot-time clocks are ahead of the machine's, or behind. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/* In nanoseconds ahead. All zeroes is the machine's own time. */
struct clock_offsets {
    int64_t monotonic, boottime;
};

/* Leaves them as they are if there is no telling, as when the thread is gone. */
void clock_offsets_update(struct clock_offsets *offsets, pid_t tid);

const struct clock_offsets *own_clock_offsets(void);

int64_t clock_offset_for(const struct clock_offsets *offsets, clockid_t clock);
