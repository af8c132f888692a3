/*
 * On a busy machine a thread waits for a processor in proportion to the time that it runs. So where
 * much of that time goes to hooks, as much of the waiting is xtrace's doing too.
 */
#pragma once

#include "base/clock.h"
#include "host/scheduler.h"

struct task;

/* A shorter gap between two records is not worth a look at the scheduler's figures. */
#define CROWDING_GAP (250 * NS_PER_US)

/* The thread's figures as they stood at the end of its latest gap. */
struct crowding {
    uint64_t time, overhead;
    uint64_t queued; /* how much of its waiting has been found in gaps, or given up on */

    /* For crowding_usual_wait: the figures at the latest look, and how they have grown lately. */
    struct schedule looked;
    uint64_t stops, next_look;
    uint64_t lately_ran, lately_waited;

    /* For crowding_on_stop. */
    uint64_t overhead_at_resume, charged_since_resume, paid_since_resume;
    uint64_t long_runs, waits_in_long_runs; /* lately */
    uint64_t owed_waits;
};

/* How much of the gap from the task's present time to `end` is xtrace's. */
uint64_t crowding_charge(struct task *task, uint64_t end);

/* How long the task has lately had to wait for a processor, to run for this long. */
uint64_t crowding_usual_wait(struct task *task, uint64_t running);

/*
 * A thread that stops each time its ring fills is seldom preempted, so its calls would lack the
 * waits that others have. This works out what it is owed; its records must have been read.
 */
void crowding_on_stop(struct task *task, bool had_filled_ring);

/* How much of `cost`, which a stop has caused, is overhead once those waits are paid from it. */
uint64_t crowding_less_owed(struct task *task, uint64_t cost);

/* For the time that the engine has held it, up to `now`. Returns the overhead. */
uint64_t crowding_on_resume(struct task *task, uint64_t now);
