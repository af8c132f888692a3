/*
 * Counters: a source of EVENT_COUNTED for kernel events.
 *
 * Totals are kept by the kernel and only read here, so none is ever lost. To split them by thread,
 * the collector brings each occurrence, or samples of what occurs steadily. What the total has
 * beyond those is sent at the end, with no thread.
 */
#pragma once

#include "sources/perf/collector.h"

struct counters_config {
    struct sink *sink;
    struct perf_scope *scope;
    struct collector *collector; /* to split by thread; otherwise NULL */
};

struct counters *counters_create(const struct counters_config *config);
void counters_destroy(struct counters *counters);

/* Counts what `watch` would record. With `shows_zero` it has a row even if it never occurs. */
void counters_add(struct counters *counters, const struct watch *watch, bool shows_zero);

/* Before the collector starts. */
bool counters_start(struct counters *counters, struct error *error);
/* Sends what was counted since the last time. */
void counters_send(struct counters *counters);
void counters_stop(struct counters *counters);
