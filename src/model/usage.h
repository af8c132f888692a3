/* What the traced processes have used, together. Most of it is as the kernel counts it. */
#pragma once

#include "base/types.h"

enum {
    USAGE_BLOCK_SIZE = 512
};

enum usage_counter {
    /* These are for the period: divide by its length for a rate. Times are nanoseconds. */
    USAGE_USER_TIME,
    USAGE_SYSTEM_TIME,
    USAGE_QUEUE_TIME, /* ready to run, and waiting for a processor */
    USAGE_SYSCALLS,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_BLOCKS_IN,
    USAGE_BLOCKS_OUT,
    USAGE_VOLUNTARY_SWITCHES, /* less USAGE_STOPS, which the kernel counts among them */
    USAGE_INVOLUNTARY_SWITCHES,
    USAGE_MESSAGES_RECEIVED,
    USAGE_MESSAGES_SENT,
    USAGE_STOPS, /* how often xtrace stopped a thread */

    /* These are levels at its end, or as the last process exited. */
    USAGE_FIRST_LEVEL,
    USAGE_THREADS = USAGE_FIRST_LEVEL, /* the most at once */
    USAGE_DESCRIPTORS,
    USAGE_RSS,      /* bytes */
    USAGE_PEAK_RSS, /* of the largest process, in its whole life */
    USAGE_COUNT,
};

struct usage {
    uint64_t values[USAGE_COUNT];
};
