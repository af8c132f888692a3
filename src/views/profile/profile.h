/*
 * A time profile: samples folded into paths, whose one weight is time. A path that is not running
 * user code ends in a frame that says what it is doing, such as "[sleep]".
 */
#pragma once

#include "model/sample.h"
#include "report/histogram.h"
#include "report/paths/path_tree.h"

struct profile {
    struct sink sink; /* for EVENT_SAMPLE and EVENT_PAUSE */
    enum split_by by;
    struct path_tree paths;
    uint64_t time[ACTIVITY_COUNT];
    uint64_t sample_count; /* of those that have a stack */
    struct histogram blocks, preemptions;
};

void profile_init(struct profile *profile, enum split_by by, size_t path_limit);
void profile_deinit(struct profile *profile);
void profile_reset(struct profile *profile);
