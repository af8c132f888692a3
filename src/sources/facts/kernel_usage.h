/*
 * The part of a usage that the kernel's events can count, for processes that no tracer holds.
 * /proc has no syscalls, and forgets a thread as it ends; these counters last.
 */
#pragma once

#include "model/usage.h"
#include "sources/perf/collector.h"

/* Whether xtrace may have the tracepoints that this takes. */
bool kernel_usage_is_allowed(void);

/* Before the collector starts. */
struct kernel_usage *kernel_usage_create(struct perf_scope *scope, struct collector *collector,
                                         struct error *error);
void kernel_usage_destroy(struct kernel_usage *usage);
void kernel_usage_stop(struct kernel_usage *usage);

/*
 * Syscalls, messages, switches and faults since the last call. All CPU time is given as the user's.
 * Call it several times a second; what it holds back meanwhile, it gives if `is_report`.
 */
struct usage kernel_usage_take(struct kernel_usage *usage, bool is_report);
