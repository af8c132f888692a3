/*
 * Counts the calls that move data through pipes and sockets, from the tracepoints of syscalls.
 *
 * Those give a descriptor's number but not its kind, and come too late for /proc to be trusted. So
 * the calls that make files are followed too, and any other new descriptor is taken for a pipe or a
 * socket. One that stays open is looked up all the same, as a named pipe is opened like a file.
 */
#pragma once

#include "model/transfer.h"
#include "sources/perf/collector.h"

/* Before the collector starts. */
struct message_counts *message_counts_create(struct collector *collector, struct error *error);
void message_counts_destroy(struct message_counts *counts);

/* Since the last call. Those of the newest descriptors are held back, unless `takes_all`. */
struct transfer_counts message_counts_take(struct message_counts *counts, bool takes_all);
