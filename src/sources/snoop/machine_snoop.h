/*
 * Makes of the whole machine's tracepoints the events that the engine gives --snoop.
 *
 * An exec that succeeds is read from the stack that the new program starts with. One that fails,
 * and a sleep, are read through peeks.h. A signal is told when it is sent, as by its delivery the
 * kernel has turned a fatal one into SIGKILL.
 */
#pragma once

#include "model/happening.h"
#include "sources/perf/collector.h"

/* Before collector_start. Destroy it only after the collector. */
struct machine_snoop *machine_snoop_create(struct collector *collector, unsigned kinds,
                                           struct sink *sink, struct sink *notices,
                                           struct error *error);
/* Takes NULL too. */
void machine_snoop_destroy(struct machine_snoop *snoop);

/* Wants the exec and kill calls of machine_syscalls.h, and passes them on with their memory. */
struct sink *machine_snoop_calls(struct machine_snoop *snoop);
