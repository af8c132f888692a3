/*
 * The collector: a source of EVENT_HIT, for each occurrence of the kernel events that it watches.
 *
 * The kernel writes them to a ring for each processor and never waits, so memory is bounded and a
 * slow reader loses records. Those are counted, and told in notices. Events come in order of time.
 *
 * Its threads are its own, with other indices than the engine's: see known_threads.h. The ids in a
 * tracepoint's fields are the kernel's, which differ from these inside a pid namespace.
 */
#pragma once

#include "model/event.h"
#include "model/hit.h"
#include "sources/perf/perf_scope.h"

struct watch {
    const struct kernel_event *event;
    struct sink *sink;
    const char *filter; /* in the kernel's syntax, on a tracepoint's fields; or NULL */
    bool skips_own;     /* leave out what xtrace itself does */
    bool finds_abi;
    bool copies_stacks;    /* a clock then leaves out idle processors */
    bool follows_mappings; /* with that */
    bool user_only;
    bool skips_fields;
    bool is_optional; /* if the kernel will not record this one event, a notice says so */
    unsigned rate;    /* samples a second, for an event that OCCURS_STEADILY */
};

/* `notices` also gets EVENT_IDLE. The scope is not read before collector_start. */
struct collector *collector_create(struct perf_scope *scope, struct sink *notices);
void collector_destroy(struct collector *collector);

/* Both before collector_start. The sink gets THREAD_BEGIN, EXEC, and THREAD_END with no status. */
void collector_watch(struct collector *collector, const struct watch *watch);
void collector_follow_threads(struct collector *collector, struct sink *sink);

/* Opens nothing if nothing was asked for. */
bool collector_start(struct collector *collector, struct error *error);

/* Drain it when this is readable, and at collector_deadline. They may be -1 and TIME_NEVER. */
int collector_fd(const struct collector *collector);
uint64_t collector_deadline(const struct collector *collector);
void collector_drain(struct collector *collector);
/* Delivers only what is older than `time`. From one of its own sinks it does nothing. */
void collector_catch_up(struct collector *collector, uint64_t time);

/* Drains it, and tells of every loss so far. */
void collector_flush(struct collector *collector);
/* The last flush, after which its threads end. */
void collector_stop(struct collector *collector);

/* NULL if no such thread is known. */
const struct thread *collector_thread(const struct collector *collector, pid_t tid);
/* The kernel's own count for the watches with this sink, whatever was lost or not sampled. */
uint64_t collector_count(const struct collector *collector, const struct sink *sink);
/* Of the clock with this sink. If the kernel refuses, it keeps the rate that it has. */
void collector_change_rate(struct collector *collector, const struct sink *sink, unsigned rate);
