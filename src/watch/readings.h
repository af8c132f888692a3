/* The analyses that pages read. Their owner arms the probes, and feeds them. */
#pragma once

#include "host/process_list.h"
#include "views/io/io.h"
#include "views/locks/locks.h"
#include "views/memory/allocations.h"
#include "views/memory/regions.h"
#include "views/profile/io_profile.h"
#include "views/profile/profile.h"
#include "views/stats/stats.h"
#include "views/summary/summary.h"
#include "watch/subject.h"
#include "watch/thread_times.h"

struct readings {
    uint64_t started, now;
    uint64_t period;         /* since the reading before */
    enum probes armed;       /* never PROBES_IF_CHEAP or PROBES_OF_PARENT */
    bool is_as_requested;    /* otherwise a thread has yet to stop for the change */
    bool is_unrecorded;      /* or the recording that is played lacks what it needs */
    uint64_t length;         /* of that recording; 0 if there is none */
    unsigned slowed_percent; /* by the latest measure, of the thread that the probes cost most */
    bool syscalls_are_dear;  /* so PROBES_IF_CHEAP arms nothing */
    VEC(const char *) notices;

    /* These need no probe. */
    process_list processes; /* under --system, which has none of the others */
    struct usage counters;  /* since the start */
    struct thread_times threads;
    struct profile user, kernel, lock_waits;
    struct regions regions;
    bool has_regions; /* a large process is measured only on request */

    /* Each is good only while the probes that feed it are armed. */
    struct summary *summary;  /* syscalls and all calls; by caller for a function */
    struct io *io;            /* syscalls and I/O stacks */
    struct io_totals traffic; /* of the period */
    const io_capacity_list *capacities;
    struct io_profile call_stacks;
    struct profile thread;
    struct allocations *allocations;
    struct locks *locks;
};
