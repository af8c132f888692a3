/* The counters of the traced processes, summed over a period. */
#pragma once

#include "model/event.h"
#include "model/usage.h"

#define STATS_EVENTS \
    (EVENT_BIT(EVENT_USAGE) | EVENT_BIT(EVENT_TRANSFERS_COUNTED) | EVENT_BIT(EVENT_CALL_ENTER))

struct stats {
    struct sink sink;
    struct usage totals; /* zero it to begin a period */
};

void stats_init(struct stats *stats);
