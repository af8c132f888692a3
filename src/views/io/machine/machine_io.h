/* Which processes use each disk and network interface, from the kernel's tracepoints. */
#pragma once

#include "sources/perf/collector.h"
#include "views/io/io.h"

/* Before the collector starts. `by` is process or comm. NULL if the kernel lacks what it needs. */
struct machine_io *machine_io_create(struct collector *collector, enum split_by by,
                                     struct error *error);
void machine_io_destroy(struct machine_io *io);

/* Whether the syscall must be selected. So few are that the kernel can pick them out. */
bool machine_io_needs(const struct abi *abi, uint64_t number);

#define MACHINE_IO_EVENTS (EVENT_BIT(EVENT_CALL_EXIT) | EVENT_BIT(EVENT_IDLE))
struct sink *machine_io_sink(struct machine_io *io);

/*
 * Ends the period; call it once, when the collector has been flushed. Each row has the scope and
 * name of its device, and the `comm` and `pid` of a user. It is valid until the next event or
 * reset.
 */
struct io_totals machine_io_totals(struct machine_io *io);
/* Begins a new period. */
void machine_io_reset(struct machine_io *io);
