#include "unit.h"

#include "base/clock.h"
#include "sources/ptrace/calls/ticks.h"

static uint64_t skipped;

/* Three ticks a nanosecond. */
static uint64_t read_counter(void)
{
    return 3 * clock_now() + skipped;
}

static void let_time_pass(void)
{
    for (uint64_t end = clock_now() + 20 * NS_PER_MS; clock_now() < end;)
        continue;
}

static void the_rate_outlasts_a_suspend(void **state UNUSED)
{
    /* The counter runs on for a minute while the clock does not; later it starts again. */
    static const uint64_t jumps[] = {0, 180 * NS_PER_SECOND, -(3 * NS_PER_SECOND)};
    struct tick_clock clock;
    tick_clock_init(&clock, read_counter);
    for (size_t i = 0; i < COUNT_OF(jumps); i++) {
        skipped = jumps[i];
        for (int round = 0; round < 2; round++) {
            let_time_pass();
            tick_clock_update(&clock);
            assert_in_range(tick_clock_duration(&clock, 3000000), 900000, 1100000);
        }
    }
}

RUN_TESTS(cmocka_unit_test(the_rate_outlasts_a_suspend))
