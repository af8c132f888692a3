/*
 * From calls, signals and new threads to happenings. The events may be the
 * engine's or those of sources/snoop/machine_snoop.h.
 */
#pragma once

#include "model/call_filter.h"
#include "model/happening.h"

struct collector;

struct snoop_config {
    unsigned kinds;
    struct call_filter filter;         /* for exec and kill */
    struct sink *sink;                 /* for EVENT_HAPPENING */
    const struct collector *collector; /* knows the names of processes that have just ended */
};

struct snoop *snoop_create(const struct snoop_config *config);
void snoop_destroy(struct snoop *snoop);

/* It wants call, thread and signal events. It needs the calls of snoop_calls.h. */
struct sink *snoop_sink(struct snoop *snoop);
