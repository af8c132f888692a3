#include "sources/ptrace/calls/blend.h"

enum {
    TIMING_ERROR_NS = 2, /* for each call */
    TIMING_ERROR_PARTS = 4,
};

static uint64_t best_estimate(const struct blend *blend, uint64_t period)
{
    double larger = (double)max_u64(blend->by_timing, blend->by_samples);
    double timing_error = (double)blend->calls * TIMING_ERROR_NS + larger / TIMING_ERROR_PARTS;
    double timing_variance = timing_error * timing_error;
    double sample_variance = (larger + (double)period) * (double)period;
    return (uint64_t)(((double)blend->by_timing * sample_variance +
                       (double)blend->by_samples * timing_variance) /
                      (sample_variance + timing_variance));
}

uint64_t blend_add_calls(struct blend *blend, uint64_t calls, uint64_t time, uint64_t period)
{
    blend->calls += calls;
    blend->by_timing += time;
    if (blend->unspent > 0) {
        blend->by_samples += (uint64_t)blend->unspent;
        blend->unspent = 0;
    }
    uint64_t due = excess(best_estimate(blend, period), blend->given);
    blend->given += due;
    return due;
}

/* One that is shorter than a period is seldom sampled, so its time is owed by the next sample. */
uint64_t blend_withdraw(struct blend *blend, uint64_t time, uint64_t period)
{
    int64_t available = blend->unspent + (int64_t)period;
    uint64_t taken = available > 0 ? min_u64(time, (uint64_t)available) : 0;
    blend->unspent -= (int64_t)taken;
    return taken;
}
