/* Writes weighted paths in each format. A view reaches them all through views/path_output.h. */
#pragma once

#include "report/paths/path_table.h"
#include "report/stream.h"

struct path_report {
    const char *title;   /* "Call tree", "CPU time" */
    const char *type;    /* of its JSON records */
    const char *profile; /* which kind of profile those records are of, or NULL */
    const struct path_tree *tree;
    /* One for each weight in use. In JSON, a time named "cpu" gives cpu_ns and self_cpu_ns. */
    struct path_metric metrics[PATH_METRICS + 1];
    unsigned weight;        /* the metric that ranks branches, and is a flame's width */
    unsigned folded_weight; /* the one that folded stacks carry; time is in microseconds there */
    bool has_baseline;      /* metric 0 is what the weight was before, and flames show the change */

    uint64_t sample_count; /* or 0, if every call was counted */
    struct path_shape shape;
    /* If not 0: a weight past the metrics. A path's `weight` is marked if it is less than that. */
    unsigned resolution;

    /* views/path_output.h fills these in. */
    const char *host;
    const char *subject; /* the command line, or the pids */
    uint64_t start, end; /* from clock_now */
    uint64_t elapsed;    /* since the trace began */
};

static inline uint64_t path_report_resolution(const struct path_report *report,
                                              const struct path_row *row)
{
    const uint64_t *own = report->shape.by_callers ? row->total : row->self;
    return report->resolution ? own[report->resolution] : 0;
}

/* Each returns false if it had to merge paths to keep its size within reason. */
typedef bool path_writer(struct stream *out, const struct path_report *report);

path_writer path_write_flat; /* text, with a row for each function */
path_writer path_write_text, path_write_json, path_write_folded, path_write_svg, path_write_pprof,
    path_write_callgrind;
