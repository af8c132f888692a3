/* A summary as strace's table, one for each kind of call, or as JSON records. */
#pragma once

#include "report/sheet.h"
#include "views/summary/summary.h"

enum summary_column {
    COLUMN_NONE,
    COLUMN_PERCENT,
    COLUMN_TOTAL,
    COLUMN_MIN,
    COLUMN_MAX,
    COLUMN_AVERAGE,
    COLUMN_CALLS,
    COLUMN_ERRORS,
    COLUMN_NAME,
    COLUMN_WALL_TOTAL,
    COLUMN_WALL_MIN,
    COLUMN_WALL_MAX,
    COLUMN_WALL_AVERAGE,
    COLUMN_P50,
    COLUMN_P90,
    COLUMN_P99,
    COLUMN_COUNT,
};

struct summary_format {
    enum summary_column columns[COLUMN_COUNT]; /* ends with COLUMN_NONE; if empty, the default */
    enum summary_column sort_by;               /* COLUMN_NONE leaves rows unsorted */
    bool like_strace;                          /* whole microseconds, and no remarks */
    bool system_time;
    bool histograms;
    bool of_machine; /* --system */
    enum split_by by;
    uint64_t top; /* or 0 */
};

bool summary_format_needs_distributions(const struct summary_format *format);

/* A row's figures that add up: calls, errors, total_ns, and for the screen nested_ns. */
void summary_add_sums(struct sheet *sheet, const struct summary_row *row);

void summary_write_text(struct stream *out, const struct summary *summary,
                        const struct summary_format *format, uint64_t now);

void summary_write_ltrace(struct stream *out, const struct summary *summary, bool demangles);

/* `top` and `time` may be 0: for all rows, and for no date. */
void summary_write_funccount(struct stream *out, const struct summary *summary, uint64_t top,
                             uint64_t time);

/* `elapsed` is the time since the trace began. It needs `distributions`. */
void summary_write_json(struct stream *out, const struct summary *summary,
                        const struct summary_format *format, uint64_t now, uint64_t elapsed);
