/*
 * --snoop's analysis: from calls, signals and new threads to happenings. The events may be the
 * engine's or those of kernel/machine_snoop.h.
 */
#pragma once

#include "analysis/call_filter.h"
#include "analysis/happening.h"

struct recorder;

struct snoop_config {
    unsigned kinds;
    struct call_filter filter; /* for exec and kill */
    struct happening_sink *sink;
    const struct recorder *recorder; /* knows the names of processes that have just ended */
};

struct snoop *snoop_create(const struct snoop_config *config);
void snoop_destroy(struct snoop *snoop);

/* It wants call, thread and signal events. It needs the calls of snoop_calls.h. */
struct sink *snoop_sink(struct snoop *snoop);
