/*
 * The recorder: a source of EVENT_HIT, for each occurrence of the kernel events that it watches.
 *
 * The kernel writes them to a ring for each processor and never waits, so memory is bounded and a
 * slow reader loses records. Those are counted, and told in notices. Events come in order of time.
 *
 * Its threads are its own, with other indices than the engine's: see known_threads.h. The ids in a
 * tracepoint's fields are the kernel's, which differ from these inside a pid namespace.
 */
#pragma once

#include "event/event.h"
#include "kernel/hit.h"
#include "kernel/perf_scope.h"

struct watch {
    const struct kernel_event *event;
    struct sink *sink;
    const char *filter; /* in the kernel's syntax, on a tracepoint's fields; or NULL */
    bool skips_own;     /* leave out what xtrace itself does */
    bool finds_abi;
    bool copies_stacks; /* a clock then leaves out idle processors, and follows mappings */
    bool user_only;
    bool skips_fields;
    bool is_optional; /* if the kernel will not record this one event, a notice says so */
    unsigned rate;    /* samples a second, for an event that OCCURS_STEADILY */
};

/* `notices` also gets EVENT_IDLE. The scope is not read before recorder_start. */
struct recorder *recorder_create(struct perf_scope *scope, struct sink *notices);
void recorder_destroy(struct recorder *recorder);

/* Both before recorder_start. The sink gets THREAD_BEGIN, EXEC, and THREAD_END with no status. */
void recorder_watch(struct recorder *recorder, const struct watch *watch);
void recorder_follow_threads(struct recorder *recorder, struct sink *sink);

/* Opens nothing if nothing was asked for. */
bool recorder_start(struct recorder *recorder, struct error *error);

/* Drain it when this is readable, and at recorder_deadline. They may be -1 and TIME_NEVER. */
int recorder_fd(const struct recorder *recorder);
uint64_t recorder_deadline(const struct recorder *recorder);
void recorder_drain(struct recorder *recorder);
/* Delivers only what is older than `time`. From one of its own sinks it does nothing. */
void recorder_catch_up(struct recorder *recorder, uint64_t time);

/* Drains it, and tells of every loss so far. */
void recorder_flush(struct recorder *recorder);
/* The last flush, after which its threads end. */
void recorder_stop(struct recorder *recorder);

/* NULL if no such thread is known. */
const struct thread *recorder_thread(const struct recorder *recorder, pid_t tid);
/* The kernel's own count for the watches with this sink, whatever was lost or not sampled. */
uint64_t recorder_count(const struct recorder *recorder, const struct sink *sink);
