/*
 * The kernel's samples of a thread whose calls are only counted.
 *
 * A hook takes ten times as long as the shortest functions, and its cost changes by a few
 * nanoseconds from one run to the next. Multiplied by millions of calls, that swamps any time
 * that is worked out by taking the cost off. A sample needs no such sum: its pc is either in the
 * program's code or in xtrace's, and its stack says which call was running.
 */
#pragma once

#include "symbols/unwind/stack.h"

struct callee;
struct code_point;
struct leaf_function;
struct task;

/* All zeroes is a thread that is not being sampled. */
struct pc_samples {
    struct thread_samples *stream;
    bool is_refused;
    uint64_t period, taken;
    uint64_t latest_time;  /* of a sample */
    uint64_t syscall_time; /* when the latest syscall ended */
    struct stack stack;
};

/* A sample in the program's own code. */
struct pc_sample {
    uint64_t cpu_time;         /* that it stands for */
    const struct stack *stack; /* its innermost frames, with no names */
};

/*
 * Starts them if they can be had yet, and returns whether they are on. They are not taken if some
 * syscalls go unrecorded, as the time of those would be lost.
 */
bool pc_samples_start(struct task *task, uint64_t period);
bool pc_samples_are_on(const struct task *task);
void pc_samples_stop(struct task *task);

/* The task's records must have been read up to `until`. Valid until the next call. */
bool pc_samples_next(struct task *task, uint64_t until, struct pc_sample *sample);

/*
 * As far as its samples have been read: whether the thread is asleep; and how much of its latest
 * wait for a processor lay between two times.
 */
bool pc_samples_show_sleep(const struct task *task);
uint64_t pc_samples_preemption(const struct task *task, uint64_t start, uint64_t end);

/* The wrapper that is waiting in this frame for its call to return, or NULL. */
const struct code_point *frame_wrapper(const struct task *task, const struct frame *frame);

/* No wrapper waits for an instant leaf function. The one that a traced module is in, or NULL. */
const struct leaf_function *stack_instant_function(struct task *task, const struct stack *stack);

/* The traced function that the frame is of, or NULL. */
const struct callee *frame_function(struct task *task, const struct frame *frame);
