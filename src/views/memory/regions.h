/* The latest regions of each process. */
#pragma once

#include "model/event.h"
#include "model/region.h"

#define REGIONS_EVENTS \
    (EVENT_BIT(EVENT_REGIONS) | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_THREAD_END))

struct regions {
    struct sink sink;
    VEC(struct process_regions) processes; /* in no order */
    size_t dropped;                        /* of those that have ended, only the largest are kept */
};

void regions_init(struct regions *regions);
void regions_deinit(struct regions *regions);

void regions_forget_ended(struct regions *regions);
