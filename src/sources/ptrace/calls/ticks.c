#include "sources/ptrace/calls/ticks.h"

#include "base/clock.h"

/* An interruption between the two readings would skew the anchor, so the best of a few is kept. */
static struct tick_anchor take_anchor(const struct tick_clock *clock)
{
    enum {
        ATTEMPTS = 3,
        GOOD_ENOUGH = 400
    };
    struct tick_anchor best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < ATTEMPTS && narrowest > GOOD_ENOUGH; i++) {
        uint64_t before = clock->read();
        uint64_t time = clock_now();
        uint64_t width = clock->read() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct tick_anchor){before + width / 2, time};
        }
    }
    return best;
}

void tick_clock_init(struct tick_clock *clock, uint64_t (*read)(void))
{
    *clock = (struct tick_clock){.read = read};
    clock->first = clock->latest = take_anchor(clock);
}

/* While the machine is suspended the clock stands still, but the counter may run on or start again.
 */
static bool has_jumped(const struct tick_clock *clock, struct tick_anchor next)
{
    if (clock->latest.time - clock->first.time < NS_PER_MS) /* the rate is not known yet */
        return false;
    uint64_t passed = next.time - clock->latest.time;
    return next.ticks < clock->latest.ticks ||
           tick_clock_duration(clock, next.ticks - clock->latest.ticks) >
               passed + passed / 8 + 10 * NS_PER_MS;
}

uint64_t tick_clock_update(struct tick_clock *clock)
{
    struct tick_anchor next = take_anchor(clock);
    /* The rate then leaves out the stretch since the last anchor. */
    if (has_jumped(clock, next)) {
        clock->first.ticks += next.ticks - clock->latest.ticks;
        clock->first.time += next.time - clock->latest.time;
    }
    clock->latest = next;
    clock->ns_per_tick =
        (uint64_t)(((unsigned __int128)(clock->latest.time - clock->first.time) << 32) /
                   max_u64(clock->latest.ticks - clock->first.ticks, 1));
    return clock->latest.ticks;
}
