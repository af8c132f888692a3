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

struct process_regions process_regions_copy(const struct process_regions *process);
void process_regions_deinit(struct process_regions *process);

/* "heap", "stack", "libraries", "shared", "mmap", "program". */
const char *region_kind_name(enum region_kind kind);

struct mapped_range {
    struct address_range range;
    bool is_accessible;
    bool is_break_area;
};

/*
 * All that a process has mapped. It comes before the first call in memory that is older than the
 * trace, and before the exit of a shmat, whose size nothing else tells.
 */
struct mapped_ranges {
    VEC(struct mapped_range) list; /* ascending */
};

enum span_use {
    SPAN_OTHER,
    SPAN_RESERVED, /* inaccessible, and charged only when it is made accessible */
    SPAN_HEAP,     /* an allocator's */
    SPAN_STACK,    /* made for a thread by the C library */
};

/* What a process's calls have shown of some mapped memory. */
struct known_span {
    struct address_range range;
    enum span_use use;
    bool is_older;   /* than the trace */
    bool is_charged; /* to the stack that mapped it */
};

struct thread;

/* Whoever follows a process's allocations can tell an allocator's mappings from others. */
struct region_guide {
    /* The span that holds the address, or else the next one. False if there is none. */
    bool (*span_from)(struct region_guide *self, const struct thread *thread, target_addr address,
                      struct known_span *span);
    /* The bytes of the live blocks that lie in spans older than the trace. */
    uint64_t (*bytes_in_older_spans)(struct region_guide *self, const struct thread *thread);
};
