/*
 * What a thread's usual records cost it, when it writes millions.
 *
 * The cost that is rehearsed at the start (hook_cost.h) is the least that a hook can take. Among a
 * real program's jumps and cache misses it takes some nanoseconds more. So while records come
 * densely, the kernel samples the thread (pc_samples.h), and the time that it is found in xtrace's
 * code is divided among them.
 */
#pragma once

#include "base/types.h"

struct task;

enum {
    METER_FRACTION_BITS = 8,
    /* In nanoseconds. It is more than any counter's step. */
    METER_LARGEST_DEBT = 128,
};

struct meter_reading {
    uint64_t time, records, other_costs;
    uint64_t in_hooks, in_all; /* see struct pc_samples */
};

/* All zeroes is one that has measured nothing. */
struct hook_meter {
    uint64_t cost, debt; /* with a fraction; the cost is 0 until it is known */
    uint64_t records;
    uint64_t other_costs; /* of records that are not of the usual kind */

    struct meter_reading looked;
    uint64_t lately_records, lately_sampled;
    bool is_sampling;
};

/*
 * How much of the time since the record before is overhead. The counter may advance in steps
 * longer than a call, so what one interval is too short to pay is left for the next.
 */
static inline uint64_t hook_meter_charge(struct hook_meter *meter, uint64_t rehearsed_cost,
                                         uint64_t elapsed)
{
    uint64_t debt =
        meter->debt + (meter->cost ? meter->cost : rehearsed_cost << METER_FRACTION_BITS);
    uint64_t paid = min_u64(debt >> METER_FRACTION_BITS, elapsed);
    meter->debt =
        min_u64(debt - (paid << METER_FRACTION_BITS), METER_LARGEST_DEBT << METER_FRACTION_BITS);
    meter->records++;
    return paid;
}

/* Call it often, when the task's records have been read up to `now`. */
void hook_meter_look(struct task *task, uint64_t now);

/*
 * Such a thread stops each time its ring fills, and it and the engine are slow to wake each other.
 * These give how much longer than usual it was stopped before the engine saw that; and after it was
 * resumed, given the time of its next record. Each is 0 if it is not known.
 */
uint64_t hook_meter_delay_before_stop(struct task *task);
uint64_t hook_meter_delay_after_resume(struct task *task, uint64_t time);
