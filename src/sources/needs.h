/*
 * What a view needs from the sources. The session takes the union of all views' needs, and each
 * view is then sent what it would get if it ran alone. All zeroes needs nothing.
 */
#pragma once

#include "find/finder.h"
#include "find/syscall_set.h"
#include "model/call_filter.h"

struct call_needs {
    /* Which calls. */
    struct syscall_set syscalls;
    struct probe_selection probes; /* that the view chooses itself */
    const char *purpose;           /* names those in a recording, for ever: "locks" */
    bool selected_probes;          /* those of -l, -g and the like, or of the default selection */
    bool selected_operands;        /* only those that -P, -e trace-fds= and --where keep */
    bool ignores_other_calls;      /* so those of other views need not be kept from it */

    /* What of them. The less, the cheaper each call is. */
    bool arguments;     /* a signature for each callee, and the memory to decode it from */
    bool results;       /* of functions, and stacks */
    bool stacks;        /* of syscalls or selected probes; its `prepare` asks for them */
    bool callers;       /* it names the code that a call comes from */
    bool each_call;     /* otherwise short library calls may come as EVENT_COUNTED */
    bool paths_will_do; /* in spite of that, if no one else needs calls: see struct counted_place */
    bool durations;     /* less the cost of stops, which has to be measured first */
    bool system_time;   /* thread.cpu_time */
    bool in_order;      /* of time, across threads */
};

struct sample_needs {
    uint64_t period; /* 0 for no samples */
    bool on_cpu, off_cpu;
    bool kernel_frames;
    bool pauses;          /* EVENT_PAUSE, for each context switch */
    bool causes;          /* a wait's lock and peer, and whether it is a wait for work */
    bool tasks;           /* EVENT_TASK_SAMPLE */
    bool only_counts_cpu; /* that time has no stacks, and so needs no perf event or stop */
};

enum fact {
    FACT_TRANSFERS = 1 << 0,     /* EVENT_TRANSFERS_COUNTED */
    FACT_DEVICES = 1 << 1,       /* with that: EVENT_TRANSFER, EVENT_FETCHED and EVENT_DEVICE */
    FACT_DEVICE_USE = 1 << 2,    /* under --system: EVENT_DEVICE_USE and EVENT_DEVICE */
    FACT_USAGE = 1 << 3,         /* EVENT_USAGE */
    FACT_REGIONS = 1 << 4,       /* EVENT_REGIONS */
    FACT_LAST_REGIONS = 1 << 5,  /* with that: also as each process ends, and at the detach */
    FACT_KERNEL_COUNTS = 1 << 6, /* EVENT_COUNTED, for --event and --kfunc */
    FACT_KERNEL_HITS = 1 << 7,   /* EVENT_HIT, for --event */
    FACT_DEBUG_DATA = 1 << 8,    /* names and lines, which are worth a download */
    FACT_PROCESSES = 1 << 9,     /* EVENT_PROCESS */
    FACT_MAPPINGS = 1 << 16,     /* EVENT_MAPPINGS */
    FACT_PORTRAITS = 1 << 17,    /* it asks for every thread's stack */
};

struct needs {
    struct call_needs calls;
    struct sample_needs samples;
    unsigned facts;                      /* enum fact */
    unsigned happenings;                 /* enum snoop_kind */
    struct call_filter happening_filter; /* for the calls behind them */
};

void needs_deinit(struct needs *needs);

/* Adds all but the probes that `other` chooses itself, which cannot be merged. */
void needs_add(struct needs *needs, const struct needs *other);

bool call_needs_are_empty(const struct call_needs *calls);
bool sample_needs_are_equal(const struct sample_needs *a, const struct sample_needs *b);
