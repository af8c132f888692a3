/*
 * The time of a function's counted calls, from two estimates that err in different ways. The few
 * calls that are timed give a steady figure, but it is off by a nanosecond or two for every call,
 * and misses rare slow ones. Samples of the pc have no such bias, but need a lot of time to say
 * anything. Each is weighted by the square of the other's error.
 */
#pragma once

#include "base/types.h"

/* All zeroes is one with no calls yet. */
struct blend {
    uint64_t calls, by_timing, by_samples;
    uint64_t given;  /* so far, by blend_add_calls */
    int64_t unspent; /* sampled time that may yet prove to be that of a slow call */
};

static inline void blend_add_sample(struct blend *blend, uint64_t time)
{
    blend->unspent += (int64_t)time;
}

/* For calls that took `time` to judge by the timed ones. Returns the time to report for them. */
uint64_t blend_add_calls(struct blend *blend, uint64_t calls, uint64_t time, uint64_t period);

/* For a slow call that is reported by itself. Returns how much of its time samples account for. */
uint64_t blend_withdraw(struct blend *blend, uint64_t time, uint64_t period);
