/*
 * What the kernel can count or record: its tracepoints, and the software and hardware counters.
 * Each is described once, and lasts until exit.
 */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>

struct tep_event;

enum occurrence {
    OCCURS_ANYWHERE,
    OCCURS_AT_ADDRESS, /* a fault */
    OCCURS_IN_KERNEL,  /* so it would count nothing for a user who may not watch the kernel */
    OCCURS_STEADILY,   /* too often to record each: cycles, or nanoseconds */
};

struct kernel_event {
    const char *name; /* "sched:sched_switch", "cache-misses" */
    enum perf_type_id type;
    uint64_t config;
    enum occurrence occurs;
    struct tep_event *format; /* of a tracepoint's fields; otherwise NULL */
};

/* `name` is SYSTEM:NAME. error->code is ENOENT if the kernel has no such tracepoint. */
const struct kernel_event *tracepoint_find(const char *name, struct error *error);

/* Visits the interned name of every tracepoint. */
bool tracepoints_list(void (*visit)(void *context, const char *name), void *context,
                      struct error *error);

/* Every counter that has a name, whether or not this machine has it. */
extern const struct kernel_event kernel_counters[];
extern const size_t kernel_counter_count;

/* NULL if no counter has that name. */
const struct kernel_event *kernel_counter_find(const char *name);

/* To count it, in the kernel too, and disabled. */
struct perf_event_attr kernel_event_attributes(const struct kernel_event *event);

static inline bool is_hardware_counter(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE;
}
