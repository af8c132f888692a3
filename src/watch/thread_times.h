/* The threads that are alive, and how each has spent its time, from samples. */
#pragma once

#include "base/vec.h"
#include "model/event.h"
#include "model/sample.h"

struct thread_time {
    const struct thread *thread; /* NULL if the slot is free */
    const char *comm;            /* interned */
    uint64_t total[ACTIVITY_COUNT];
    /* Since the latest reset. */
    uint64_t recent[ACTIVITY_COUNT];
    const char *syscall[ACTIVITY_COUNT]; /* that it was last blocked in, or NULL */
};

struct thread_times {
    struct sink sink;                /* for thread events and samples */
    VEC(struct thread_time) threads; /* by index */
    uint64_t total[ACTIVITY_COUNT];  /* also of those that have ended */
};

void thread_times_init(struct thread_times *times);
void thread_times_deinit(struct thread_times *times);
void thread_times_reset(struct thread_times *times);

/* Sends a THREAD_BEGIN or a THREAD_END for each, to an analysis that comes late or leaves early. */
void thread_times_replay(const struct thread_times *times, enum event_type type, struct sink *sink);

/* What took most of its recent time. */
enum activity thread_time_main_activity(const struct thread_time *time);
