/* What a view that has a user may do with a replay. Its ticks are still by the wall clock. */
#pragma once

#include "sources/recording/run.h"

struct playback {
    const struct recorded_run *run;
    uint64_t start, end, now; /* in the recording */
    bool is_paused;           /* the view sets it */

    /* Every thread ends, and those of that time begin. Only a hook may call these. */
    void (*seek)(struct playback *self, uint64_t time);
    /* Plays up to the next moment at which the sources were measured. */
    void (*step)(struct playback *self);
};
