/*
 * A sample: a piece of one thread's time, what the thread was doing, and where.
 *
 * Of the activities that a source is asked for, its samples add up to the whole. A piece whose
 * length is known but whose place is not has no frames. The event's time is a moment at which the
 * thread was seen there, and so may be older than that of the event before.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct location;

enum activity {
    ACTIVITY_USER,
    ACTIVITY_KERNEL,
    ACTIVITY_PROBES,        /* in xtrace's own code, which has no stack */
    ACTIVITY_UNSAMPLED_CPU, /* counted by the kernel, but in no sample */
    ACTIVITY_RUN_QUEUE,
    ACTIVITY_SLEEP,
    ACTIVITY_LOCK,
    ACTIVITY_DISK,
    ACTIVITY_NETWORK,
    ACTIVITY_PIPE,
    ACTIVITY_DEVICE, /* such as a terminal */
    ACTIVITY_CHILD,
    ACTIVITY_THREAD, /* a condition, a semaphore or a join */
    ACTIVITY_STOPPED,
    ACTIVITY_OTHER_WAIT,
    ACTIVITY_UNSEEN, /* off the processor, but never while it was looked at */
    ACTIVITY_COUNT,
};

/* The lock that a thread waits for, or the thread that it joins. Whatever is not known is zero. */
struct awaited_lock {
    target_addr address;
    const char *name; /* interned; for people: "queue_lock", "the GIL" */
    pid_t holder;     /* a tid */
    bool has_timeout;
};

struct sample {
    enum activity activity;
    uint64_t duration;
    const char *comm;                     /* interned; newer than the thread's own */
    const struct location *const *frames; /* innermost first */
    size_t frame_count;
    bool is_truncated;
    const char *syscall;              /* that it was blocked in, or NULL */
    const char *const *kernel_frames; /* innermost first */
    size_t kernel_frame_count;
    struct awaited_lock lock;
    const char *peer; /* interned: the far end of the socket that it waits on; or NULL */
    bool awaits_work; /* as a server does for a connection, an event or a request */
    bool goes_on;     /* it is still in this wait, and has been for all of `duration` */
    uint64_t task;    /* of EVENT_TASK_SAMPLE: the goroutine's id */
};

static inline bool activity_is_on_cpu(enum activity activity)
{
    return activity <= ACTIVITY_UNSAMPLED_CPU;
}

/* For people: "waiting for a CPU". */
const char *activity_name(enum activity activity);
/* For programs: "run_queue". */
const char *activity_key(enum activity activity);
