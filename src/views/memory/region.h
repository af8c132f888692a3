/* A process's memory at one moment, divided by what it is for. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

enum region_kind {
    REGION_HEAP,      /* the break area, and the mappings that an allocator hands out */
    REGION_STACK,     /* a region for each thread */
    REGION_LIBRARIES, /* a region for each library */
    REGION_SHARED,    /* a region for each segment or file */
    REGION_MMAP,      /* any other mapping: a region for each file, and one for the anonymous */
    REGION_PROGRAM,
    REGION_KIND_COUNT,
};

/* In bytes, as /proc/PID/smaps counts them. */
struct memory_usage {
    uint64_t size, rss, pss, swap;
};

/* Its kind, name and tid identify it from one measurement to the next. */
struct region {
    enum region_kind kind;
    const char *name; /* interned, and the target's text: a path, a thread's name, "[anonymous]" */
    pid_t tid;        /* whose stack it is, or 0 */
    struct memory_usage usage;
    VEC(struct address_range) ranges; /* ascending */
};

struct process_regions {
    pid_t pid;
    const char *comm;
    bool has_ended;             /* it was measured as it exited */
    VEC(struct region) regions; /* by kind, and then by falling RSS */
    struct memory_usage kinds[REGION_KIND_COUNT];
    struct memory_usage total;
    struct memory_usage tracer; /* what xtrace has mapped there, which is in none of the above */
    /* Heap, shared and other mappings from before the trace, less the blocks seen in them since. */
    uint64_t unattributed;
};

void process_regions_deinit(struct process_regions *process);

/* "heap", "stack", "libraries", "shared", "mmap", "program". */
const char *region_kind_name(enum region_kind kind);
