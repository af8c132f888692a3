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
    /* The time of all samples so far, and of those in the hooks that write records. */
    uint64_t in_all, in_hooks;
    struct stack stack;
};

enum sampled_frames {
    FRAMES_OF_LIBRARIES, /* enough to find a leaf function, which never calls back */
    FRAMES_OF_ALL,
};

/* A sample in the program's own code. */
struct pc_sample {
    uint64_t cpu_time; /* a period, and that of any samples just before it that were missed */
    const struct stack *stack; /* its innermost frames, with no names */
};

/* Starts them if they can be had yet, and returns whether they are on. */
bool pc_samples_start(struct task *task, uint64_t period);
bool pc_samples_are_on(const struct task *task);
void pc_samples_stop(struct task *task);

/* Whether they can stand for the time of calls: not if some syscalls' time would be lost. */
bool pc_samples_can_time_calls(const struct task *task);

/* The task's records must have been read up to `until`. Valid until the next call. */
bool pc_samples_next(struct task *task, uint64_t until, enum sampled_frames frames,
                     struct pc_sample *sample);

enum pause_kind {
    PAUSE_PREEMPTED,
    PAUSE_ASLEEP, /* or stopped; with the wait for a processor that follows */
};

/*
 * As far as its samples have been read: whether the thread is asleep; and how much of its latest
 * time off the processor lay between two times, if it was of this kind.
 */
bool pc_samples_show_sleep(const struct task *task);
uint64_t pc_samples_pause(const struct task *task, enum pause_kind kind, uint64_t start,
                          uint64_t end);

/*
 * Whether the thread's time at present is unseen by samples: it is asleep, or a sample is overdue,
 * as an ordinary user gets none in the kernel.
 */
bool pc_samples_are_missing(const struct task *task);

/* The wrapper that is waiting in this frame for its call to return, or NULL. */
const struct code_point *frame_wrapper(const struct task *task, const struct frame *frame);

/* No wrapper waits for an instant leaf function. The one that a traced module is in, or NULL. */
const struct leaf_function *stack_instant_function(struct task *task, const struct stack *stack);

/* The traced function that the frame is of, or NULL. */
const struct callee *frame_function(struct task *task, const struct frame *frame);
/* The one that it has called directly, which may have jumped to code that is not traced; or NULL.
 */
const struct callee *frame_called_function(struct task *task, const struct frame *frame);
