/*
 * Samples of where one thread runs, for a reader that looks often and needs only the innermost
 * frames. Unlike the profiler's events (perf_events.h), these hold no descriptor.
 */
#pragma once

#include "arch/abi.h"
#include "sources/perf/stack_copy.h"

#include <sys/types.h>

struct thread_sample {
    uint64_t time;
    /*
     * The thread's CPU time since the sample before. It is more than a period if samples were lost,
     * or fell in the kernel, where an ordinary user gets none.
     */
    uint64_t cpu_time;
    bool in_kernel;
    struct frame_registers registers; /* of user code; the pc is 0 if there are none */
    struct stack_copy stack;
};

/*
 * The first perf event on the machine takes tens of milliseconds to open. This has that done in the
 * background, and returns whether it is over and samples may be had.
 */
bool thread_samples_prepare(void);

/* NULL if the kernel refuses. */
struct thread_samples *thread_samples_create(pid_t tid, uint64_t period);
void thread_samples_destroy(struct thread_samples *samples);

/* The next sample taken up to `until`, if there is one. It is valid until the next call. */
bool thread_samples_next(struct thread_samples *samples, uint64_t until,
                         struct thread_sample *sample);

/* The thread's latest time off its processor, as far as its samples have been read. */
struct thread_pause {
    uint64_t start, end; /* the end is 0 while it lasts */
    bool is_sleep;       /* or else a wait for the processor */
};

struct thread_pause thread_samples_pause(const struct thread_samples *samples);
