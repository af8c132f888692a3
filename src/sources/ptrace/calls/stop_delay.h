/*
 * On a busy machine a stop can cost milliseconds: the resumed thread waits for a processor, and at
 * its next stop so does the engine. If the thread was on a processor just once in between, then all
 * the time that it was not there is xtrace's doing, and the scheduler's figures say how much.
 */
#pragma once

#include "host/scheduler.h"

struct task;

struct stop_delay {
    int fd;                    /* of the thread's schedstat, plus one; 0 until it is opened */
    struct schedule at_resume; /* zero if they were not read */
    unsigned prompt_stops;     /* in a row */
};

void stop_delay_deinit(struct stop_delay *delay);

/* The thread's figures now, or zeroes. */
struct schedule stop_delay_figures(struct task *task);

/* Call it just before the task's clock is last moved. */
void stop_delay_note_resume(struct task *task);

/* Sets thread.cpu_time from the same figures. A ptrace request must have come first. */
void stop_delay_note_cpu_time(struct task *task);

/* How long it waited for a processor when it was last resumed, as near as can be told; or 0. */
uint64_t stop_delay_after_resume(struct task *task);

/* For a task that has just stopped, before its clock moves: that time, or 0 if it is not known. */
uint64_t stop_delay_measure(struct task *task);
