/*
 * The syscalls of the whole machine, from the two tracepoints that every syscall passes.
 *
 * Threads do not wait, so their memory cannot be read: a call has only its words. Its entry and
 * exit are sent together, when it ends. A call that began before the trace is not seen.
 */
#pragma once

#include "sources/perf/collector.h"
#include "sources/ptrace/engine.h"

/* Before the collector starts. `sink` gets calls, and no thread events. */
struct machine_syscalls *machine_syscalls_create(struct collector *collector,
                                                 struct syscall_source *source, struct sink *sink,
                                                 struct error *error);
/* Takes NULL too. */
void machine_syscalls_destroy(struct machine_syscalls *syscalls);

/* Also tells of the calls that threads are blocked in at the start, as if those began then. */
void machine_syscalls_join_blocked_calls(struct machine_syscalls *syscalls);
