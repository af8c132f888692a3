/*
 * The summary: calls, errors and time for each callee, and how much time lay in no call at all.
 * A call is counted when it ends, however it ends.
 */
#pragma once

#include "model/call_filter.h"
#include "model/event.h"
#include "model/split_by.h"
#include "report/histogram.h"

struct location;

struct summary_config {
    enum split_by by;
    struct call_filter filter;
    bool system_time;    /* needs engine_config.measure_system_time */
    bool returned_only;  /* as strace, leave out calls that never returned */
    bool distributions;  /* keep a histogram for each row */
    bool periodic;       /* it will be read while calls are running */
    uint64_t extra_cost; /* -O: to take off each call */
};

/* One thread, process, name or call site. Only the fields that --by tells apart are set. */
struct summary_group {
    pid_t pid, tid;
    const char *comm;
    const struct location *caller;
};

struct timing {
    uint64_t total, min, max;
    uint64_t nested; /* in calls inside another of the row, which `total` does not count again */
};

/* Of every call's time, for a mean. */
static inline uint64_t timing_sum(const struct timing *timing)
{
    return timing->total + timing->nested;
}

/* Callees that a reader could not tell apart, such as one import of two programs, share a row. */
struct summary_row {
    uint64_t calls, errors;
    uint64_t estimated_calls; /* those of them whose time is estimated from the others */
    uint64_t resolution;      /* of the sum of their times: see views/resolution.h */
    struct timing time;
    struct histogram *histogram; /* of `time`; NULL without `distributions` */
    struct timing wall;          /* kept only where `time` is system time */
    const struct callee *callee;
    const struct summary_group *group; /* NULL without --by, or if the thread is not known */
    bool is_shown_empty;
};

static inline bool summary_row_is_unresolved(const struct summary_row *row)
{
    return timing_sum(&row->time) < row->resolution;
}

/* Summed over threads, and less what the probes cost. */
struct summary_coverage {
    uint64_t elapsed, outside_calls;
    size_t thread_count;
    uint64_t estimated_calls;
};

struct summary *summary_create(const struct summary_config *config);
void summary_destroy(struct summary *summary);

/* It wants thread events, counts, call exits and moves; call entries too if summary_needs_entries.
 */
struct sink *summary_sink(struct summary *summary);
bool summary_needs_entries(const struct summary_config *config);

/* In the order first seen; after a reset some have no calls. Valid until the next event. */
struct summary_row *const *summary_rows(const struct summary *summary, size_t *count);
struct summary_coverage summary_coverage(const struct summary *summary, uint64_t now);

/* Begins a new period. */
void summary_reset(struct summary *summary, uint64_t now);

/* Needs the row's histogram. */
uint64_t summary_percentile(const struct summary_row *row, unsigned percent);
