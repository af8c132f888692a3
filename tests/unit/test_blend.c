#include "unit.h"

#include "base/clock.h"
#include "sources/ptrace/calls/blend.h"

#define PERIOD (400 * NS_PER_US)

enum {
    BURSTS = 10000,
    CALLS_PER_BURST = 2000
};

/* Both times are of one call. Samples come as the true time passes. Returns the time reported. */
static uint64_t reported(struct blend *blend, uint64_t true_time, uint64_t timed_as)
{
    uint64_t total = 0, unsampled = 0;
    for (int i = 0; i < BURSTS; i++) {
        for (unsampled += CALLS_PER_BURST * true_time; unsampled >= PERIOD; unsampled -= PERIOD)
            blend_add_sample(blend, PERIOD);
        total += blend_add_calls(blend, CALLS_PER_BURST, CALLS_PER_BURST * timed_as, PERIOD);
    }
    return total;
}

static void samples_correct_a_bias_in_millions_of_calls(void **state UNUSED)
{
    assert_in_range(reported(&(struct blend){0}, 1, 4), 19 * NS_PER_MS, 22 * NS_PER_MS);
    assert_in_range(reported(&(struct blend){0}, 3, 0), 58 * NS_PER_MS, 61 * NS_PER_MS);
}

static void a_stray_sample_hardly_moves_a_small_total(void **state UNUSED)
{
    struct blend blend = {0};
    blend_add_sample(&blend, PERIOD);
    assert_in_range(blend_add_calls(&blend, 600, 12 * NS_PER_US, PERIOD), 12 * NS_PER_US,
                    30 * NS_PER_US);
}

static void a_slow_call_takes_its_samples_along(void **state UNUSED)
{
    struct blend blend = {0};
    blend_add_sample(&blend, 100 * NS_PER_MS);
    assert_int_equal(blend_withdraw(&blend, 100 * NS_PER_MS, PERIOD), 100 * NS_PER_MS);
    assert_in_range(reported(&blend, 2, 2), 39 * NS_PER_MS, 41 * NS_PER_MS);
}

static void a_call_that_slept_takes_a_period_at_most(void **state UNUSED)
{
    struct blend blend = {0};
    assert_int_equal(blend_withdraw(&blend, NS_PER_SECOND, PERIOD), PERIOD);
    assert_int_equal(blend_withdraw(&blend, NS_PER_SECOND, PERIOD), 0);
}

RUN_TESTS(cmocka_unit_test(samples_correct_a_bias_in_millions_of_calls),
          cmocka_unit_test(a_stray_sample_hardly_moves_a_small_total),
          cmocka_unit_test(a_slow_call_takes_its_samples_along),
          cmocka_unit_test(a_call_that_slept_takes_a_period_at_most))
