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
};

/* How much of the gap from the task's present time to `end` is xtrace's. */
uint64_t crowding_charge(struct task *task, uint64_t end);

/* How long the task has lately had to wait for a processor, to run for this long. */
uint64_t crowding_usual_wait(struct task *task, uint64_t running);
