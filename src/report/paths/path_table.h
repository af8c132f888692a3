/*
 * A path tree made ready to show: inlined functions expanded, totals summed, branches sorted, and
 * the small ones hidden. It is a copy, which does not need the tree afterwards.
 */
#pragma once

#include "find/pattern.h"
#include "report/amount.h"
#include "report/paths/path_tree.h"

/* What one of a tree's weights means. */
struct path_metric {
    const char *name; /* an identifier, such as "samples" or "cpu"; NULL ends a list */
    enum metric_unit unit;
    bool is_own; /* it says nothing of the path's callers, as a count of calls does not */
};

/* What the user asked to see. All zeroes is everything. */
struct path_shape {
    unsigned depth;   /* hide what is deeper */
    double threshold; /* hide branches under this percentage of the whole */
    uint64_t top;     /* hide all but this many of the largest */
    /* Turn the paths round: each function first, and under it those that called it. */
    bool by_callers;
    /* With that: only these functions, each with all that it called. */
    struct pattern_list callees;
};

struct path_row {
    const struct path_frame *frame;
    uint32_t parent; /* a row's index */
    uint32_t depth;
    uint32_t branches, hidden_branches;
    uint64_t self[PATH_METRICS], total[PATH_METRICS];
};

struct path_table_config {
    const struct path_metric *metrics;
    unsigned weight; /* the metric that ranks branches */
    const struct path_shape *shape;
    bool by_line;        /* one function's lines are different frames */
    bool absorbs_hidden; /* what is hidden counts as its parent's self */
    /* If not 0, deeper paths are merged, for formats whose size is the square of the depth. */
    unsigned merge_depth;
};

struct path_table {
    /* The root, with the grand totals; then each row before its children, largest first. */
    VEC(struct path_row) rows;
    struct path_metric metrics[PATH_METRICS];
    unsigned metric_count;
    bool has_merged; /* beyond what the tree had */
};

void path_table_init(struct path_table *table, const struct path_tree *tree,
                     const struct path_table_config *config);
void path_table_deinit(struct path_table *table);

/* The number to show for a row. */
static inline uint64_t path_row_amount(const struct path_table *table, const struct path_row *row,
                                       unsigned metric)
{
    return table->metrics[metric].is_own ? row->self[metric] : row->total[metric];
}
