/*
 * The latest page faults of a scope's threads, to tell which one ended a process that no tracer
 * held. The kernel overwrites the oldest, and nothing is read before a crash.
 */
#pragma once

#include "sources/perf/perf_events.h"
#include "sources/perf/perf_scope.h"

/* It lasts until the log is next asked. */
struct failed_fault {
    target_addr address;
    struct perf_record record; /* the thread and the time; and its stack, if the log keeps those */
};

/* NULL if the kernel will not keep one. A stack makes each fault dearer. */
struct fault_log *fault_log_create(struct perf_scope *scope, bool keeps_stacks);
void fault_log_destroy(struct fault_log *log);

/* Call it several times a second. The log pauses while faults are so many that it would show. */
void fault_log_limit_cost(struct fault_log *log, uint64_t now);

/* The latest that the kernel did not resolve, of that thread or else, for 0, of that process. */
bool fault_log_find(struct fault_log *log, pid_t pid, pid_t tid, struct failed_fault *fault);
