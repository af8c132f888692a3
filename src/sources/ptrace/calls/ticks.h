/* Turning the counter that the agent reads into CLOCK_MONOTONIC. */
#pragma once

#include "base/types.h"

struct tick_anchor {
    uint64_t ticks, time;
};

/* The rate comes from the whole run, and the offset from the latest anchor, so it cannot drift. */
struct tick_clock {
    uint64_t (*read)(void);
    struct tick_anchor first, latest;
    uint64_t ns_per_tick; /* with 32 bits of fraction */
};

void tick_clock_init(struct tick_clock *clock, uint64_t (*read)(void));

/* Takes a new anchor, and returns its ticks. */
uint64_t tick_clock_update(struct tick_clock *clock);

static inline uint64_t tick_clock_duration(const struct tick_clock *clock, uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * clock->ns_per_tick >> 32);
}

/* Ticks later than the latest anchor, which only a corrupt record has, give that anchor's time. */
static inline uint64_t tick_clock_time(const struct tick_clock *clock, uint64_t ticks)
{
    return excess(clock->latest.time,
                  tick_clock_duration(clock, excess(clock->latest.ticks, ticks)));
}
