/* -c and -C, and what funccount prints. */
#pragma once

#include "views/summary/summary_report.h"
#include "views/view.h"

extern const struct view_type summary_view, funccount_view;

struct summary_settings {
    enum summary_column columns[COLUMN_COUNT]; /* see struct summary_format */
    enum summary_column sort_by;
    bool system_time;
    uint64_t extra_cost;
    const char *funccount_pattern; /* as it was given */
};

DECLARE_SETTINGS(summary, summary_settings)

/* For a view that counts things of its own in such a table. */
struct view *summary_view_create(struct session *session, enum split_by by);
