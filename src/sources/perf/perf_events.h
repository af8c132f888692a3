/*
 * The kernel's perf events, as a profiler needs them: a CPU clock on each thread, which samples its
 * registers and stack, and records its mappings, names and context switches.
 *
 * A thread has an event for each processor, and all events of one processor write to one ring. So
 * locked memory does not grow with threads.
 */
#pragma once

#include "arch/abi.h"
#include "base/cursor.h"
#include "base/error.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct perf_config {
    uint64_t period; /* CPU time between samples */
    bool kernel_frames;
    bool switches;
};

enum perf_record_type {
    RECORD_SAMPLE,
    RECORD_MAPPING, /* of code */
    RECORD_NAME,
    RECORD_SWITCH_IN,
    RECORD_BLOCK,
    RECORD_PREEMPTION,
};

/* It points into a ring, and lasts only while it is being handled. */
struct perf_record {
    enum perf_record_type type;
    pid_t tid;
    uint64_t time;
    size_t ring; /* which processor's */
    const char *name;
    bool in_kernel;
    struct cursor kernel_chain; /* 64-bit addresses, innermost first, among PERF_CONTEXT marks */
    struct cursor user_chain;   /* the return addresses that frame pointers lead to */
    uint64_t register_abi;      /* enum perf_sample_regs_abi */
    struct cursor registers;    /* empty if the thread has none, as late in its exit */
    struct cursor stack;        /* from the stack pointer up */
};

/* Makes an event's samples end with the stacks, of which the user's is cut to `size`. */
void perf_ask_for_user_stack(struct perf_event_attr *attributes, uint32_t size);
/* The same with all that fits. It also tells of new mappings, and wakes its reader soon. */
void perf_ask_for_stacks(struct perf_event_attr *attributes, uint64_t period);
/* Parses that end of a sample. A tracepoint's `fields` lie inside it; otherwise give NULL. */
void perf_record_parse_stacks(struct perf_record *record, struct cursor body,
                              struct cursor *fields);

struct perf_events *perf_events_create(const struct perf_config *config, struct error *error);
void perf_events_destroy(struct perf_events *events);

/* Readable when there are records. */
int perf_events_fd(const struct perf_events *events);
/* If not, a thread is not sampled while it is in the kernel. */
bool perf_events_see_kernel(const struct perf_events *events);

/* Hands over every record so far, in order of time. Returns how many were lost, on a kernel whose
 * clocks do not count that. */
uint64_t perf_events_drain(struct perf_events *events,
                           void (*handle)(void *context, const struct perf_record *record),
                           void *context);

bool perf_record_registers(const struct perf_record *record, const struct abi *abi,
                           struct frame_registers *registers);

/*
 * One thread's events. Destroy it before `events`. Its first sample on each processor comes after
 * `first_period`, which is no more than the usual one.
 */
struct perf_clock *perf_clock_create(struct perf_events *events, pid_t tid, uint64_t first_period,
                                     struct error *error);
/* Call it for each of the clock's samples. Returns how much time that stands for, maybe none. */
uint64_t perf_clock_take_sample(struct perf_clock *clock, const struct perf_record *sample);
void perf_clock_destroy(struct perf_clock *clock);

/* Since the clock was created, in the order of read(2). */
struct perf_reading {
    uint64_t time;
    uint64_t lost; /* records that the kernel had to drop */
};

/* It can still be read when the thread is gone. */
struct perf_reading perf_clock_read(const struct perf_clock *clock);
